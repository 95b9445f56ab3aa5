"""The prompts of self-debugging, and reading the reasoning in the model's replies."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from suitesmith.grade.assessment import Assessment, Coverage
from suitesmith.lm.chat import Completion, Message
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.suites.fences import fenced
from suitesmith.suites.script import Script
from suitesmith.synthesis.attempts import SuiteVersion
from suitesmith.synthesis.defects import is_assertion
from suitesmith.synthesis.focus import Focus
from suitesmith.synthesis.settings import Defect

_MAX_EVIDENCE = 8
"""The most failures, coverage gaps or mutants in one prompt, so that it fits a small context."""
_MAX_ITEM_LENGTH = 400

_WRITER = (
    "You write pytest files. Import what you test from `{module}`; never copy it. Check exact "
    "values, on both sides of each branch and on errors, with no network, clock or randomness. "
    "Reason briefly, then give the code in one block."
)
_EDITOR = "You explain the design of a test file in a few plain sentences, with no code."
_REQUESTS: dict[Defect, str] = {
    "error": "The file does not run. Fix these errors",
    "assertion": "These assertions fail. Work out from the module what it really does",
    "coverage": "No test reaches these parts of the module. Add tests that do",
    "mutation": "Every test still passes after each of these changes. Add tests that would fail",
}
_WHOLE_FILE = "Keep the tests that work, and give the complete file again."
_CHANGES_ONLY = (
    "Give only new tests, corrected tests under their old names, and any imports that they need. "
    "They will be merged into the file, so repeat nothing else."
)
_NEW_ONLY = "Give only short new tests, and any imports that they need. They will join the file."

Conversation = tuple[Message, ...]


def draft(task: Task) -> Conversation:
    scope = f"`{task.function}`" if task.function else "its public functions and classes"
    return _conversation(task, f"{_module(task)}\n\nWrite a complete test file for {scope}.")


def debug(
    task: Task, best: SuiteVersion, defect: Defect, focus: Focus, *, whole_file: bool
) -> Conversation:
    items = islice(_evidence(task, best.assessment, defect, focus), _MAX_EVIDENCE)
    evidence = fenced("\n".join(item[:_MAX_ITEM_LENGTH] for item in items), "text")
    if whole_file or defect in ("error", "assertion"):
        shown = f"Its test file:\n{fenced(best.suite)}"
        form = _WHOLE_FILE if whole_file else _CHANGES_ONLY
    else:
        shown = _outline(best.suite)
        form = _NEW_ONLY + (f" Start with `{focus.name}`." if focus.name else "")
    request = f"{_REQUESTS[defect]}:\n{evidence}"
    return _conversation(task, "\n\n".join([_module(task), shown, request, form]))


def compress(task: Task, suite: str, notes: Iterable[str]) -> Conversation:
    text = f"{_module(task)}\n\nIts test file:\n{fenced(suite)}\n\n"
    if earlier := "\n\n".join(filter(None, notes)):
        text += f"Your notes so far:\n{fenced(earlier, 'text')}\n\n"
    text += (
        "Write one short account that leads from the module straight to this file: what needs "
        "testing, and which cases show it. Mention no earlier version, failure or fix."
    )
    return Message("system", _EDITOR), Message("user", text)


def reasoning_in(reply: str) -> str:
    """A reply's prose, without its code blocks."""
    prose = re.sub(r"^[ \t]*(`{3,}).*?(^[ \t]*\1[ \t]*$|\Z)", "", reply, flags=re.M | re.S)
    return "" if "def test" in prose else re.sub(r"\n{3,}", "\n\n", prose).strip()


def compressed_reasoning_in(completion: Completion, suite: str) -> str | None:
    """Extract the compressed reasoning; None if it was cut off or names a test not in `suite`."""
    account = reasoning_in(completion.text)
    if completion.finish != "stop" or not account or not names_only_tests_of(account, suite):
        return None
    return account


def names_only_tests_of(account: str, suite: str) -> bool:
    """Whether every `test_...` name that the prose `account` mentions is in `suite`."""
    named = set(re.findall(r"\btest_\w+\b(?!\.py)", account))
    return named <= set(re.findall(r"\w+", suite))


def _conversation(task: Task, question: str) -> Conversation:
    return Message("system", _WRITER.format(module=task.module)), Message("user", question)


def _module(task: Task) -> str:
    return f"The module `{task.module}`:\n{fenced(task.source)}"


def _outline(suite: str) -> str:
    """Show the tests by name only, since a small model that sees their code copies it."""
    names, rest = without_tests(suite)
    return f"Its test file has the tests {', '.join(names)}, and this besides:\n{fenced(rest)}"


def without_tests(suite: str, keeping: Collection[str] = ()) -> tuple[list[str], str]:
    """Return the names of all the tests, and `suite` with only those in `keeping` left in it."""
    script = Script(suite)
    for name in script.tests.keys() - keeping:
        script.remove(script.tests[name])
    return list(script.tests), script.edited()


def _changes(task: Task, mutants: Sequence[Mutant]) -> Iterator[str]:
    """Describe the mutants, one from each line first, so that no line fills the prompt."""
    lines = task.source.split("\n")
    for mutant in dict.fromkeys([*{each.line: each for each in mutants}.values(), *mutants]):
        before = lines[mutant.line - 1].strip()
        after = "".join(mutant.apply(task.source).split("\n")[mutant.line - 1 : mutant.line])
        yield f"line {mutant.line}: {before}  becomes  {after.strip()}"


def _evidence(task: Task, assessment: Assessment, defect: Defect, focus: Focus) -> Iterator[str]:
    lines = dict(enumerate(map(str.strip, task.source.split("\n")), 1))
    if assessment.error:
        yield without_local_details(assessment.error)[-_MAX_ITEM_LENGTH:]
    elif defect == "coverage":
        misses = sorted(_misses(assessment.coverage), key=lambda miss: miss[0] not in focus.lines)
        yield from (f"line {line} {how}: {lines.get(line)}" for line, how in misses)
    elif defect == "mutation":
        yield from _changes(task, [m for m in assessment.survivors if m.line in focus.lines])
        yield from _changes(task, [m for m in assessment.survivors if m.line not in focus.lines])
    else:
        for case in assessment.failures:
            if is_assertion(case) == (defect == "assertion"):
                yield f"{case.name}, line {case.line}: {without_local_details(case.message)}"


def _misses(coverage: Coverage) -> Iterator[tuple[int, str]]:
    missed = coverage.missed_lines
    for start, end in coverage.missed_branches:
        if start not in missed and end not in missed:
            goal = f"line {end}" if end > 0 else "the function's end"
            yield start, f"never jumps to {goal}"
    yield from ((line, "never runs") for line in missed if line - 1 not in missed)


def without_local_details(text: str) -> str:
    """Remove memory addresses and folders, which reveal this machine and differ between runs."""
    return re.sub(r"(?<![\w/:])/(?:[\w.@+-]+/){2,}", "", re.sub(r"0x[0-9a-f]{6,}", "0x...", text))

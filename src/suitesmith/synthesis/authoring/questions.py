"""The three prompts (draft, failures, survivors), and parsing BUG and EQUIVALENT lines in replies.

Each prompt is self-contained, with no chat history, and shows only the code that it is about.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from suitesmith.check.findings import Failing
from suitesmith.check.misses import short, survivors, uncovered
from suitesmith.check.summary import failure_summary
from suitesmith.check.wording import failure_text
from suitesmith.guest.case_names import function_of
from suitesmith.mutants.grouping import group_by_statement
from suitesmith.suites.fences import fenced
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.authoring.excerpts import outline_around
from suitesmith.synthesis.prompts import without_local_details, without_tests

SYSTEM = """\
You write pytest files that a maintainer would merge. Import what you test from `{module}`, and \
go through its public names. Name each test for the behaviour that it shows, and assert exact \
results. Prefer real objects to mocks. Use no network, real clock or files outside tmp_path, and \
no plugin that the project's tests don't show.
Take expected values from the docs and the evident intent. Where the code contradicts those, \
assert what is right, mark the test `@pytest.mark.xfail(strict=True, reason="...")`, and never \
assert the wrong result. Give the code in one block."""

_FAILURES = """\
For each, is it your mistake, or a bug in the module? Give each test that you got wrong again, \
corrected, under its old name, with any imports or helpers that change. If the test is right and \
the module is wrong, leave the test out, and write a line `BUG <test's name>: <short reason>`."""
_SURVIVORS = """\
Add a test where a change breaks behaviour that a user relies on. Give only the new tests, and any \
imports that they need. Each must pass now, read like the file's own, be named for the behaviour, \
and not mention the change; say why in a comment if its expected value isn't plain to see. If no \
input can tell a change from the module, write a line `EQUIVALENT <numbers>: <reason>`. If a test \
would take contrived input, or pin wording, timing or another detail that may change, write \
`SKIP <numbers>: <reason>` instead: a gap is better than a test that a reviewer would question."""
_MOST_FAILURES, _MOST_CHANGES, _MOST_CASES = 40, 150, 3
_BUG = re.compile(
    r"(?m)^[^\w\n]*(?:\d+\. \W*)?BUG\b[ *`]*"
    r"((?:\w+::)*test\w*)?(?:\[.*?\])?[ *`]*[:-][*`]* +(\S.*)"
)
_ABOUT_MUTANTS = r"(?m)^[^\w\n]*{}\b((?:[\d ,\[\]*`]|and)+):[*`]* *(\S.*)"


def first_question(draft: SuiteDraft, context: Mapping[str, str]) -> str:
    task = draft.task
    scope = f"`{task.function}`" if task.function else "it"
    if not draft.covers_module:
        groups = sorted(group_by_statement(task.source, draft.mutants), key=lambda g: g.line)
        names = dict.fromkeys(f"`{g.function}`" if g.function else "its constants" for g in groups)
        scope = f"{', '.join(names)}. Other tests cover the rest"
    request = f"Write the test file `{draft.path}` for {scope}."
    if draft.error:
        request += f" Your last one did not run:\n{_text([draft.error[-600:]])}"
    shown = {f"The module `{task.module}`": task.source, **context}
    return "\n\n".join([*(f"{title}:\n{fenced(code)}" for title, code in shown.items()), request])


def failures_to_ask(draft: SuiteDraft) -> dict[str, list[Failing]]:
    """Group the failing cases by test function, and keep as many tests as fit in one prompt."""
    by_test = defaultdict(list)
    for found in draft.problems:
        by_test[function_of(found.test)].append(found)
    return dict(islice(by_test.items(), _MOST_FAILURES))


def failures_question(draft: SuiteDraft) -> str:
    by_test = failures_to_ask(draft)
    asked = list(by_test)
    lines = draft.suite.split("\n")
    failures = []
    for found in (found for test in asked for found in by_test[test][:_MOST_CASES]):
        line = "".join(lines[found.line - 1 : found.line]).strip() if found.line else ""
        is_header = line.startswith(("def ", "async def", "@"))
        place = f" at `{short(line)}`" if line and not is_header else ""
        failures.append(f"{found.test}{place}: {failure_text(failure_summary(found))}")
    return "\n\n".join(
        [
            _module(draft, draft.functions_run),
            f"From your test file:\n{fenced(without_tests(draft.suite, asked)[1])}",
            f"These fail:\n{_text(failures)}",
            _FAILURES,
        ]
    )


def survivors_question(draft: SuiteDraft) -> tuple[str, list[str]]:
    """Build the prompt about survivors, numbered on from `draft.shown`. Also return their ids."""
    rows = draft.to_show
    sources, numbered = {draft.task.path: draft.task.source}, list[str]()
    by_function: defaultdict[str, list[str]] = defaultdict(list)
    for found in uncovered(rows, sources):
        by_function[found.function] += [f"  no test runs `{code}`" for code in found.statements]
    statements, room = [], _MOST_CHANGES
    for statement in survivors(rows, sources):
        room -= len(statement.changes)
        if room >= 0:
            statements.append(statement)
    for statement in sorted(statements, key=lambda each: each.line):
        by_function[statement.function].append(f"  {statement.code}")
        for name, change in statement.changes.items():
            numbered.append(name)
            number = len(draft.shown) + len(numbered)
            by_function[statement.function].append(f"    [{number}] {change}")
    listing = [n for f, lines in by_function.items() for n in (f"{f or 'module level'}:", *lines)]
    parts = [
        _module(draft, [row.mutant.line for row in rows]),
        _outline_of_tests(draft.suite),
        *_known_bugs(draft),
        f"Every test still passes after each of these changes to the module:\n{_text(listing)}",
        _SURVIVORS,
    ]
    return "\n\n".join(parts), numbered


def bugs_in(reply: str) -> dict[str, str]:
    """Parse `BUG TestA::test_b: why` lines into `{"test_b": "why"}`. With no name the key is ""."""
    return {name.rpartition("::")[2]: why.strip() for name, why in _BUG.findall(reply)}


def mutant_reasons(word: str, reply: str, shown: Sequence[str]) -> dict[str, str]:
    """Parse lines such as `EQUIVALENT 3, 4: why` into reasons by id. `word` is the keyword."""
    return {
        shown[int(number) - 1]: why.strip()
        for numbers, why in re.findall(_ABOUT_MUTANTS.format(word), reply)
        for number in re.findall(r"\b\d{1,5}\b", numbers)
        if 1 <= int(number) <= len(shown)
    }


def _module(draft: SuiteDraft, lines: Sequence[int]) -> str:
    return f"The module `{draft.task.module}`:\n{fenced(outline_around(draft.task.source, lines))}"


def _outline_of_tests(suite: str) -> str:
    """Show tests by name only: their code would double the prompt, and a small model copies it."""
    tests, rest = without_tests(suite)
    names = ", ".join(re.sub(r"\b[Tt]est_?", "", name) for name in tests)
    return f"Your test file starts:\n{fenced(rest)}\n\nIt tests: {names}."


def _known_bugs(draft: SuiteDraft) -> Iterator[str]:
    if reasons := dict.fromkeys(bug.xfail or bug.test for bug in draft.bugs):
        yield f"It has these bugs marked. Assert nothing that depends on them:\n{_text([*reasons])}"


def _text(lines: Sequence[str]) -> str:
    return fenced(without_local_details("\n".join(lines)), "text")

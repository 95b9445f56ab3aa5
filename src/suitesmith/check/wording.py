"""Formatting a `CheckSummary` as text for the terminal."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from suitesmith.check.summary import CheckSummary, FailureSummary, FunctionMisses
from suitesmith.progress import counted


def summary_lines(summary: CheckSummary) -> Iterator[str]:
    sections = {
        "fixed": ("Fixed", summary.fixed),
        "fail": ("Fail", [f"{_at(f.test, f.line)}: {failure_text(f)}" for f in summary.fail]),
        "flaky": ("Flaky", [f"{_at(f.test, f.line)}: with {f.cause}" for f in summary.flaky]),
        "check_nothing": (
            "Check nothing",
            [
                f"{_at(f.test, f.line)}: {f.reason}{', so it cannot fail' if f.proven else ''}"
                for f in summary.check_nothing
            ],
        ),
        "redundant": ("Kill nothing that the others don't (for information)", summary.redundant),
    }
    for key, (title, lines) in sections.items():
        if more := summary.not_shown.get(key):
            lines = [*lines, f"and {more} more"]
        if lines:
            yield from (f"{title}:", *(f"  {line}" for line in lines), "")
    if summary.error:
        yield from ("The tests cannot run:", *(f"  {n}" for n in summary.error.split("\n")))
        return
    for file, own in groupby(summary.missed, lambda missed: missed.file):
        yield f"Missed in {file} (a mutant's id is {file}: and what is in brackets):"
        yield from (f"  {line}" for line in _missed_lines(own))
        yield ""
    if more := summary.not_shown.get("missed"):
        yield f"{more} more missed mutants are not shown; --all lists everything."
    yield from _totals(summary)


def failure_text(found: FailureSummary) -> str:
    if found.expected == "...":
        return f"a blank, which --fix fills; got {found.actual}"
    if found.error is None:
        return f"expected {found.expected}, got {found.actual}"
    return found.error + (f" (raised at {found.raised_at})" if found.raised_at else "")


def _at(test: str, line: int | None) -> str:
    return f"{test} (line {line})" if line else test


def _missed_lines(functions: Iterable[FunctionMisses]) -> Iterator[str]:
    for missed in functions:
        noun = "line" if missed.not_run.isdecimal() else "lines"
        unrun = f": no test runs {noun} {missed.not_run}" if missed.not_run else ""
        yield (missed.function or "(module level)") + unrun
        for statement in missed.survived:
            yield f"  {statement.line}: {statement.code}"
            yield from (f"    {change} [{name}]" for name, change in statement.mutants.items())


def _totals(summary: CheckSummary) -> Iterator[str]:
    def total(key: str) -> int:
        return len(getattr(summary, key)) + summary.not_shown.get(key, 0)

    counts = {
        "failed": total("fail"),
        "flaky": total("flaky"),
        "skipped": summary.skipped,
        "failed as expected": summary.expected_failures,
        "with nothing checked": total("check_nothing"),
    }
    rest = "".join(f", {count} {words}" for words, count in counts.items() if count)
    yield f"{counted(summary.tests, 'test')}: {summary.passed} passed{rest}."
    if not total("sources"):
        yield "They run none of the project's source. Name it with --source."
        return
    is_one_file = total("sources") == len(summary.sources) == 1
    where = summary.sources[0] if is_one_file else f"{total('sources')} files"
    accepted = f", and {summary.accepted} more are accepted" if summary.accepted else ""
    if not summary.mutants:
        yield f"No mutants in {where}{accepted}."
        return
    share = f"{summary.killed / summary.mutants:.1%}"
    mutants = counted(summary.mutants, "mutant")
    yield f"They kill {summary.killed} of {mutants} in {where} ({share}){accepted}."

"""One traced run of the unmutated code, which tells what each test can notice."""

import ast
import time
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.run import SuiteRun
from suitesmith.runner.jobs import Ask, Job, suite_run


class Trace(Struct, frozen=True):
    """What one test did, or collection."""

    lines: dict[str, list[int]] = {}
    """By file of the project."""
    opened: list[str] = []
    """The files of the project that it read as data."""
    rounds: int | None = None
    """The most times that it ran one line; None when there were too many to count."""
    seconds: float = 0.0
    unseen: bool = True
    """It ran code where we could not follow, such as in another process."""
    stateful: bool = True
    """It left something behind that a later test could read."""
    peeks: bool = False
    """It looked at the code under test instead of running it."""


class Survey(Struct, frozen=True):
    baseline: SuiteRun
    collection: Trace
    tests: list[Trace]
    """In the order of the baseline's cases."""


def take_survey(ask: Ask, job: Job) -> Survey:
    reply = ask(job | {"survey": True})
    watched, traces = suite_run(reply), msgspec.convert(reply.all("trace"), list[Trace])
    if watched.reason is None:
        return Survey(watched, traces[0], traces[1:])
    # Being traced may itself have upset a test, such as one that is timed. Nothing is known of
    # such a test, and in a graded suite it may be hiding what it does.
    began = time.monotonic()
    baseline = suite_run(ask(job))
    unknown = Trace(seconds=time.monotonic() - began)
    hiding = job["suite"] is not None and watched.ending != "timed_out"
    upset = msgspec.structs.replace(unknown, peeks=hiding)
    seen = zip(watched.cases, traces[1:], strict=False)
    known = {case.name: trace for case, trace in seen if case.outcome != "failed"}
    collection = traces[0] if traces and not watched.error else upset
    return Survey(baseline, collection, [known.get(case.name, upset) for case in baseline.cases])


class Reach:
    """Which tests reach each statement of one module."""

    def __init__(self, survey: Survey, path: str, source: str) -> None:
        tree, text = parse(source), Text(source)
        self._statements = _statements(tree, text)
        self._definitions = [
            range(_first_line(node), (node.end_lineno or 0) + 1)
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        ]
        self._everywhere: set[int] = set()
        self._by_line: defaultdict[int, set[int]] = defaultdict(set)
        for index, trace in enumerate([survey.collection, *survey.tests], -1):
            if trace.unseen or path in trace.opened:
                self._everywhere.add(index)
            for line in trace.lines.get(path, ()):
                self._by_line[line].add(index)

    def near(self, line: int) -> list[int]:
        """The tests that run the function or class whose header or body holds `line`."""
        around = [lines for lines in self._definitions if line in lines]
        inner = min(around, key=len, default=range(0))
        return sorted(set().union(*(self._by_line[line] for line in inner)) - {-1})

    def of(self, line: int) -> tuple[bool, list[int]]:
        """Whether collection runs the statement at `line`, and which tests do."""
        lines = self._statements.get(line, range(line, line + 1))
        reached = self._everywhere.union(*(self._by_line[line] for line in lines))
        return -1 in reached, sorted(reached - {-1})


def _first_line(node: Any) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]))


def _statements(tree: ast.Module, text: Text) -> dict[int, range]:
    """For each line, the lines of which one must run for the code on it to matter."""
    found: dict[int, range] = {}
    for node in ast.walk(tree):  # Parents come first, so that children overrule them.
        if not isinstance(node, ast.stmt | ast.ExceptHandler):
            continue
        first = _first_line(node)
        last = end = node.end_lineno or first
        if isinstance(node, ast.Match):
            last = node.subject.end_lineno or first
        elif body := getattr(node, "body", None):
            last = max(node.lineno, _first_line(body[0]) - 1)
        shares_line = text.source[text.line_start(node.lineno) : text.start(node)].strip()
        start = found[first].start if shares_line and first in found else first
        found.update(dict.fromkeys(range(first, end + 1), range(start, last + 1)))
    return found

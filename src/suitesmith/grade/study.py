"""Level `study`: grading exactly as the published study did, quirks included."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from suitesmith.grade.pass_rate import pass_rate
from suitesmith.guest.plugins.literals import MAX_LITERAL_LENGTH, RECORD
from suitesmith.mutants.text import parse_quietly
from suitesmith.records.grade import Change, Failure, Grounded
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.syntax import is_literal

MAX_TESTS = 8
_FENCE = re.compile(r"```(?:python)?\s*\n(.*?)(```|\Z)", re.DOTALL)


class Extracted(NamedTuple):
    suite: str | None
    """None when nothing in the reply parses."""
    truncated: bool


class LiteralAssert(NamedTuple):
    """An assert that is one `==` with a literal on the right."""

    statement: ast.Assert
    comparison: ast.Compare
    test: str
    in_class: bool


def extract_suite(reply: str) -> Extracted:
    fence = _FENCE.search(reply)
    truncated = bool(fence and not fence[2])
    text, tree = _parsing_prefix(fence[1] if fence else reply)
    if tree is None:
        return Extracted(None, truncated)
    if "pytest." in text and not re.search(r"(?m)^\s*import pytest", text):
        tree.body.insert(0, ast.Import([ast.alias("pytest")]))
    tests = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name.startswith("test")]
    surplus = set[ast.stmt](tests[MAX_TESTS:])
    tree.body = [statement for statement in tree.body if statement not in surplus]
    try:
        return Extracted(ast.unparse(tree) + "\n", truncated)
    except (RecursionError, ValueError):
        return Extracted(None, truncated)


def _parsing_prefix(text: str) -> tuple[str, ast.Module | None]:
    """The longest prefix of lines that parses, and its tree."""
    lines = text.strip().splitlines()
    while lines:
        try:
            return "\n".join(lines), parse_quietly("\n".join(lines))
        except SyntaxError as error:
            # Any prefix that includes the faulty line would fail too, so cut there.
            del lines[min(max(error.lineno or len(lines), 1), len(lines) - 1) :]
        except (ValueError, RecursionError, MemoryError):
            lines.pop()
    return "", None


def literal_sites(tree: ast.AST, test: str = "", in_class: bool = False) -> Iterator[LiteralAssert]:
    """Yield the asserts under `tree` that have the form `x == literal`."""
    for node in ast.iter_child_nodes(tree):
        match node:
            case ast.Assert(ast.Compare(_, [ast.Eq()], [right]) as comparison):
                if is_literal(right):
                    yield LiteralAssert(node, comparison, test, in_class)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield from literal_sites(node, test or name, in_class)
            case ast.stmt() | ast.ExceptHandler() | ast.match_case():
                yield from literal_sites(node, test, in_class or isinstance(node, ast.ClassDef))


def study(runner: Runner, task: Task, reply: str) -> Grounded:
    """Replace each wrong expected literal in `reply` with the value that the code returns."""
    return fill(runner, task, extract_suite(reply), None)


def fill(runner: Runner, task: Task, extracted: Extracted, as_written: SuiteRun | None) -> Grounded:
    """Like `study`, but reuses `as_written` if the caller has already run the unfilled suite."""
    written, truncated = extracted
    if written is None:
        return Grounded(
            id=task.id,
            level="study",
            valid=False,
            grounded_valid=False,
            reason="unparsed",
            suite="",
            truncated=truncated,
            pass_rate=0.0,
        )
    as_written = as_written or runner.run_suite(task, written)
    tree = parse_quietly(written)
    sites = list(literal_sites(tree))
    checked, right, changes = 0, 0, []
    if _all_held(as_written, tree, sites):
        recorded = {i: ast.unparse(site.comparison.comparators[0]) for i, site in enumerate(sites)}
    else:
        recorded = _record(runner, task, written) if sites else {}
    for index, seen in recorded.items():
        if not (0 <= index < len(sites) and len(seen) <= MAX_LITERAL_LENGTH and is_literal(seen)):
            continue
        site = sites[index]
        [expected] = site.comparison.comparators
        checked += 1
        if ast.literal_eval(seen) == ast.literal_eval(expected):
            right += 1
        else:
            site.comparison.comparators = [ast.parse(seen.strip(), mode="eval").body]
            changes.append(Change("value", site.test, ast.unparse(expected), seen))
    suite = ast.unparse(tree) + "\n" if changes else written
    filled = runner.run_suite(task, suite) if changes else as_written
    return Grounded(
        id=task.id,
        level="study",
        valid=as_written.reason is None,
        grounded_valid=filled.reason is None,
        reason=filled.reason,
        suite=suite,
        truncated=truncated,
        tests=len(filled.cases),
        sites=checked,
        sites_right=right,
        changes=tuple(changes),
        failures=tuple(Failure(case.name, case.message) for case in filled.failed),
        pass_rate=pass_rate(filled),
    )


def _all_held(run: SuiteRun, tree: ast.Module, sites: list[LiteralAssert]) -> bool:
    """Whether `run` proves that every assert in `sites` ran and passed, so none needs recording."""
    passed = {case.name for case in run.cases if case.outcome == "passed"}
    tests = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    return all(
        site.test in passed & tests.keys() and site.statement in tests[site.test].body
        for site in sites
    )


def _record(runner: Runner, task: Task, suite: str) -> dict[int, str]:
    """Run the suite, and return the last `repr` of each literal assert's left side, by index."""
    tree = parse_quietly(suite)
    for index, site in enumerate(literal_sites(tree)):
        # Reproduce a quirk of the study: in a class, name mangling made its recorder raise.
        name = ast.Name("__mangled" if site.in_class else RECORD)
        call = ast.Call(name, [ast.Constant(index), site.comparison.left], [])
        site.statement.test = ast.BoolOp(ast.Or(), [call, ast.Constant(True)])
    run = runner.run_suite(task, ast.unparse(tree), plugin="suitesmith.guest.plugins.literals")
    if run.ending == "timed_out":
        return {}
    return dict(sorted({int(i): str(seen) for event in run.events for i, seen in event}.items()))

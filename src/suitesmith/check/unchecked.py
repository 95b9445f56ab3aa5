"""Finding passing tests that check nothing, from the assertions they ran and the mutants they kill.

A test is never reported if some mutant makes one of its checks fail, however its text looks.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from suitesmith.check.assertions import Check, Strength, checks_in
from suitesmith.check.findings import Kill, MutantRow, Unchecked
from suitesmith.check.observing import SeenCase
from suitesmith.check.running import Tests
from suitesmith.errors import InputError
from suitesmith.guest.case_names import function_of
from suitesmith.mutants import parse
from suitesmith.records.mutant import Mutant
from suitesmith.runner.reach import first_line
from suitesmith.runner.walking import TrialFailure
from suitesmith.suites.syntax import (
    Function,
    is_literal,
    last_name,
    names_in,
    split_lines,
    statements,
    walk,
)

_FAILED_CHECK = re.compile(r"(AssertionError|Failed|failed)\b")
_MEANS_NOT_TO_RAISE = re.compile(
    r"(?ix) (not|n'?t|no|never|without) [\s_] (\w+\s){0,2}?"
    r"   (raise|raising|throw|error|exception|crash|fail|warn|blow|hang|deadlock|explode|complain)"
    r"| smoke | no[-_]?op | harmless | silently | (simplefilter|filterwarnings)\(\s*.error"
    r"| side_effect\s*=\s*AssertionError | (should|must|will|would)\s(\w+\s)?(pass|work|succeed)"
)
"""Matches the text of a test whose point is that nothing raises, such as "does not crash"."""
_NAMED_AS_ACCEPTED = re.compile(r"(?i)(^|_)(ok|valid|accept|allow|ignor|tolerat|safe|import)")
_RUNS_UNSEEN = re.compile(r"import|subprocess|check_(call|output)|doctest|pytester|testdir")
"""Matches test code that may run the source in a way that the tracer doesn't see."""
_VALIDATOR = re.compile(r"_*(validate|verify|check|ensure|require)")
_REASONS = {
    Strength.SWALLOWED: "an `except` or a `return` keeps its assertion from failing",
    Strength.TAUTOLOGY: "its assertion is always true",
    Strength.MOCK: "it asserts only a mock's own return value",
    Strength.SAME_CALL: "it compares a result with itself",
    Strength.NOT_NONE: "it asserts only that a result is not None",
}
_INERT_NAMES = {
    *("pytest", "Mock", "MagicMock", "abs", "all", "any", "bool", "dict", "float", "int"),
    *("isinstance", "len", "list", "max", "min", "range", "round", "set", "sorted", "str", "sum"),
}
_ENOUGH_MUTANTS = 3
"""A test with a plausible check is reported only if it runs and misses this many mutants."""


class TestCode:
    """The text of the tests and their helpers, and the checks that each case ran."""

    __test__ = False

    def __init__(self, tests: Tests, seen: dict[str, SeenCase]) -> None:
        self._tests, self.seen = tests, seen
        self._functions = cache(self._read_functions)
        self.checks = cache(self._checks)
        paths = {path for case in seen.values() for path in case.lines}
        self._helpers = {function.name for path in paths for function in self._functions(path)}

    def definition(self, case: SeenCase) -> Function | None:
        around = (f for f in self._functions(case.path) if first_line(f) <= case.line <= f.lineno)
        return next(around, None)

    def text(self, case: SeenCase, function: Function) -> str:
        """The test's source with its comments, including the line above it."""
        lines = split_lines(self._tests.text_of(case.path))
        return "\n".join(lines[max(first_line(function) - 2, 0) : function.end_lineno])

    def needs_all_kills(self, name: str) -> bool:
        """Whether a case may check nothing or is an `xfail`, so all its kills must be found."""
        if name not in self.seen or self.seen[name].xfail is not None:
            return True
        real = (check for _, check in self.checks(name) if check.strength >= Strength.PARTIAL)
        return not (self.seen[name].functions and any(map(_may_be_sound_anyway, real)))

    def kill(self, failure: TrialFailure, mutant: Mutant) -> Kill:
        """Classify a kill: a failed check, or an exception that the test didn't expect."""
        if failure.message.startswith("[XPASS(strict)]"):
            return "unexpected pass"
        path, line = failure.name.partition("::")[0], failure.line
        checks = self.checks(failure.name) if failure.name in self.seen else []
        here = [check for at, check in checks if at == path and line in check.lines]
        if failure.phase == "setup":
            return "crash"
        real = [check for check in here if check.strength >= Strength.PARTIAL]
        if any(check.is_block for check in real):  # `raises` got the wrong exception, or none.
            return "check"
        if not _FAILED_CHECK.match(failure.message):
            is_exact = any(check.strength == Strength.EXACT for check in real)
            return "check" if is_exact and not failure.through_target else "crash"
        if failure.through_target and not real:  # An `assert` in the source failed.
            return "crash"
        only_none = here and all(check.strength == Strength.NOT_NONE for check in here)
        return "crash" if only_none and _makes_none(mutant) else "check"

    def _checks(self, name: str) -> list[tuple[str, Check]]:
        """The checks that the case ran, plus any `pytest.fail()` beside them, with their paths."""
        case, found = self.seen[name], []
        for path, lines in case.lines.items():
            ran = set(lines)
            for function in self._functions(path):
                if not ran.isdisjoint(range(function.body[0].lineno, _end(function))):
                    checks = checks_in(function, self._helpers, case.calling.get(path, ()))
                    found += [
                        (path, c) for c in checks if c.always_fails or ran.intersection(c.lines)
                    ]
        return found

    def is_self_contained(self, cases: list[SeenCase], function: Function) -> bool:
        """Whether a test uses only builtins, pytest, mocks and functions of its own file."""
        paths = {path for case in cases for path in case.lines}
        ran = {line for case in cases for line in case.lines.get(case.path, ())}
        own = self._functions(cases[0].path)
        used = [f for f in own if not ran.isdisjoint(range(f.body[0].lineno, _end(f)))]
        nodes = [node for each in used for node in walk(each)]
        tables = " ".join(map(ast.unparse, function.decorator_list))
        fixtures = [a.arg for a in function.args.args if a.arg not in tables]
        known = {*_INERT_NAMES, *(f.name for f in used), *(getattr(n, "arg", "") for n in nodes)}
        known.update(name for each in used for name in names_in(each, ast.Store))
        return (
            paths == {cases[0].path}
            and not fixtures
            and not any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
            and all(node.id in known for node in nodes if isinstance(node, ast.Name))
            and not any(last_name(node).startswith("import") for node in nodes)
        )

    def written_checks(self, function: Function) -> list[Check]:
        return checks_in(function, self._helpers, ())

    def _read_functions(self, path: str) -> list[Function]:
        try:
            tree = parse(self._tests.text_of(path))
        except InputError:  # For example, a module that a test generated.
            return []
        return [node for node in statements(tree.body) if isinstance(node, Function)]


def unchecked_tests(
    code: TestCode, cases: Iterable[SeenCase], table: Sequence[MutantRow], mutated: Iterable[str]
) -> Iterator[Unchecked]:
    """Yield the passing `cases` that check nothing. `mutated` lists the files in `table`."""
    by_test: defaultdict[str, list[SeenCase]] = defaultdict(list)
    for case in cases:
        by_test[function_of(case.name)].append(case)
    kills: defaultdict[str, list[tuple[MutantRow, Kill]]] = defaultdict(list)
    reached: defaultdict[str, set[str]] = defaultdict(set)
    for row in table:
        for name, kill in row.kills.items():
            kills[function_of(name)].append((row, kill))
        if not row.at_import:
            for name in row.reached_by:
                reached[function_of(name)].add(row.id)
    for test, own in by_test.items():
        function = code.definition(own[0])
        if not function or not all(case.traced for case in own):
            continue
        if any(kill == "check" for _, kill in kills[test]):
            continue
        is_measured = set(mutated).issuperset(path for case in own for path in case.entered)
        missed = len(reached[test]) if is_measured else 0
        if found := _finding(code, own, function, missed, [row for row, _ in kills[test]]):
            yield Unchecked(test, function.lineno, *found)


def _finding(
    code: TestCode, cases: list[SeenCase], function: Function, missed: int, crashes: list[MutantRow]
) -> tuple[str, bool] | None:
    """Why a test checks nothing, and whether that is proven; None if it may check something.

    The caller has found that no mutant fails its checks. `missed` counts the mutants that it ran,
    and `crashes` holds those that it killed in some other way.
    """
    checks = [check for case in cases for _, check in code.checks(case.name)]
    weak = max((c.strength for c in checks if c.strength < Strength.PARTIAL), default=None)
    real = [check for check in checks if check.strength >= Strength.PARTIAL]
    if weak == Strength.MOCK and all(check.condition is None for check in real):
        return _REASONS[weak], not real or not any(case.calling for case in cases)
    if (
        real
        and not any(case.functions for case in cases)
        and code.is_self_contained(cases, function)
    ):
        return "it uses nothing of the project", True
    if real:
        if missed < _ENOUGH_MUTANTS or any(map(_may_be_sound_anyway, real)):
            return None
        return f"none of the {missed} mutants that it runs fails its assertions", False
    runs_source = any(case.functions for case in cases)
    if runs_source and _is_meant_not_to_raise(code.text(cases[0], function), function, crashes):
        return None
    if weak is not None:
        is_judged = weak != Strength.NOT_NONE or missed
        return (_REASONS[weak], weak <= Strength.MOCK) if is_judged else None
    if written := code.written_checks(function):
        if all(check.strength == Strength.SWALLOWED for check in written):
            return _REASONS[Strength.SWALLOWED], True
        return "none of its assertions is reached", False
    if _does_nothing(function):
        return "it is empty", True
    # A test that runs no source function may still import the source, or run it in a subprocess.
    is_indirect = not runs_source and (crashes or _RUNS_UNSEEN.search(ast.unparse(function)))
    return None if is_indirect else ("it has no assertion", False)


def _is_meant_not_to_raise(text: str, function: Function, crashes: list[MutantRow]) -> bool:
    """Whether the test means "this does not raise", and so needs no assertion.

    It does if its text or name says so, if it ends by calling a validator, or if it is the only
    killer of a mutant in exception handling.
    """
    last = function.body[-1]
    call = last.value if isinstance(last, ast.Expr) else None
    return bool(
        _MEANS_NOT_TO_RAISE.search(text)
        or (
            call and (_NAMED_AS_ACCEPTED.search(function.name) or _VALIDATOR.match(last_name(call)))
        )
        or any(r.mutant.category == "exception" and len(r.kills) == 1 for r in crashes)
    )


def _may_be_sound_anyway(check: Check) -> bool:
    """Whether a check may be sound even though no mutant fails it.

    Every mutant may crash before it reaches an exact check. And few mutants can fail a negative
    check, such as `assert not errors`.
    """
    if check.strength == Strength.EXACT:
        return True
    match check.condition:
        case None | ast.UnaryOp(ast.Not()):
            return True
        case ast.Compare(ops=[ast.NotEq() | ast.NotIn() | ast.IsNot()], comparators=[other]):
            return not is_literal(other)
    return False


def _does_nothing(function: Function) -> bool:
    takes_fixtures = any(argument.arg not in ("self", "cls") for argument in function.args.args)
    acts = ast.Call | ast.Import | ast.ImportFrom | ast.Attribute | ast.Subscript | ast.Name
    return not takes_fixtures and not any(
        isinstance(node, acts) for statement in function.body for node in walk(statement)
    )


def _makes_none(mutant: Mutant) -> bool:
    return mutant.replacement.strip("()") in ("None", "pass")


def _end(function: Function) -> int:
    return (function.end_lineno or 0) + 1

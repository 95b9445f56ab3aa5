"""Docstring examples whose documented result differs from the real one."""

import ast
import builtins
import doctest
import itertools
import random
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..doctests import (
    expected_exception,
    free_names,
    literal_in,
    needed_setup,
    raises_check,
    value_check,
)
from ..values.comparing import same
from .infer.examples import docstring_examples, import_from
from .infer.testables import Definition, Testable
from .model.cases import Namespace
from .run.givens import Surroundings

_LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_NOT_THE_CODES_FAULT = (SyntaxError, NameError, ImportError)


class FailedExample(NamedTuple):
    line: int
    setup: list[str]
    call: str
    documented: str
    actual: str
    check: str
    """The statement that asserts what the docstring says."""
    imports: list[str]


def find_contradictions(testable: Testable, surroundings: Surroundings) -> list[FailedExample]:
    """Find the docstring examples that fail in the same way on two different dates.

    An example that uses random numbers, files or environment variables is not judged.
    """
    runs = []
    for perturbed in (True, False):
        with surroundings.perturbed(clock=perturbed, zone=perturbed):
            surroundings.begin(vars(surroundings.context.project.module))
            surroundings.set_up({})
            examples = (_run(node, testable.name, surroundings) for node in testable.nodes)
            runs.append(list(itertools.chain.from_iterable(examples)))
            surroundings.tear_down()
            surroundings.context.guard.active = False
    return [found for found in runs[0] if found in runs[1]]


def _run(node: Definition, name: str, surroundings: Surroundings) -> Iterator[FailedExample]:
    module, guard = surroundings.context.project.module, surroundings.context.guard
    scope, earlier = dict(vars(module)), list[ast.stmt]()
    for example in docstring_examples(node, {name}):
        if example.options.get(doctest.SKIP):
            continue
        try:
            [statement] = ast.parse(example.source).body
        except (SyntaxError, ValueError):  # doctest also allows only one statement per example.
            return
        state, result, error = random.getstate(), None, None
        with guard:
            guard.take_output()
            try:
                result = _execute(statement, scope)
            except Exception as raised:
                error = raised
        is_unsure = guard.problem or surroundings.context.used_givens or random.getstate() != state
        if is_unsure or isinstance(error, _NOT_THE_CODES_FAULT):
            return  # Stop, since later examples may depend on this one.
        if isinstance(statement, ast.Expr):
            call, found = ast.unparse(statement.value), None
            with guard:
                found = _disagreement(call, example, result, error, guard.take_output()[0])
            if found:
                setup = needed_setup(earlier, statement)
                names = free_names(ast.Module([*setup, *ast.parse(found[2]).body], []))
                if all(name in vars(module) | vars(builtins) or name == "pytest" for name in names):
                    imports = [import_from(module, name) for name in names if name in vars(module)]
                    line = node.body[0].lineno + example.lineno
                    yield FailedExample(line, list(map(ast.unparse, setup)), call, *found, imports)
        elif error:
            return
        if not error:
            earlier.append(statement)


def _execute(statement: ast.stmt, scope: Namespace) -> Any:
    if isinstance(statement, ast.Expr):
        scope["_"] = result = eval(ast.unparse(statement.value), scope)
        return result
    return exec(ast.unparse(statement), scope)


def _disagreement(
    call: str, example: doctest.Example, result: Any, error: Exception | None, printed: str
) -> tuple[str, str, str] | None:
    """Return the documented result, the real one and an assert; None if they may agree."""
    want = example.want.strip()
    actual = f"raises {type(error).__name__}" if error else repr(result)
    if example.exc_msg:
        name = expected_exception(example)
        if not name.isidentifier() or name in (kind.__name__ for kind in type(error).__mro__):
            return None
        return f"raises {name}", actual, raises_check(call, name)
    if not want or printed or "..." in want or "Traceback" in want:
        return None
    if not error and doctest.OutputChecker().check_output(want, actual, _LENIENT):
        return None
    if literal := literal_in(want):
        if re.sub(r"\bb(?=['\"])", "", actual) == want:  # Python 2 printed no `b` prefix.
            return None
        if isinstance(result, Iterator):
            result, call = list(zip(result, range(1000), strict=False)), f"list({call})"
            actual = repr(result := [item for item, _ in result])
        if not error and (same(literal[0], result) or _rounds_to(result, literal[0], want)):
            return None
        return want, actual, value_check(call, want)
    if re.fullmatch(r"[\w.]+\([^{<\n]*\)", want):  # A repr with no set, dict or address in it.
        return want, actual, value_check(call, want)
    return None


def _rounds_to(result: Any, documented: Any, text: str) -> bool:
    """Whether `documented` (spelled `text`) is `result` to fewer digits: 3.14 for 3.14159."""
    if not (isinstance(result, float) and isinstance(documented, float)):
        return False
    spelling = re.search(r"\.(\d{2,})(?:[eE]([-+]?\d+))?", text)
    if spelling is None:
        return False
    last_digit = float(f"1e{int(spelling[2] or 0) - len(spelling[1])}")
    return abs(result - documented) < last_digit

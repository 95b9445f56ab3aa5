"""Docstring examples that the code does not bear out."""

import ast
import builtins
import doctest
import random
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from .cases import Namespace
from .examples import bound_names, docstring_examples, free_names, import_from, literal_in
from .guard import CLOCKS, Guard
from .observing import same
from .targets import Definition, Target

_LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_NOT_THE_CODES_FAULT = (NameError, ImportError)


class Contradiction(NamedTuple):
    line: int
    setup: list[str]
    call: str
    documented: str
    actual: str
    check: str
    """The statement that asserts what the docstring says."""
    imports: list[str]


def find_contradictions(target: Target, module: ModuleType, guard: Guard) -> list[Contradiction]:
    """Those that show on any date and draw no random number."""
    runs = []
    for clock in reversed(CLOCKS):
        guard.set_clock(clock)
        nodes = (node for node in ast.walk(target.node) if isinstance(node, Definition))
        own = (node for node in nodes if node is target.node or not _is_static(node))
        runs.append([found for node in own for found in _run(node, target, module, guard)])
    return [found for found in runs[0] if found in runs[1]]


def _is_static(node: Definition) -> bool:
    """Static and class methods are targets of their own."""
    return any(ast.unparse(mark) in ("staticmethod", "classmethod") for mark in node.decorator_list)


def _run(
    node: Definition, target: Target, module: ModuleType, guard: Guard
) -> Iterator[Contradiction]:
    scope, earlier = dict(vars(module)), list[ast.stmt]()
    for example in docstring_examples(node, {target.name}):
        if example.options.get(doctest.SKIP):
            continue
        state, result, error = random.getstate(), None, None
        with guard:
            guard.take_output()
            try:
                [statement] = ast.parse(example.source).body
                result = _execute(statement, scope)
            except Exception as raised:
                error = raised
        if guard.problem or random.getstate() != state or isinstance(error, SyntaxError):
            return  # What follows may rest on this example.
        if isinstance(error, _NOT_THE_CODES_FAULT) or not example.source.strip():
            return
        if isinstance(statement, ast.Expr):
            call, found = ast.unparse(statement.value), None
            with guard:
                found = _disagreement(call, example, result, error, guard.take_output()[0])
            if found:
                setup = _needed(earlier, statement)
                names = free_names(ast.Module([*setup, *ast.parse(found[2]).body], []))
                if all(name in vars(module) | vars(builtins) or name == "pytest" for name in names):
                    imports = [import_from(module, name) for name in names if name in vars(module)]
                    line = node.body[0].lineno + example.lineno
                    yield Contradiction(line, list(map(ast.unparse, setup)), call, *found, imports)
        elif error:
            return
        earlier += [] if error else [statement]


def _execute(statement: ast.stmt, scope: Namespace) -> Any:
    if isinstance(statement, ast.Expr):
        scope["_"] = result = eval(ast.unparse(statement.value), scope)
        return result
    return exec(ast.unparse(statement), scope)


def _disagreement(
    call: str, example: doctest.Example, result: Any, error: Exception | None, printed: str
) -> tuple[str, str, str] | None:
    """What is documented, what happened, and the check; None where the two may well agree."""
    want = example.want.strip()
    actual = f"raises {type(error).__name__}" if error else repr(result)
    if example.exc_msg:
        name = example.exc_msg.partition(":")[0].strip().rpartition(".")[2]
        if not name.isidentifier() or name in (kind.__name__ for kind in type(error).__mro__):
            return None
        return f"raises {name}", actual, f"with pytest.raises({name}):\n    {call}"
    if not want or printed or "..." in want or "Traceback" in want:
        return None
    if not error and doctest.OutputChecker().check_output(want, actual, _LENIENT):
        return None
    if literal := literal_in(want):
        if isinstance(result, Iterator):
            result, call = list(zip(result, range(1000), strict=False)), f"list({call})"
            actual = repr(result := [item for item, _ in result])
        if not error and (same(literal[0], result) or _rounds_to(result, literal[0], want)):
            return None
        sign = "is" if literal[0] is None or isinstance(literal[0], bool) else "=="
        return want, actual, ast.unparse(ast.parse(f"assert ({call}) {sign} {literal[0]!r}"))
    if re.fullmatch(r"[\w.]+\([^{<\n]*\)", want):  # A repr in which no order or address can vary.
        return want, actual, f"assert repr({call}) == {want!r}"
    return None


def _rounds_to(result: Any, documented: Any, text: str) -> bool:
    digits = len(text.partition(".")[2])
    floats = isinstance(result, float) and isinstance(documented, float)
    return floats and digits > 1 and abs(result - documented) < 10**-digits


def _needed(earlier: list[ast.stmt], statement: ast.stmt) -> list[ast.stmt]:
    """The earlier examples that define or may change the variables that `statement` uses."""
    variables = {name for each in earlier for name in bound_names(each)}
    wanted, needed = variables & set(free_names(statement)), list[ast.stmt]()
    for each in reversed(earlier):
        mentioned = variables & set(free_names(each))
        if wanted & (bound_names(each) | mentioned):
            needed.insert(0, each)
            wanted |= mentioned
    return needed

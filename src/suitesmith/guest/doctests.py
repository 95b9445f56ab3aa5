"""Converting a doctest example to a pytest check, for both the corpus and the search."""

import ast
import doctest
import textwrap
from typing import Any


def expected_exception(example: doctest.Example) -> str:
    """The name, without its module, of the exception that `example` expects; empty if none."""
    return (example.exc_msg or "").partition(":")[0].strip().rpartition(".")[2]


def raises_check(code: str, exception: str) -> str:
    return f"with pytest.raises({exception}):\n{textwrap.indent(code, '    ')}"


def value_check(expression: str, shown: str) -> str:
    """Write an assert that `expression` gives a doctest's output: a literal, or else a `repr`."""
    actual = ast.parse(expression, mode="eval").body
    expected: ast.expr
    match actual:
        case ast.Call(ast.Name("print"), [value], []):
            actual, expected = ast.Call(ast.Name("str"), [value], []), ast.Constant(shown)
        case _ if literal_in(shown):
            expected = ast.parse(shown.strip(), mode="eval").body
        case _:
            actual, expected = ast.Call(ast.Name("repr"), [actual], []), ast.Constant(shown)
    match actual, expected:
        case ast.Compare(), ast.Constant(True):
            condition = actual
        case _, ast.Constant(True | False | None):
            condition = ast.Compare(actual, [ast.Is()], [expected])
        case _:
            condition = ast.Compare(actual, [ast.Eq()], [expected])
    return ast.unparse(ast.Assert(condition))


def literal_in(text: str) -> list[Any]:
    """Return `[value]` if `text` is a Python literal, else `[]`."""
    try:
        return [ast.literal_eval(text.strip())]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return []


def needed_setup(earlier: list[ast.stmt], example: ast.AST) -> list[ast.stmt]:
    """The `earlier` examples that define or may change the variables that `example` uses."""
    variables = {name for each in earlier for name in bound_names(each)}
    wanted, needed = variables & _names_in(example), list[ast.stmt]()
    for each in reversed(earlier):
        mentioned = variables & _names_in(each)
        if wanted & (bound_names(each) | mentioned):
            needed.insert(0, each)
            wanted |= mentioned
    return needed


def _names_in(node: ast.AST) -> set[str]:
    """All names in `node`, even those it binds: `items = f(items)` needs the earlier `items`."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def free_names(node: ast.AST) -> list[str]:
    nodes = list(ast.walk(node))
    bound = {each.arg for each in nodes if isinstance(each, ast.arg)} | bound_names(node)
    return list(dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n.id not in bound))


def bound_names(node: ast.AST) -> set[str]:
    names = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            names.add(each.id)
        elif isinstance(each, ast.alias):
            names.add(each.asname or each.name.partition(".")[0])
        elif isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(each.name)
    return names

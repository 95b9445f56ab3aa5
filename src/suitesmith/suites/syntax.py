"""Reading other people's Python without running it."""

import ast
import warnings
from collections.abc import Iterator

from suitesmith.errors import Reject

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

MAX_CHARACTERS = 200_000
"""Larger files are generated code or data tables, and their trees can take gigabytes."""


def parse(text: str) -> ast.Module:
    if len(text) > MAX_CHARACTERS:
        raise Reject(f"longer than {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # About its escapes, which aren't ours.
            return ast.parse(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        raise Reject(f"line {error.lineno}: {error.msg}") from None
    except ValueError as error:
        raise Reject(str(error)) from None
    except (RecursionError, MemoryError):
        raise Reject("nested too deeply") from None


def walk(root: ast.AST) -> list[ast.AST]:
    """The nodes of `ast.walk`, in a third of the time. Static checks are little else."""
    nodes = [root]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            if type(value) is list:
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append(value)
    return nodes


def statements(body: list[ast.stmt]) -> list[ast.AST]:
    """Every statement at any depth, without a visit to the far more numerous expressions."""
    found: list[ast.AST] = [*body]
    for statement in found:
        for field in "body", "orelse", "finalbody", "handlers", "cases":
            found += getattr(statement, field, ())
    return found


def split_lines(text: str) -> list[str]:
    """Lines as the parser counts them: `str.splitlines` also breaks at form feeds."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def is_docstring(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def imported_modules(statement: ast.AST) -> Iterator[str]:
    """The dotted names of the modules that a statement imports; relative ones start with a dot."""
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    elif isinstance(statement, ast.ImportFrom):
        yield "." * statement.level + (statement.module or "")


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]

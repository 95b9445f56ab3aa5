"""Helpers for parsing untrusted Python and reading its syntax tree, without running it."""

import ast
import symtable
import warnings
from collections.abc import Iterator

from suitesmith.errors import Reject
from suitesmith.mutants.text import parse_quietly

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

MAX_CHARACTERS = 200_000
"""The largest file to parse. Larger ones are generated, and their trees can take gigabytes."""


def parse(text: str) -> ast.Module:
    if len(text) > MAX_CHARACTERS:
        raise Reject(f"longer than {MAX_CHARACTERS:,} characters")
    try:
        return parse_quietly(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        raise Reject(f"line {error.lineno}: {error.msg}") from None
    except ValueError as error:
        raise Reject(str(error)) from None
    except (RecursionError, MemoryError):
        raise Reject("nested too deeply") from None


def walk(root: ast.AST) -> list[ast.AST]:
    """Like `ast.walk`, but three times as fast. Static checks spend most of their time here."""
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
    """Every statement at any depth. Faster than `walk`, since it skips expressions."""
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
    """The name that an import binds: `a` for `import a.b`, and `c` for `import a.b as c`."""
    return alias.asname or alias.name.partition(".")[0]


def unbound_names(text: str) -> set[str]:
    """The names, builtins included, that a module reads and never binds at its top level."""

    def globals_read(table: symtable.SymbolTable) -> Iterator[str]:
        # Not `is_global`, which mistakes any function named `top` for the module.
        for symbol in table.get_symbols():
            if symbol.is_referenced() and not (symbol.is_local() or symbol.is_free()):
                yield symbol.get_name()
        for child in table.get_children():
            yield from globals_read(child)

    with warnings.catch_warnings(action="ignore"):
        module = symtable.symtable(text, "<suite>", "exec")
    return set(globals_read(module)) - {s.get_name() for s in module.get_symbols() if s.is_local()}


def last_name(node: ast.AST) -> str:
    """The last part of a dotted name or a call: `raises` for `pytest.raises(...)`."""
    if isinstance(node, ast.Call):
        node = node.func
    return getattr(node, "attr", None) or getattr(node, "id", "")


def names_in(node: ast.AST, context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    found = (name for name in ast.walk(node) if isinstance(name, ast.Name))
    return {name.id for name in found if isinstance(name.ctx, context)}


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside `node`."""
    for field in ("body", "orelse", "finalbody"):
        if (block := getattr(node, field, None)) and isinstance(block, list):
            yield block


def is_literal(node: ast.expr | str) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return False
    return True


def definitions(tree: ast.Module) -> Iterator[tuple[str, Definition]]:
    """Each function and class with its dotted name, outer ones first."""
    waiting: list[tuple[str, ast.AST]] = [("", tree)]
    while waiting:
        prefix, node = waiting.pop()
        if isinstance(node, Definition):
            yield prefix + node.name, node
            prefix += f"{node.name}."
        children = [
            child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)
        ]
        waiting += [(prefix, child) for child in reversed(children)]

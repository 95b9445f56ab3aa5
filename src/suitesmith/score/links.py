"""Static data flow: how statements pass values to each other by name, which tracing can't see.

For example, a test that checks a constant doesn't run the line that defines it. Names are matched
by their spelling, so there may be links that the running program does not have.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from suitesmith.score.statements import ParsedModule, Statement

ANYWHERE = ""


class Name(NamedTuple):
    where: str
    """The name's scope: `path` for a global, `path::function` for a local, else `ANYWHERE`."""
    word: str


class Link(NamedTuple):
    """A data dependency: the names in `provides` get their value from those in `uses`."""

    provides: frozenset[Name]
    uses: frozenset[Name]


def mentions(name: Name, modules: Mapping[str, ParsedModule]) -> Iterator[Statement]:
    """The statements that could use or provide `name`."""
    word = max(re.findall(r"\w+", name.word), key=len, default="")
    for path in modules if name.where == ANYWHERE else [name.where.partition("::")[0]]:
        if path in modules:
            yield from modules[path].mentioning(word)


def links_of(statement: Statement) -> list[Link]:
    """List the statement's links: one for each name that an import binds, else just one."""
    if not isinstance(node := statement.node, ast.Import | ast.ImportFrom):
        return [Link(frozenset(_provided(statement)), frozenset(_used(statement, statement.nodes)))]
    # Include the module, so that `from a import x` and `from b import x` give different links.
    origin = Name("::module", getattr(node, "module", None) or "")
    return [
        Link(
            frozenset(_bindings(statement, bound)),
            frozenset({Name(ANYWHERE, alias.name), origin}),
        )
        for bound, alias in zip(statement.bound, node.names, strict=True)
    ]


def names_of(definition: Statement) -> set[Name]:
    """The names by which code calls a function or class. For `Cart.__init__`, that is `Cart`."""
    word, holder = definition.scope.rpartition(".")[2], definition.holder
    if word.startswith("__") and word.endswith("__") and holder:
        return names_of(holder)
    return set(_bindings(definition, word))


def _provided(statement: Statement) -> Iterator[Name]:
    if definition := statement.defined:
        yield from names_of(definition)
        return
    for word in statement.bound:
        yield from _bindings(statement, word)
    if (holder := statement.holder) and isinstance(holder.node, ast.ClassDef):
        yield from names_of(holder)  # Making an instance uses the defaults of its fields.
    for node in statement.nodes:
        match node:
            case ast.Attribute(_, word, ast.Store()):
                yield Name(ANYWHERE, word)
            # These change a value in place, as `RATES[a] = b` and `self.rates.add(a)` do.
            case ast.Subscript(owner, _, ast.Store()) | ast.Expr(ast.Call(ast.Attribute(owner))):
                if isinstance(owner, ast.Name):
                    yield from _bindings(statement, owner.id)
                elif isinstance(owner, ast.Attribute):
                    yield Name(ANYWHERE, owner.attr)


def _bindings(statement: Statement, word: str) -> Iterator[Name]:
    if (function := statement.function) and word in function.local_names:
        yield _variable(statement, word)
    else:
        yield from (Name(statement.path, word), Name(ANYWHERE, word))


def _variable(statement: Statement, word: str) -> Name:
    """The `Name` of a local variable. Nested functions share the outermost function's scope."""
    while statement.function:
        statement = statement.function
    return Name(f"{statement.path}::{statement.scope}", word)


def names_in_arguments(statement: Statement) -> Iterator[Name]:
    """The names that the statement passes as arguments to calls."""
    calls = (node for node in statement.nodes if isinstance(node, ast.Call))
    arguments = (argument for call in calls for argument in (*call.args, *call.keywords))
    return _used(statement, [node for argument in arguments for node in ast.walk(argument)])


def _used(statement: Statement, nodes: list[ast.AST]) -> Iterator[Name]:
    local = statement.function.local_names if statement.function else frozenset()
    # After `from shop import *`, a bare name may be any module's.
    where = ANYWHERE if statement.module.has_star_import else statement.path
    for node in nodes:
        match node:
            case ast.Name(word, ast.Load()) | ast.AugAssign(ast.Name(word)):
                yield _variable(statement, word) if word in local else Name(where, word)
            case ast.Attribute(_, word, ast.Load()):
                yield Name(ANYWHERE, word)
            case ast.Constant(str(text)) if "." in text:  # Perhaps the name of a data file.
                yield Name(ANYWHERE, text.rpartition("/")[2])

"""The things in a module that get tests: each function, class, and static or class method."""

import ast
import enum
import inspect
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .cases import Operation, expression
from .operations import Operations
from .reading import Function

Definition = Function | ast.ClassDef

_FORMAT = re.compile(r"%[srdf(]|\{\d*\}")


@dataclass
class Target:
    name: str
    node: Definition
    openers: list[Operation]
    """What a case can begin with: the function, or a way to make an instance."""
    methods: list[Operation] = field(default_factory=list)
    """What a case can then do with the instance, or with the function that was returned."""
    vocabulary: list[Any] = field(default_factory=list)
    """The constants in its code and in the code that it uses."""
    obstacle: str | None = None
    """Why there can be no test."""


def find_targets(operations: Operations, tree: ast.Module, focus: str | None) -> list[Target]:
    """Everything public in source order, or only what is named `focus`."""
    definitions = {node.name: node for node in _definitions(tree)}
    exported = operations.namespace.get("__all__")
    targets: list[Target] = []
    for name, node in definitions.items():
        public = name in exported if exported else not name.startswith("_")
        if (name == focus if focus else public) and name != "main" * (not focus):
            targets += _targets(operations, node, operations.namespace.get(name))
    for target in targets:
        target.vocabulary = _vocabulary(target.node, tree, definitions)
        target.obstacle = target.obstacle or _obstacle(operations, target.openers)
    return targets


def _definitions(parent: ast.AST) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Definition):
            yield node
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _definitions(node)


def _targets(operations: Operations, node: Definition, value: Any) -> Iterator[Target]:
    if not isinstance(value, type):
        if callable(value):
            function = operations.function(node.name, value)
            yield Target(node.name, node, [function], list(operations.returned(node.name)))
        return
    openers = list(operations.makers(value))
    if isinstance(value, enum.EnumType):
        imports = (f"from {operations.module.__name__} import {node.name}",)
        openers = [
            expression(f"{node.name}.{name}", *imports).operation for name in value.__members__
        ]
    for inner in _definitions(node):
        member = inspect.getattr_static(value, inner.name, None)
        if isinstance(member, staticmethod | classmethod) and not inner.name.startswith("_"):
            path = f"{node.name}.{inner.name}"
            operation = operations.function(path, getattr(value, inner.name))
            yield Target(path, inner, [operation])
            if "return cls(" in ast.unparse(inner):
                openers.append(operation)
    if any(isinstance(each, Function | ast.AnnAssign) for each in node.body):
        obstacle = None if openers else "an abstract class, with no subclass to make"
        yield Target(node.name, node, openers, list(operations.methods(value)), obstacle=obstacle)


def _obstacle(operations: Operations, openers: list[Operation]) -> str | None:
    for parameter in openers[0].parameters if len(openers) == 1 else ():
        hint = operations.hints.unbuildable.get(parameter.usage)
        if hint and parameter.required and not parameter.usage.declared:
            return f"no way to build the argument `{parameter.name}: {hint}`"
    return None


def _vocabulary(
    node: Definition, tree: ast.Module, definitions: dict[str, Definition]
) -> list[Any]:
    named: dict[str, ast.AST] = dict(definitions)
    for statement in tree.body:
        for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
            if isinstance(target, ast.Name):
                named[target.id] = statement
    found: dict[tuple[type, Any], None] = {}
    queue: list[ast.AST] = [node]
    for each in queue:
        if isinstance(each, ast.Name) and each.id in named:
            queue.append(named.pop(each.id))
        elif isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant):
            quoted = re.findall(r"""(?<!\w)(["'`])([^"'`\n]{1,30})\1""", str(each.value.value))
            found |= {(str, word): None for _, word in quoted}
        elif isinstance(each, ast.Constant):
            value = each.value
            short = isinstance(value, str) and 0 < len(value) <= 40 and not _FORMAT.search(value)
            if short or type(value) is int or (type(value) is float and math.isfinite(value)):
                found[type(value), value] = None
        elif not isinstance(each, ast.Raise | ast.JoinedStr):
            queue += ast.iter_child_nodes(each)
    return [value for _, value in found]

"""The operations that a test can perform on an instance, or on a returned function."""

import ast
import inspect
import re
from collections.abc import Iterator
from typing import Any

from ..model.cases import NOT_IMPLEMENTED, Operation, Parameter
from ..model.usage import Usage, flowing_to
from .classes import Classes
from .reading.facts import Function, ModuleFacts

_CALL = "{self}({arguments})"
_SYNTAX = {
    "__getitem__": "{self}[{0}]",
    "__setitem__": "{self}[{0}] = {1}",
    "__delitem__": "del {self}[{0}]",
    "__contains__": "{0} in {self}",
    "__call__": _CALL,
    "__iter__": "list({self})",
    "__reversed__": "list(reversed({self}))",
    "__hash__": "hash({self}) == hash({0})",
    "__getattr__": "getattr({self}, {0})",
    "__setattr__": "setattr({self}, {0}, {1})",
    "__delattr__": "delattr({self}, {0})",
    "__format__": "format({self}, {0})",
    "__neg__": "-{self}",
    "__pos__": "+{self}",
    "__invert__": "~{self}",
}
_BUILTINS = ("len", "str", "repr", "bool", "int", "float", "abs", "next", "bytes", "round", "anext")
_SYNTAX |= {f"__{name}__": f"{name}({{self}})" for name in _BUILTINS}
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+"}
_OPERATORS |= {"sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_OPERATORS |= {"and": "&", "or": "|", "xor": "^", "matmul": "@", "lshift": "<<", "rshift": ">>"}
for _name, _sign in _OPERATORS.items():
    _SYNTAX[f"__{_name}__"] = f"{{self}} {_sign} {{0}}"
    _SYNTAX[f"__r{_name}__"] = f"{{0}} {_sign} {{self}}"
    _SYNTAX[f"__i{_name}__"] = f"{{self}} {_sign}= {{0}}"
_INHERITED = ("__len__", "__iter__", "__getitem__", "__setitem__", "__contains__", "append", "add")
"""Methods that tests may call even if inherited from a library, to fill and read a container."""
_LOOK_UPS = ("__getitem__", "__delitem__", "pop", "popitem", "remove", "index", "__next__")
CONSTRUCTION = ("__init__", "__new__", "__post_init__", "__attrs_post_init__", "__init_subclass__")
_NEVER_CALLED = (*CONSTRUCTION, "__del__", "__exit__", "__aexit__", "__getattribute__")


def members(classes: Classes, kind: type) -> dict[str, list[Operation]]:
    """Map each attribute of a class to the operations on it: a call, a read or a write, say."""
    found: dict[str, list[Operation]] = {}
    is_container = not issubclass(kind, str | bytes | tuple)
    constants = vars(kind).get("_member_map_", ())  # An enum's members, which are skipped.
    for name in sorted({name for base in kind.__mro__ for name in vars(base)} - {*constants}):
        member = inspect.getattr_static(kind, name, None)
        owner = next((base for base in kind.__mro__ if name in vars(base)), object)
        is_wanted = classes.project.defines(owner) or (name in _INHERITED and is_container)
        if is_wanted and not issubclass(type(member), staticmethod | classmethod | type | None):
            found[name] = list(_operations_on(classes, kind, name, member))
    for name in classes.attributes(kind):
        if not name.startswith("_"):
            found.setdefault(name, [Operation(name, f"{{self}}.{name}", is_plain_attribute=True)])
    for name in _queues(classes, kind):
        item = Parameter("item", Usage(), "position")
        put = Operation("put", f"{{self}}.{name}.put_nowait({{0}})", [item], returns=False)
        found.setdefault(name, []).append(put)
    for name, operations in found.items():
        for operation in operations:
            operation.is_private |= name.startswith("_") and not name.endswith("__")
    return found


def _queues(classes: Classes, kind: type) -> list[str]:
    """Find the public attributes to which the class's constructor assigns a new queue."""
    facts = classes.facts.of(kind.__module__)
    init = facts and facts.functions.get(f"{kind.__qualname__}.__init__")
    return re.findall(r"self\.([a-z]\w*)[^=\n]*= [\w.]*Queue\b", ast.unparse(init)) if init else []


def _operations_on(classes: Classes, kind: type, name: str, member: Any) -> Iterator[Operation]:
    if name in getattr(kind, "__abstractmethods__", ()):
        if isinstance(member, property):  # The test's stub subclass has no value for it.
            yield _setter(classes, kind, name)
    elif name in ("__enter__", "__aenter__"):
        yield Operation("with block", "{self}", with_block="passes")
        yield Operation("with block", "{self}", with_block="fails")
    elif callable(member) and name not in _NEVER_CALLED:
        is_written_here = classes.project.defines(member) and inspect.isfunction(member)
        is_generated = is_written_here and member.__code__.co_filename.startswith("<")
        if (name in _SYNTAX or not name.endswith("__") or is_written_here) and not is_generated:
            yield from _method(classes, kind, name, member)
    elif not name.startswith("_") or (isinstance(member, property) and not name.endswith("__")):
        yield Operation(name, f"{{self}}.{name}", is_plain_attribute=not hasattr(member, "__get__"))
        if isinstance(member, property) and member.fset:
            setter = Operation(f"set {name}", f"{{self}}.{name} = {{0}}")
            yield _by_position(classes.signatures.describe(setter, member.fset, 1))
        if isinstance(member, property) and member.fdel:
            yield Operation(f"delete {name}", f"del {{self}}.{name}", returns=False)


def _setter(classes: Classes, kind: type, name: str) -> Operation:
    value = Parameter(name.strip("_"), flowing_to(classes.signatures.field(kind, name)), "position")
    return Operation(f"set {name}", f"{{self}}.{name} = {{0}}", [value], returns=False)


def _method(classes: Classes, kind: type, name: str, member: Any) -> Iterator[Operation]:
    template = _SYNTAX.get(name, f"{{self}}.{name}({{arguments}})")
    operation = classes.signatures.describe(Operation(name.strip("_"), template), member, 1)
    if name == "__hash__":
        operation.parameters = [Parameter("other", Usage().declare("instance"))]
    if len(operation.parameters) < _operands_in(template):
        return
    if name == "__hash__" or (name in _SYNTAX and name.strip("_") in _OPERATORS):
        usage, operation.takes_peer = operation.parameters[0].usage, True
        usage.add_makers(classes.makers(kind)).guessed_kinds.append("object")
        if name != "__hash__":  # Also try operands of other types.
            usage.classes.append(kind.__name__)
    if "NotImplemented" in getattr(getattr(member, "__code__", None), "co_names", ()):
        operation.documented_errors |= {NOT_IMPLEMENTED}
    if name in _LOOK_UPS:
        operation.documented_errors |= {"KeyError", "IndexError", "StopIteration"}
    yield operation if "{arguments}" in template else _by_position(operation)


def inner_calls(facts: ModuleFacts, path: str, outer: Function) -> Iterator[Operation]:
    """Yield a call of the inner function that `outer` returns, recursively.

    This is how a test applies a decorator, or calls the function that a factory made.
    """
    returns = (node for node in ast.walk(outer) if isinstance(node, ast.Return))
    returned = {getattr(each, "id", "") for node in returns for each in _walk_except_callees(node)}
    for inner in (node for node in outer.body if isinstance(node, Function)):
        if inner.name in returned:
            deeper = list(inner_calls(facts, path, inner))
            required = inner.args.args[: len(inner.args.args) - len(inner.args.defaults)]
            names = [arg.arg for arg in required]
            if not names and inner.args.vararg:
                names = ["argument"]
            usages = [flowing_to(facts.parameter(f"{path}.{inner.name}", each)) for each in names]
            for name, usage in zip(names, usages, strict=True):
                usage.names.append(name)
            parameters = [Parameter(*each) for each in zip(names, usages, strict=True)]
            yield Operation("call", _CALL, parameters, rebinds=bool(deeper))
            yield from deeper


def _walk_except_callees(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child is not getattr(node, "func", None):
            yield from _walk_except_callees(child)


def _operands_in(template: str) -> int:
    return template.count("{0}") + template.count("{1}")


def _by_position(operation: Operation) -> Operation:
    """Make the template's operands the only parameters, and pass them by position."""
    operands = operation.parameters[: _operands_in(operation.template)]
    operation.parameters = [Parameter(each.name, each.usage, "position") for each in operands]
    operation.returns = not re.match(r"del|setattr|.* (<<|>>|[^=!<>]{0,2})= ", operation.template)
    return operation

"""Ways to get an instance of a class: constructors, factories and constants."""

import ast
import contextlib
import enum
import functools
import inspect
import sys
from typing import Any

from ...values.annotations import annotations_of
from ...values.forms.base import Unwritable
from ...values.forms.objects import field_names
from ...values.writing import literal
from ..generators import LIBRARY_KINDS, library_makers
from ..generators.base import parameter_like
from ..generators.placeholders import NAMESPACE
from ..idioms import orm_fields
from ..model.cases import Call, Namespace, Operation, Parameter, expression, imported
from ..model.project import LoadedProject
from ..model.shapes import Shape
from ..model.usage import ITEM, RESULT, Usage, flowing_to
from .hints import NEEDS_MAKER, Hints
from .reading import ProjectFacts
from .reading.facts import code_behind, package_of, resolve
from .signatures import Signatures

_MAX_DEPTH = 4
"""How deeply constructor calls may nest in arguments. Deeper arguments get a sentinel."""
_MAX_ALTERNATIVES = 4
"""The most subclasses of one class to try, and the most module-level instances of it."""
_ORM_COST = 3
_LINKS = ("left", "right", "next")

Reference = tuple[str, tuple[str, ...], Namespace]
"""A class's name in a test, the import statements for it, and the names that those bind."""


class Classes:
    def __init__(self, project: LoadedProject, facts: ProjectFacts) -> None:
        self.project, self.facts = project, facts
        self.hints = Hints(self._declare, self.name_of)
        self.signatures = Signatures(facts, self.hints, self._guess_classes)
        self._constructors: dict[type, list[Operation]] = {}
        self._depth = 0

    def reference(self, kind: type) -> Reference | None:
        module, top = self.project.module, kind.__qualname__.partition(".")[0]
        if kind.__module__ == module.__name__ and resolve(kind.__qualname__, vars(module)) is kind:
            return kind.__qualname__, (f"from {module.__name__} import {top}",), {}
        try:
            name, imports = literal(kind)[:2]
        except Unwritable:
            return None
        is_private = any(map(self.project.is_private_import, imports))
        return None if is_private else (name, imports, imported(*imports))

    def name_of(self, value: Any) -> Call | None:
        """Give the expression for a class or an enum member in a test; None if there is none."""
        is_member = isinstance(value, enum.Enum)
        if not (reference := self.reference(type(value) if is_member else value)):
            return None
        name, imports, external_names = reference
        return expression(
            f"{name}.{value.name}" if is_member else name, *imports, external_names=external_names
        )

    def makers(self, kind: type) -> list[Operation]:
        """List the ways to get a `kind`: its and its subclasses' constructors, and constants."""
        if isinstance(kind, enum.EnumType):
            members = map(self.name_of, list[Any](kind))
            return [member.operation for member in members if member]
        children = [child for child in _descendants(kind) if self.project.defines(child)]
        if self.constructor(kind):  # Leave subclasses in other modules to their own tests.
            children = [child for child in children if child.__module__ == kind.__module__]
        children = children[:_MAX_ALTERNATIVES] if self.project.defines(kind) else []
        constructors = [maker for each in (kind, *children) for maker in self.constructor(each)]
        return constructors + self._constants(kind)

    def constructor(self, kind: type) -> list[Operation]:
        if kind in self._constructors or self._depth >= _MAX_DEPTH:
            return self._constructors.get(kind, [])
        makers = self._constructors[kind] = []
        if not _is_interface(kind) and (reference := self.reference(kind)):
            name, imports, external_names = reference
            makers.append(
                Operation(
                    name, name + "({arguments})", [], imports, external_names, constructs=True
                )
            )
            self._depth += 1
            self._describe(makers[0], kind)
            self._depth -= 1
        return makers

    def _describe(self, constructor: Operation, kind: type) -> None:
        if (fields := orm_fields(kind)) is not None:
            constructor.cost = _ORM_COST
            used = Shape([self.facts.main.instance(kind.__qualname__)]).attributes
            for name, hint in fields.items():
                usage = flowing_to(self.signatures.field(kind, name))
                usage.names.append(name)
                self.hints.read(hint, usage, {})
                constructor.parameters.append(Parameter(name, usage, "keyword", name in used))
        elif issubclass(kind, BaseException) and not code_behind(kind):
            constructor.parameters.append(parameter_like("message", "it failed"))
        else:
            self.signatures.describe(constructor, kind)
            self.signatures.add_inherited(constructor, kind)
            if not code_behind(kind) and (base := _builtin_base(kind)):
                constructor.parameters = [Parameter("content", Usage().declare(base), "position")]

    def concrete(self, kind: type) -> list[Operation]:
        """Find a way to instantiate the abstract class `kind`. Empty for any other class.

        The test file defines a subclass, such as `ConcreteShape`, and calls its constructor.
        """
        if not inspect.isabstract(kind) or not (reference := self.reference(kind)):
            return []
        base, imports, _ = reference
        name = "Concrete" + "".join(
            word[:1].upper() + word[1:] for word in kind.__name__.split("_")
        )
        lines = [f"class {name}({base}):"]
        for member in sorted(kind.__abstractmethods__):  # type: ignore[attr-defined]
            method = inspect.getattr_static(kind, member)
            start = "async def" if inspect.iscoroutinefunction(method) else "def"
            stub = f"    {start} {member}(self, *args, **kwargs):\n        pass\n"
            lines.append(f"    {member} = None\n" if isinstance(method, property) else stub)
        names = imported(*imports, text := "\n".join(lines)) if imports else {}
        maker = Operation(name, name + "({arguments})", [], imports, {name: names[name]}, (text,))
        maker.constructs = True
        return [self.signatures.describe(maker, kind)]

    def _constants(self, kind: type) -> list[Operation]:
        """Find public global instances of `kind`, in its own module or the module under test."""
        if not self.project.defines(kind):
            return []
        found: dict[int, Operation] = {}
        homes = (sys.modules.get(kind.__module__), self.project.module)
        for module in filter(None, homes):
            for name, value in vars(module).items():
                if kind in type(value).__mro__ and not name.startswith("_"):
                    statement = f"from {module.__name__} import {name}"
                    external_names = {} if module is self.project.module else {name: value}
                    found.setdefault(
                        id(value),
                        expression(name, statement, external_names=external_names).operation,
                    )
        return list(found.values())[:_MAX_ALTERNATIVES]

    def _declare(self, kind: type, usage: Usage) -> None:
        """Record in `usage` that the value is an instance of `kind`, and how to make one."""
        if isinstance(kind, enum.EnumType) and kind is not enum.Enum:
            usage.choices += filter(None, map(self.name_of, list[Any](kind)))
            if usage.choices:
                usage.declared.append("choice")
            return
        if getattr(kind, "_is_protocol", False) and "__call__" in vars(kind):
            self._read_result(vars(kind)["__call__"], usage.declare("callable").part(RESULT))
            return
        if kind.__name__ in ("Namespace", NAMESPACE) and package_of(kind) in ("argparse", "types"):
            usage.declare("object")
            return
        if makers := _library_makers(kind, usage):
            usage.declare("instance").makers += makers
            return
        # `n_fields` marks a tuple that is defined in C, such as `os.stat_result`.
        is_record = issubclass(kind, tuple) and not hasattr(kind, "n_fields")
        is_value = field_names(kind) is not None or is_record or issubclass(kind, BaseException)
        is_value = is_value or orm_fields(kind) is not None
        can_make = is_value or self.project.defines(kind) or _is_library_value(kind)
        if makers := self.makers(kind) if can_make else self._cheap_constructor(kind):
            usage.declare("instance").makers += makers
        is_under_test = kind.__module__ == self.project.module.__name__ and self.constructor(kind)
        if not (makers and (is_value or is_under_test)):
            usage.declare("sentinel")
        if _is_interface(kind) and self.project.defines(kind) and (named := self.reference(kind)):
            usage.interfaces.append((kind, *named[:2]))

    def _cheap_constructor(self, kind: type) -> list[Operation]:
        """Give a third-party class's constructor, if it needs only scalars and has no `close`."""
        is_standard = package_of(kind) in sys.stdlib_module_names
        if is_standard or hasattr(kind, "close") or not code_behind(kind):
            return []
        return [
            maker
            for maker in self.constructor(kind)
            if all(_is_scalar(each.usage) for each in maker.parameters if each.required)
        ]

    def _read_result(self, function: Any, usage: Usage) -> None:
        if function := code_behind(function):
            with contextlib.suppress(NameError, KeyError):
                self.hints.read(annotations_of(function)["return"], usage, function.__globals__)

    def _guess_classes(self, usage: Usage, scope: Namespace, is_item: bool = False) -> None:
        """Guess the value's class from `isinstance` tests and the attributes that the code reads.

        For example, a value whose `year` and `month` are read may be a `date`.
        """
        shape = Shape([usage])
        if (items := shape.part(ITEM)).attributes and not shape.attributes and not is_item:
            usage.part(ITEM).flows += [
                each for each in items.usages if each is not usage.part(ITEM)
            ]
            self._guess_classes(usage.part(ITEM), scope, is_item=True)
        for name in dict.fromkeys(shape.collect("classes")):
            found = resolve(name, scope)
            for kind in found if type(found) is tuple else (found,):
                if isinstance(kind, type) and "class" in shape.clues:
                    usage.subclasses += filter(None, [self.name_of(kind)])
                elif isinstance(kind, type):
                    self.hints.read(kind, tested := flowing_to(usage), scope)
                    usage.add_makers(
                        tested.makers + [c.operation for c in tested.choices if type(c) is Call]
                    )
                    usage.tested += [each for each in tested.declared if each not in NEEDS_MAKER]
        wanted = set(shape.attributes)
        if "dataclass" in shape.clues:
            usage.add_makers(library_makers("dataclasses.dataclass", shape))
        if wanted & {"_fields", "_asdict", "_replace"}:
            usage.add_makers(library_makers("typing.NamedTuple", shape))
        if not wanted and shape.names[:1] == ["head"]:  # The head of a linked list.
            wanted = {"next"}
        if not wanted or usage.declared or self._depth > 1:
            return
        is_private = any(name.startswith("_") for name in wanted)
        for path in (p for kind in LIBRARY_KINDS for p in kind.guessable if not is_private):
            library, _, name = path.partition(".")
            kind = getattr(sys.modules.get(library), name, None)
            if kind and wanted.issubset(dir(kind)):
                usage.makers += library_makers(path, shape)
        for kind in list(scope.values()):
            is_ours = issubclass(type(kind), type) and self.project.defines(kind)
            if is_ours and wanted <= {*dir(kind), *self.attributes(kind)}:
                usage.makers += self.constructor(kind)
                if self._link_attributes(kind, shape) and not usage.declared:
                    usage.declare("instance", "none")  # A linked node may also be None.

    def _link_attributes(self, kind: type, shape: Shape) -> bool:
        """Give each constructor parameter the facts in `shape` about the attribute of its name.

        Returns whether the class links to other instances of itself, as a tree's node does.
        """
        links = []
        for maker in self.constructor(kind):
            for each in maker.parameters:
                held = shape.part(("attribute", each.name))
                each.usage.flows += [u for u in held.usages if u not in each.usage.flows]
                is_link = held.attributes and set(held.attributes) <= set(self.attributes(kind))
                is_link = is_link or (each.name in _LINKS and "none" in each.usage.tested)
                if is_link and not each.usage.declared:
                    each.usage.declare("instance", "none").makers.append(maker)
                links.append(is_link)
        return any(links)

    def attributes(self, kind: type) -> list[str]:
        """List the fields that a class declares, and the attributes that its methods assign to."""
        names = [*(field_names(kind) or orm_fields(kind) or vars(kind).get("_fields", []))]
        for base in kind.__mro__:
            if not (facts := self.facts.of(base.__module__)):
                continue
            for path, function in facts.functions.items():
                if path.rpartition(".")[0] == base.__qualname__:
                    names += _assigned(function)
        return [name for name in dict.fromkeys(names) if type(name) is str]


@functools.cache
def _assigned(function: ast.AST) -> list[str]:
    return [
        node.attr
        for node in ast.walk(function)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if getattr(node.value, "id", "") == "self"
    ]


def _library_makers(kind: type, usage: Usage) -> list[Operation]:
    return library_makers(f"{package_of(kind).lstrip('_')}.{kind.__name__}", Shape([usage]))


def _is_interface(kind: type) -> bool:
    return inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)


def _is_library_value(kind: type) -> bool:
    """Whether a library's class compares by value, as a version or an address does."""
    return inspect.isfunction(kind.__eq__) and not hasattr(kind, "close")


def _is_scalar(usage: Usage) -> bool:
    declared = set(Shape([usage]).declared)
    return bool(declared) and declared <= {"str", "int", "float", "bool", "none"}


def _builtin_base(kind: type) -> str | None:
    return next(
        (b.__name__ for b in (str, int, float, list, dict, set) if issubclass(kind, b)), None
    )


def _descendants(kind: type) -> list[type]:
    children: list[type] = type.__subclasses__(kind)
    return list(dict.fromkeys([*children, *(each for c in children for each in _descendants(c))]))

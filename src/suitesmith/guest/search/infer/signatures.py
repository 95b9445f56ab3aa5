"""Building the `Parameter`s of a function or class from its signature, hints and docstring."""

import ast
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

from ...raising import documented_errors
from ...values.annotations import parameters_of
from ..generators import kinds_named, learn, library_makers
from ..model.cases import Namespace, Operation, Parameter, Passing, is_plain
from ..model.shapes import Shape
from ..model.usage import ITEM, KEY, VALUE, Usage, flowing_to
from .hints import NEEDS_MAKER, Hints
from .reading import ProjectFacts
from .reading.facts import code_behind, names_in

_PASSING: dict[object, Passing] = {
    inspect.Parameter.POSITIONAL_ONLY: "position",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "either",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}
_DATE_NAME = re.compile(r"dt\d?|(.*_)?(date|datetime)\d?")
_DOCUMENTED_TYPE = r"^\s*(?:{name} \((\w+)|{name} : (\w+)|:param (\w+) {name}:|:type {name}: (\w+))"
"""A parameter's type in a docstring of the Google, NumPy or Sphinx style."""
_LIBRARY_PATHS = ("datetime.{}", "decimal.{}", "pathlib.{}", "fractions.{}", "uuid.{}")


class Signatures:
    def __init__(
        self, facts: ProjectFacts, hints: Hints, guess_classes: Callable[[Usage, Namespace], None]
    ) -> None:
        """`guess_classes` adds makers to a usage for the classes that the value may be."""
        self._facts, self._hints, self._guess_classes = facts, hints, guess_classes

    def describe(self, operation: Operation, target: Any, skip: int = 0) -> Operation:
        """Fill in `operation` from the signature of `target`, after its first `skip` parameters."""
        function = code_behind(target)
        signature = _visible_parameters(target, function)
        if signature is None:  # `target` is written in C.
            count = 0 if isinstance(target, type) else max(operation.template.count("{") - 1, 0)
            names = ("key", "value")[:count]
            operation.parameters = [Parameter(name, Usage(), "position") for name in names]
            operation.returns = "{arguments}" not in operation.template or isinstance(target, type)
            return operation
        doc = inspect.getdoc(target) or ""
        operation.documented_errors = documented_errors(doc)
        path = getattr(function, "__qualname__", operation.name)
        facts = self._facts.of(function.__module__) if function else None
        if facts and (node := facts.functions.get(path)) and not isinstance(target, type):
            is_wrapped = hasattr(target, "__wrapped__")
            operation.returns = is_wrapped or any(map(_gives_a_value, ast.walk(node)))
        home = sys.modules.get(getattr(target, "__module__", None) or "")
        scope = (vars(home) if home else {}) | getattr(function, "__globals__", {})
        is_generated = facts is None or path not in facts.functions
        for each in signature[skip:]:
            usage = flowing_to(facts.parameter(path, each.name)) if facts else Usage()
            if isinstance(target, type) and is_generated:  # Such as a dataclass's `__init__`.
                usage.flows.append(self.field(target, each.name))
            operation.parameters.append(parameter := self._parameter(each, usage, doc, scope))
            if facts and not is_generated:
                parameter.required |= each.name in _defaulting_to_argv(facts.functions[path])
                if parameter.required:
                    parameter.is_ignored = each.name not in names_in(facts.functions[path])
        registry = getattr(target, "registry", ()) if hasattr(target, "dispatch") else ()
        for kind in registry:
            # Treat each class registered with `singledispatch` like an `isinstance` test.
            self._hints.read(kind, handled := Usage(), scope)
            first = operation.parameters[0].usage.add_makers(handled.makers)
            first.tested += [name for name in handled.declared if name not in NEEDS_MAKER]
        is_function = not skip and not isinstance(target, type)
        if len(operation.parameters) == 1 or (is_function and operation.parameters):
            # The function's name may describe its argument: `email(value)` takes an address.
            operation.parameters[0].usage.names.append(operation.name)
        return operation

    def add_inherited(self, constructor: Operation, kind: type) -> None:
        """Add the parameters of a base class to which the constructor passes its `**kwargs`."""
        inits = [vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base)]
        parameters = constructor.parameters
        if not inits[1:] or not all(map(inspect.isfunction, inits[:2])) or not parameters:
            return
        facts = self._facts.of(inits[0].__module__)
        node = facts.functions.get(inits[0].__qualname__) if facts else None
        calls = (each for each in (ast.walk(node) if node else ()) if isinstance(each, ast.Call))
        call = next((each for each in calls if getattr(each.func, "attr", "") == "__init__"), None)
        if call is None or parameters[-1].passing != "**" or all(k.arg for k in call.keywords):
            return
        by_position = sum(
            getattr(arg, "id", "") != "self" and not isinstance(arg, ast.Starred)
            for arg in call.args
        )
        supplied = {each.name for each in parameters} | {each.arg for each in call.keywords}
        parameters[-1:-1] = [
            Parameter(each.name, each.usage, "keyword", each.required)
            for each in self.describe(Operation("", ""), inits[1], 1).parameters[by_position:]
            if each.name not in supplied and each.passing in ("either", "keyword")
        ]

    def field(self, kind: type, name: str) -> Usage:
        """Give the usage of the attribute `name` in the methods of a class."""
        facts = self._facts.of(kind.__module__)
        return facts.instance(kind.__qualname__).attribute(name) if facts else Usage()

    def _parameter(self, each: inspect.Parameter, usage: Usage, doc: str, scope: Any) -> Parameter:
        passing, hinted = _PASSING[each.kind], usage
        if passing in ("*", "**"):
            usage.declare("list" if passing == "*" else "dict")
            hinted = usage.part(ITEM if passing == "*" else VALUE)
            if passing == "**":
                usage.part(KEY).declare("str")
                hinted = usage if "Unpack[" in str(each.annotation) else hinted
        hinted.names.append(each.name.removesuffix("s") if passing == "*" else each.name)
        if each.annotation is not each.empty:
            self._hints.read(each.annotation, hinted, scope)
        if told := re.search(rf"\b{each.name}\b ?(?:\(|: )(\w+)|:param (\w+) {each.name}:", doc):
            hinted.guessed_kinds += kinds_named(told[1] or told[2])
        if typed := re.search(_DOCUMENTED_TYPE.format(name=each.name), doc, re.MULTILINE):
            hinted.documented += kinds_named(typed[typed.lastindex or 0])
        classes = re.findall(rf"\b{each.name} \((?:datetime\.)?(\w+)", doc)
        if not classes and _DATE_NAME.fullmatch(each.name):
            classes = ["datetime"]
        if not usage.declared:
            for name, path in itertools.product(classes, _LIBRARY_PATHS):
                usage.add_makers(library_makers(path.format(name), Shape([usage])))
        if each.default is None:
            usage.tested.append("none")
        elif is_plain(each.default):
            learn(usage, each.default)
        elif callable(each.default) and each.default is not each.empty:
            usage.guessed_kinds.append("callable")
        self._guess_classes(usage, scope)
        required = each.default is each.empty and passing not in ("*", "**")
        return Parameter(each.name, usage, passing, required)


def _visible_parameters(target: Any, function: Any) -> list[inspect.Parameter] | None:
    try:
        parameters = list(parameters_of(target).values())
    except (TypeError, ValueError, NameError):
        return None
    hides_init = isinstance(target, type) and all(p.kind.name[:3] == "VAR" for p in parameters)
    if hides_init and function and parameters:  # A metaclass's `__call__` hides the signature.
        return list(parameters_of(function).values())[1:]
    return parameters


@functools.cache
def _defaulting_to_argv(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Find the parameters that default to `sys.argv`, which in a test is pytest's command line."""
    given = function.args
    positional = zip((given.posonlyargs + given.args)[::-1], given.defaults[::-1], strict=False)
    pairs = (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return {each.arg for each, default in pairs if default and "argv" in ast.unparse(default)}


def _gives_a_value(node: ast.AST) -> bool:
    return isinstance(node, ast.Yield | ast.YieldFrom) or (
        isinstance(node, ast.Return) and node.value is not None
    )

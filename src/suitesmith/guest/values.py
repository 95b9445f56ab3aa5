"""A live value, written as a careful person would write it in a test.

Text that calls a constructor is evaluated and compared with the value before it is offered, so
this module belongs in the sandbox.
"""

import ast
import builtins
import collections
import datetime
import decimal
import enum
import fractions
import inspect
import itertools
import math
import os
import pathlib
import re
import sys
import types
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .structure import ADDRESS, field_names, is_scalar, plain_view

MAX_LENGTH = 2000
"""Characters in one value. Nobody reviews a longer one."""
MAX_DEPTH = 20


class Unwritable(Exception):
    """No honest test can state this value. The message says why."""


class Expectation(NamedTuple):
    text: str
    """What the result equals: the right side of `==`, or a cell in a table."""
    imports: tuple[str, ...] = ()
    """Whole statements, such as `from decimal import Decimal`."""
    view: str = "{}"
    """What to do to the result before comparing it, such as `list({})` for a generator."""
    operator: str = "=="
    """`is` for None, booleans, enum members and classes, for which `==` holds too."""

    def check(self, subject: str) -> tuple[str, tuple[str, ...]]:
        """The condition to assert about `subject`, a call or a name, and all its imports."""
        subject = self.view.format(subject)
        if self.text == _NAN:
            return f"math.isnan({subject})", ("import math",)
        return f"{subject} {self.operator} {self.text}", self.imports


_NAN = 'pytest.approx(float("nan"), nan_ok=True)'


def expect(value: object, namespace: Mapping[str, object] | None = None) -> Expectation:
    """What a test should expect of `value`. An iterator is used up.

    `namespace` holds the test module's globals, whose names are reused and never rebound.
    """
    view, value = plain_view(value) or ("{}", value)
    imports = ["import itertools"] * ("itertools" in view)
    try:
        written = _write(value, namespace or {}, tolerant=True)
    except Unwritable:  # A constructor may reject a tolerance in place of a float.
        written = _write(value, namespace or {}, tolerant=False)
    singleton = value is None or isinstance(value, bool | type | enum.Enum)
    identical = singleton and not isinstance(value, enum.Flag)
    return Expectation(
        written.text, tuple(sorted({*imports, *written.imports})), view, "is" if identical else "=="
    )


def literal(value: object, namespace: Mapping[str, object] | None = None) -> Expectation:
    """Text that rebuilds `value` with no tolerance, as an argument needs."""
    return _write(value, namespace or {}, tolerant=False)


def exception_name(
    error: BaseException, namespace: Mapping[str, object] | None = None
) -> Expectation:
    """The closest class of `error` that a test can import and give to `pytest.raises`."""
    for kind in type(error).__mro__:
        try:
            return literal(kind, namespace)
        except Unwritable:
            continue
    raise Unwritable("an exception that cannot be imported")


def _write(value: object, namespace: Mapping[str, object], *, tolerant: bool) -> Expectation:
    writer = _Writer(namespace)
    try:
        text = writer.write(value, 0, tolerant)
        if len(text) > MAX_LENGTH:
            raise Unwritable("too long to read")
        if writer.doubtful:
            scope = dict(namespace)
            exec("\n".join(writer.imports), scope)
            if not value == eval(text, scope):  # A test will use `==` too.
                raise Unwritable(f"a {type(value).__name__} that equals no copy of itself")
    except Unwritable:
        raise
    except Exception as error:
        raise Unwritable(f"a {type(value).__name__} that cannot be rebuilt") from error
    return Expectation(text, tuple(sorted(writer.imports)))


def _is_call(text: str, name: str) -> bool:
    """Whether a `repr` is a call of its class, and not prose such as `Tag(label=green tea)`."""
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError):
        return False
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    called += [node.value for node in nodes if isinstance(node, ast.Attribute)]
    names = (node for node in nodes if isinstance(node, ast.Name))
    return text.startswith(f"{name}(") and all(node in called for node in names)


def _quoted(text: str) -> str:
    """A string's or bytes' repr, in double quotes where that needs no more escapes."""
    if text.endswith("'") and '"' not in text:
        return text.replace("'", '"')
    return text


def _float(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def _set_order(item: tuple[object, str]) -> tuple[int, Any]:
    value, text = item
    return (0, value) if isinstance(value, int | float) else (1, text)


class _Writer:
    def __init__(self, namespace: Mapping[str, object]) -> None:
        self.namespace = namespace
        self.imports: set[str] = set()
        self.doubtful = False
        """Whether the text rests on more than the built-in types' own behaviour."""
        folder = namespace.get("tmp_path")
        self.folder = str(folder) if isinstance(folder, pathlib.Path) else ""
        """The test's temporary folder, which differs from run to run."""
        self._room = MAX_LENGTH

    def write(self, value: Any, depth: int, tolerant: bool) -> str:
        self._room -= 1
        if self._room < 0:
            raise Unwritable("too long to read")
        if depth > MAX_DEPTH:
            raise Unwritable("nested too deeply")
        if type(value).__module__ != "builtins":
            self.doubtful = True

        def each(items: Iterable[object]) -> str:
            return ", ".join(self.write(item, depth + 1, tolerant) for item in items)

        def call(fields: Iterable[str]) -> str:
            arguments = (f"{name}={each([getattr(value, name)])}" for name in fields)
            return f"{self.name(type(value))}({', '.join(arguments)})"

        match value:
            case None | bool() | types.EllipsisType():
                return repr(value)
            case enum.Enum():
                return self.member(value)
            case type():
                return self.name(value)
            case int():
                if value.bit_length() > 3 * MAX_LENGTH:
                    raise Unwritable("too long to read")
                return int.__repr__(value)
            case float():
                return self.number(float.__float__(value), tolerant)
            case complex():
                text = f"complex({_float(value.real)}, {_float(value.imag)})"
                return self.approx(text, "rel=1e-9") if tolerant else text
            case str() | bytes():
                return self.string(value)
            case bytearray():
                return f"bytearray({self.string(bytes(value))})"
            case tuple() if hasattr(value, "_fields") and _importable(type(value)):
                return call(value._fields)
            case tuple():
                return f"({each(value)}{',' * (len(value) == 1)})"
            case list():
                return f"[{each(value)}]"
            case set() | frozenset():
                items = [(item, self.write(item, depth + 1, False)) for item in value]
                text = ", ".join(text for _, text in sorted(items, key=_set_order))
                if isinstance(value, frozenset):
                    return f"frozenset({{{text}}})" if text else "frozenset()"
                return f"{{{text}}}" if text else "set()"
            case range():
                return repr(value)
            case collections.deque():
                return f"{self.name(type(value))}([{each(value)}])"
            case types.SimpleNamespace():
                return call(vars(value))
            case _ if (fields := field_names(type(value), "given")) is not None:
                return call(fields)
            case Mapping():
                pairs = (f"{self.write(k, depth + 1, False)}: {each([value[k]])}" for k in value)
                return f"{{{', '.join(pairs)}}}"
            case re.Pattern():
                self.imports.add("import re")
                flags = [f"re.{flag.name}" for flag in re.RegexFlag(value.flags & ~re.UNICODE)]
                arguments = filter(None, [each([value.pattern]), " | ".join(flags)])
                return f"re.compile({', '.join(arguments)})"
            case pathlib.Path() if self.folder and value.is_relative_to(self.folder):
                rest = value.relative_to(self.folder)
                return "tmp_path" + f" / {self.string(str(rest))}" * bool(rest.parts)
            case decimal.Decimal() | uuid.UUID() | pathlib.PurePath():
                kind = pathlib.Path if isinstance(value, pathlib.Path) else type(value)
                return f"{self.name(kind)}({self.string(str(value))})"
            case fractions.Fraction():
                return f"{self.name(type(value))}({value.numerator}, {value.denominator})"
            case datetime.date() | datetime.time() | datetime.timedelta() | datetime.timezone():
                return re.sub(r"\bdatetime\.(\w+)", self.datetime_name, repr(value))
            case _ if is_scalar(value):
                return each([value.item()])
        if not any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1]):
            raise Unwritable(f"a {type(value).__name__}, which has no equality")
        if _is_call(repr(value), type(value).__name__):
            self.name(type(value))
            return repr(value)
        return call(inspect.signature(type(value)).parameters)

    def number(self, value: float, tolerant: bool) -> str:
        if tolerant and math.isnan(value):
            self.imports.add("import pytest")
            return _NAN
        # Halves and quarters come out of float arithmetic exactly.
        if not tolerant or math.isinf(value) or (abs(value) < 2**43 and value % 2**-6 == 0):
            return _float(value)
        # pytest's own tolerances, a millionth and at least 1e-12, would let mutants through.
        digits, tolerance = (12, "rel=1e-9") if abs(value) < 1e6 else (15, "rel=1e-12")
        rounded = float(f"{value:.{digits}g}")
        if abs(value) < 1e-6:
            tolerance += ", abs=0"
        return self.approx(repr(rounded if math.isfinite(rounded) else value), tolerance)

    def approx(self, text: str, tolerance: str) -> str:
        self.imports.add("import pytest")
        return f"pytest.approx({text}, {tolerance})"

    def string(self, value: str | bytes) -> str:
        self._room -= len(value)
        if self._room < 0:
            raise Unwritable("too long to read")
        text = str.__repr__(value) if isinstance(value, str) else bytes.__repr__(value)
        if ADDRESS.search(text):
            raise Unwritable("holds a memory address")
        if self.folder and self.folder in text and isinstance(value, str):
            escaped = _quoted(text).replace("{", "{{").replace("}", "}}")
            return (
                "str(tmp_path)"
                if value == self.folder
                else "f" + escaped.replace(self.folder, "{tmp_path}")
            )
        if "/" in text and len(folder := self.folder or os.getcwd()) > 1 and folder in text:
            raise Unwritable("holds the path of a scratch folder")
        return _quoted(text)

    def member(self, value: enum.Enum) -> str:
        kind = self.name(type(value))
        if value.name and value.name.isidentifier():
            return f"{kind}.{value.name}"
        return f"{kind}({self.write(value.value, 1, False)})"

    def datetime_name(self, match: re.Match[str]) -> str:
        return self.name(getattr(datetime, match[1]))

    def name(self, kind: type) -> str:
        """How the test module can refer to a class."""
        if kind is types.NoneType:
            return "type(None)"
        if not _importable(kind):
            raise Unwritable(f"a {kind.__name__}, whose class cannot be imported")
        module, (top, dot, rest) = home_of(kind), kind.__qualname__.partition(".")
        owner = getattr(sys.modules[module], top)
        if self.namespace.get(top, getattr(builtins, top, None)) is owner:
            return kind.__qualname__
        if self.namespace.get(module) is sys.modules[module]:
            return f"{module}.{kind.__qualname__}"
        # pytest would try to collect a class imported under a name like `TestResult`.
        if top not in self.namespace and not hasattr(builtins, top) and top[:4] != "Test":
            self.imports.add(f"from {module} import {top}")
            return top + dot + rest
        if module.partition(".")[0] in self.namespace:
            raise Unwritable(f"the name {top} is taken")
        self.imports.add(f"import {module}")
        return f"{module}.{kind.__qualname__}"


def home_of(kind: type) -> str:
    """The shortest module path that offers a class: `json`, not `json.decoder`."""
    top = kind.__qualname__.partition(".")[0]
    owner = getattr(sys.modules.get(kind.__module__), top, None)
    parents = itertools.accumulate(kind.__module__.lstrip("_").split("."), "{}.{}".format)
    # A name that only a package's `__getattr__` gives is often a deprecated one.
    held = ((name, getattr(sys.modules.get(name), "__dict__", {})) for name in parents)
    offers = (name for name, names in held if names.get(top, ...) is owner)
    return next(offers, kind.__module__)


def _importable(kind: type) -> bool:
    if kind.__module__ in ("__main__", "test_solution", "test_suitesmith"):
        return False
    found: object = sys.modules.get(kind.__module__)
    for part in kind.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is kind

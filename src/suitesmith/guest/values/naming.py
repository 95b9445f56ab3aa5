"""Choosing the name and the import by which a test refers to a class."""

import builtins
import itertools
import sys
import types
from collections.abc import Mapping

from .forms.base import Unwritable, is_importable


def reference_to(kind: type, namespace: Mapping[str, object]) -> tuple[str, tuple[str, ...]]:
    """Return a name for `kind` and its imports. Names in `namespace` are reused, never rebound."""
    if kind is types.NoneType:
        return "type(None)", ()
    if not is_importable(kind):
        raise Unwritable(f"a {kind.__name__}, whose class cannot be imported")
    module, name = home_of(kind), kind.__qualname__
    top = name.partition(".")[0]
    if namespace.get(top, getattr(builtins, top, None)) is getattr(sys.modules[module], top):
        return name, ()
    if namespace.get(module) is sys.modules[module]:
        return f"{module}.{name}", ()
    # pytest would try to collect a class imported under a name like `TestResult`.
    if top not in namespace and not hasattr(builtins, top) and not top.startswith("Test"):
        return name, (f"from {module} import {top}",)
    if module.partition(".")[0] in namespace:
        raise Unwritable(f"the name {top} is taken")
    return f"{module}.{name}", (f"import {module}",)


def home_of(kind: type) -> str:
    """The shortest module path that exports a class: `json`, not `json.decoder`."""
    top = kind.__qualname__.partition(".")[0]
    owner = getattr(sys.modules.get(kind.__module__), top, None)
    parents = itertools.accumulate(kind.__module__.lstrip("_").split("."), "{}.{}".format)
    # Look in `__dict__`, since a name that only `__getattr__` provides is often deprecated.
    held = ((name, getattr(sys.modules.get(name), "__dict__", {})) for name in parents)
    offers = (name for name, names in held if names.get(top, ...) is owner)
    return next(offers, kind.__module__)

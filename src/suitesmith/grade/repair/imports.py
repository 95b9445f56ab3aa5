"""Mending a suite's wrong and missing imports."""

import ast
import builtins
import sys
from collections.abc import Mapping

from suitesmith.suites.interface import Interface
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import bound_name, unbound_names

_USUAL_NAMES = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "FrozenInstanceError asdict dataclass field",
    "datetime": "UTC date datetime timedelta timezone",
    "decimal": "Decimal InvalidOperation",
    "copy": "deepcopy",
    "enum": "Enum",
    "fractions": "Fraction",
    "io": "BytesIO StringIO",
    "math": "inf isclose isinf isnan nan pi sqrt",
    "pathlib": "Path",
    "pytest": "approx fixture mark raises",
    "types": "SimpleNamespace",
    "typing": "Any Callable Dict Iterable List NamedTuple Optional Sequence Set Tuple Union",
    "unittest": "TestCase mock",
    "unittest.mock": "ANY AsyncMock MagicMock Mock call mock_open patch",
}
_USUAL = {
    name: f"from {module} import {name}"
    for module, names in _USUAL_NAMES.items()
    for name in names.split()
} | {"pytest": "import pytest", "np": "import numpy as np", "pd": "import pandas as pd"}
_IN_DATETIME = {"date", "datetime", "time", "timedelta", "timezone", "UTC"}


def redirect_imports(script: Script, interface: Interface) -> None:
    """Import the code under test from its real module, and drop names that the module lacks."""
    for node in ast.walk(script.tree):
        if isinstance(node, ast.ImportFrom):
            statements = _from_import(node, interface)
        elif isinstance(node, ast.Import):
            statements = [_plain_import(alias, script, interface) for alias in node.names]
            if statements == [f"import {ast.unparse(alias)}" for alias in node.names]:
                continue
        else:
            continue
        if statements != [ast.unparse(node)]:
            script.note("import", before=ast.unparse(node), after="; ".join(statements))
            joint = f"\n{script.margin(node)}" if script.starts_line(node) else "; "
            if statements:
                script.replace(node, joint.join(statements))
            else:
                script.remove(node)


def add_imports(script: Script, interface: Interface) -> None:
    """Import each name that the suite uses but never defines, if its module can be guessed."""
    imports = [node for node in script.tree.body if isinstance(node, ast.ImportFrom)]
    starred = any(n.module == interface.module and n.names[0].name == "*" for n in imports)
    own = []
    for name in sorted(unbound_names(script.text)):
        if name in interface.defined and not name.startswith("__"):
            if not starred or name.startswith("_") or "__all__" in interface.constants:
                own.append(name)
        elif not hasattr(builtins, name) and (statement := _import_for(name, script, interface)):
            script.require([statement])
            script.note("import", after=statement)
    if own:
        script.require([statement := f"from {interface.module} import {', '.join(own)}"])
        script.note("import", after=statement)


def _from_import(node: ast.ImportFrom, interface: Interface) -> list[str]:
    """Rewrite a `from` import as the statements that get each name from its real module."""
    module = "." * node.level + (node.module or "")
    standard = module.partition(".")[0] in {*sys.stdlib_module_names, "pytest"}
    elsewhere = not standard and not interface.is_ours(module)
    homes: dict[str, list[str]] = {}
    for alias in node.names:
        home, text = module, ast.unparse(alias)
        if module == interface.module:
            known = {"*", *interface.defined, *interface.imported}
            if alias.name not in known and not interface.open_ended:
                continue
        elif alias.name == interface.focus or (
            elsewhere and (alias.name == "*" or alias.name in interface.defined)
        ):
            home = interface.module
        homes.setdefault(home, []).append(text)
    return [f"from {home} import {', '.join(names)}" for home, names in homes.items()]


def _plain_import(alias: ast.alias, script: Script, interface: Interface) -> str:
    """Rewrite `import name` if the suite uses `name` as the module under test, or its function."""
    name = bound_name(alias)
    if not interface.is_ours(alias.name) and name not in interface.imported:
        used = script.attributes[name]
        foreign = alias.name.partition(".")[0] not in {*sys.stdlib_module_names, "pytest"}
        if used and used <= interface.defined and (foreign or interface.focus in used):
            return f"import {interface.module} as {name}"
        if not used and name in interface.functions | interface.classes:
            return f"from {interface.module} import {name}"
    return f"import {ast.unparse(alias)}"


def usual_import(name: str, script: Script, imported: Mapping[str, str]) -> str | None:
    """Guess the import for `name`: the source's own, from `imported`, or else a well-known one."""
    used = script.attributes[name]
    if name == "datetime":
        return "import datetime" if used & _IN_DATETIME else _USUAL[name]
    if statement := imported.get(name) or _USUAL.get(name):
        return statement
    return f"import {name}" if used and name in sys.stdlib_module_names else None


def _import_for(name: str, script: Script, interface: Interface) -> str | None:
    """Guess the import for a name that the suite uses and the module does not define."""
    used = script.attributes[name]
    if name == interface.module.partition(".")[0]:
        return f"import {interface.module}"
    if statement := usual_import(name, script, interface.imported):
        return statement
    if used and used <= interface.functions | interface.classes:
        return f"import {interface.module} as {name}"
    for real in sorted(interface.functions):
        if real.replace("_", "").lower() == name.replace("_", "").lower():
            return f"from {interface.module} import {real} as {name}"
    return None

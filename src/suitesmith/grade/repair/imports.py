"""Wrong and missing imports."""

import ast
import builtins
import sys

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


def redirect_imports(script: Script, target: Interface) -> None:
    """Take the target's names from its real module, and nothing from it that it lacks."""
    for node in ast.walk(script.tree):
        if isinstance(node, ast.ImportFrom):
            statements = _from_import(node, target)
        elif isinstance(node, ast.Import):
            statements = [_plain_import(alias, script, target) for alias in node.names]
            if statements == [f"import {ast.unparse(alias)}" for alias in node.names]:
                continue
        else:
            continue
        if statements != [ast.unparse(node)]:
            script.note("import", before=ast.unparse(node), after="; ".join(statements))
            joint = f"\n{script.margin(node)}" if script.starts_line(node) else "; "
            script.replace(node, joint.join(statements)) if statements else script.remove(node)


def add_imports(script: Script, target: Interface) -> None:
    """Import each name that the suite uses and never binds, where its home is clear."""
    imports = [node for node in script.tree.body if isinstance(node, ast.ImportFrom)]
    starred = any(n.module == target.module and n.names[0].name == "*" for n in imports)
    own = []
    for name in sorted(unbound_names(script.text)):
        if name in target.defined and not name.startswith("__"):
            if not starred or name.startswith("_") or "__all__" in target.constants:
                own.append(name)
        elif not hasattr(builtins, name) and (statement := _home(name, script, target)):
            script.require([statement])
            script.note("import", after=statement)
    if own:
        script.require([statement := f"from {target.module} import {', '.join(own)}"])
        script.note("import", after=statement)


def _from_import(node: ast.ImportFrom, target: Interface) -> list[str]:
    module = "." * node.level + (node.module or "")
    standard = module.partition(".")[0] in {*sys.stdlib_module_names, "pytest"}
    elsewhere = not standard and not target.is_ours(module)
    homes: dict[str, list[str]] = {}
    for alias in node.names:
        home, text = module, ast.unparse(alias)
        if module == target.module:
            known = {"*", *target.defined, *target.imported}
            if alias.name not in known and not target.open_ended:
                continue
        elif alias.name == target.focus or (
            elsewhere and (alias.name == "*" or alias.name in target.defined)
        ):
            home = target.module
        homes.setdefault(home, []).append(text)
    return [f"from {home} import {', '.join(names)}" for home, names in homes.items()]


def _plain_import(alias: ast.alias, script: Script, target: Interface) -> str:
    name = bound_name(alias)
    if not target.is_ours(alias.name) and name not in target.imported:
        used = script.attributes[name]
        foreign = alias.name.partition(".")[0] not in {*sys.stdlib_module_names, "pytest"}
        if used and used <= target.defined and (foreign or target.focus in used):
            return f"import {target.module} as {name}"
        if not used and name in target.functions | target.classes:
            return f"from {target.module} import {name}"
    return f"import {ast.unparse(alias)}"


def _home(name: str, script: Script, target: Interface) -> str | None:
    used = script.attributes[name]
    if name == target.module.partition(".")[0]:
        return f"import {target.module}"
    if name == "datetime":
        return "import datetime" if used & _IN_DATETIME else _USUAL[name]
    if name in target.imported:
        return target.imported[name]
    if name in _USUAL:
        return _USUAL[name]
    if used and name in sys.stdlib_module_names:
        return f"import {name}"
    if used and used <= target.functions | target.classes:
        return f"import {target.module} as {name}"
    for real in sorted(target.functions):
        if real.replace("_", "").lower() == name.replace("_", "").lower():
            return f"from {target.module} import {real} as {name}"
    return None

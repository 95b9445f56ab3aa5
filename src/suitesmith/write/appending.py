"""Appending tests to an existing file, without changing its text or rebinding its names."""

import ast
import itertools
from collections.abc import Iterator

from suitesmith.mutants import parse
from suitesmith.suites.interface import top_level
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import (
    Definition,
    blocks,
    bound_name,
    is_docstring,
    names_in,
    split_lines,
)

_NOQA = "# ruff: noqa"


def names_bound_in(text: str) -> dict[str, str]:
    """Map each global name of the module `text` to the code that last binds it."""
    return dict(pair for node in top_level(parse(text)) for pair in _bindings(node))


def appended(existing: str, suite: str) -> str:
    """Add the imports and tests of `suite` to `existing`, renaming the new names that clash."""
    if not existing or not suite:
        return existing or suite
    old, script = names_bound_in(existing), Script(suite)
    new = names_bound_in(suite)
    mentioned = names_in(parse(existing))
    used = {*old, *new, *mentioned, *names_in(script.tree)}
    clashes = (name for name in new if name in old and old[name] != new[name])
    # Don't shadow a name that the file reads but never binds: a builtin, or from `import *`.
    hidden = (name for name in new if name not in old and name in mentioned)
    renamed = {name: _unused(name, used) for name in (*clashes, *hidden)}
    imports: list[str] = []
    for node in script.tree.body:
        bound = dict(_bindings(node))
        wanted = [name for name, code in bound.items() if old.get(name) != code == new[name]]
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports += _new_import(node, wanted, renamed)
            script.remove(node)
        elif is_docstring(node) or (bound and not wanted):
            script.remove(node)
        elif isinstance(node, Definition) and node.name in renamed:
            script.rename(node, renamed[node.name])
    for each in ast.walk(script.tree):
        if isinstance(each, ast.Name) and each.id in renamed:
            script.replace(each, renamed[each.id])
        elif isinstance(each, ast.arg) and each.arg in renamed:  # A parameter names a fixture.
            start = script.span(each)[0]  # type: ignore[arg-type]
            script.splice(start, start + len(each.arg), renamed[each.arg])
    noqa = suite.splitlines()[0] if suite.startswith(_NOQA) else ""
    rest = script.edited().removeprefix(noqa).strip("\n")
    existing = _with_imports(existing, imports)
    parts = filter(None, [noqa, rest])
    gap = "\n" * max(3 - (len(existing) - len(existing.rstrip("\n"))), 0)
    return existing + gap + "\n\n\n".join(parts) + "\n"


def keeps_every_line(old: str, new: str) -> bool:
    """Whether `new` is `old` with lines added, none of which is a new `# ruff: noqa`."""
    lines = iter(new.splitlines())
    gains_noqa = new.startswith(_NOQA) and not old.startswith(_NOQA)
    return all(line in lines for line in old.splitlines()) and not gains_noqa


def _with_imports(text: str, imports: list[str]) -> str:
    """Insert `imports` after the last import or docstring that precedes any definition."""
    head = itertools.takewhile(lambda node: not isinstance(node, Definition), parse(text).body)
    ends = [
        n.end_lineno for n in head if isinstance(n, ast.Import | ast.ImportFrom) or is_docstring(n)
    ]
    lines = split_lines(text)
    comments = len(list(itertools.takewhile(lambda line: line.startswith("#"), lines)))
    at = (ends[-1] or 0) if ends else comments
    return "\n".join([*lines[:at], *imports, *lines[at:]])


def _bindings(node: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:  # `import a.b` and `import a.c` bind the same `a`.
            yield bound_name(alias), alias.name if alias.asname else bound_name(alias)
            if "." in alias.name and not alias.asname:
                yield alias.name, alias.name
    elif isinstance(node, ast.ImportFrom):
        home = "." * node.level + (node.module or "")
        yield from ((bound_name(alias), f"{home}.{alias.name}") for alias in node.names)
    elif isinstance(node, Definition):
        yield node.name, ast.unparse(node)
    elif not any(blocks(node)):
        yield from ((name, ast.unparse(node)) for name in names_in(node, ast.Store))


def _new_import(
    node: ast.Import | ast.ImportFrom, wanted: list[str], renamed: dict[str, str]
) -> Iterator[str]:
    """Rewrite an import to bind only the `wanted` names, with aliases for the `renamed` ones."""
    aliases = []
    for alias in node.names:
        if (name := bound_name(alias)) in renamed and "." in alias.name and not alias.asname:
            yield f"import {alias.name} as _{renamed[name]}  # noqa: F401"
            aliases.append(ast.alias(name, renamed[name]))
        elif name in wanted or alias.name in wanted:
            aliases.append(ast.alias(alias.name, renamed.get(name, alias.asname)))
    if aliases and getattr(node, "module", "") != "__future__":
        node.names = aliases
        yield ast.unparse(node)


def _unused(name: str, used: set[str]) -> str:
    return next(new for n in itertools.count(1) if (new := name + "_" * n) not in used)

"""Excerpts of a project for prompts: verbatim code, with irrelevant function bodies left out."""

import ast
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.task import Task
from suitesmith.runner.project import project_files, read_source
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.runner.secrets import Secrets
from suitesmith.suites.syntax import (
    Definition,
    Function,
    bound_name,
    is_docstring,
    last_name,
    names_in,
    statements,
)

_IMPORTED_ROOM, _FIXTURE_ROOM, _EXAMPLE_ROOM = 3000, 1500, 1000
"""The size limit of each context section of the prompt, in characters."""
_SHORT = 400
"""A definition of up to this many characters is shown whole."""
_SEARCH_HEADER = "Expected values come from running the code"
"""Marks a test file that `write` generated, which says nothing about the project's own style."""


def outline(source: str, is_wanted: Callable[[Function], bool]) -> str:
    """Replace with `...` the body of each function for which `is_wanted` is false."""
    text, pieces, done = Text(source), [], 0
    for function in _outermost_functions(parse(source).body):
        first = function.body[0]
        if not is_wanted(function) and (function.end_lineno or 0) > first.lineno:
            doc = ast.get_docstring(function)
            start = text.line_start(text.line_at(text.lines_of(first)[0])) + first.col_offset
            summary = f'"""{doc.splitlines()[0]}"""; ' if doc else ""
            pieces += [source[done:start], f"{summary}..."]
            done = text.end(function)
    return "".join([*pieces, source[done:]])


def _outermost_functions(body: list[ast.stmt]) -> Iterator[Function]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _outermost_functions(node.body)
        elif isinstance(node, Function):
            yield node


def outline_around(source: str, lines: Iterable[int]) -> str:
    """Outline `source`, keeping in full the constructors, the functions at `lines`, their callees
    and, if those functions are private, their callers."""
    wanted = set(lines)
    held = [f for f in _outermost_functions(parse(source).body) if not wanted.isdisjoint(_span(f))]
    names = {function.name for function in held}
    private = {name for name in names if name.startswith("_")}
    names.update(name for function in held for name in _names_used(function))
    names.update(("__init__", "__post_init__"))
    return outline(source, lambda f: f.name in names or not private.isdisjoint(_names_used(f)))


def context_of(task: Task, secrets: Secrets) -> dict[str, str]:
    """Collect related project code, by prompt heading. Files that git ignores are not read."""
    if task.project is None:
        return {}
    paths = (path for path in project_files(task.project) if path.suffix == ".py")
    files = _ProjectFiles(Path(task.project.root), [p for p in paths if not secrets.is_private(p)])
    found = {
        "What it uses from the project": _join_within(files.imported_by(task), _IMPORTED_ROOM),
        "Fixtures that tests may ask for": _join_within(files.fixtures(task), _FIXTURE_ROOM),
        "One of the project's tests, for its style": next(files.examples(task), ""),
    }
    return {heading: code for heading, code in found.items() if code}


class _ProjectFiles:
    def __init__(self, root: Path, paths: list[Path]) -> None:
        self._root, self._paths = root, paths

    def imported_by(self, task: Task) -> Iterator[str]:
        """Yield the code of each definition that the task's module imports from the project."""
        tree = parse(task.source)
        attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        for node in statements(tree.body):
            if isinstance(node, ast.ImportFrom):
                home = tuple(node.module.split(".")) if node.module else ()
                if 0 < node.level <= len(Path(task.path).parents):
                    home = Path(task.path).parents[node.level - 1].parts + home
                yield from self._defined_in(home, {alias.name for alias in node.names})
                modules = [(*home, alias.name) for alias in node.names]
            elif isinstance(node, ast.Import):
                modules = [tuple(alias.name.split(".")) for alias in node.names]
            else:
                continue
            for module in modules:
                yield from self._defined_in(module, attributes)

    def fixtures(self, task: Task) -> Iterator[str]:
        for folder in Path(task.test_path or "test.py").parents:
            if (path := folder / "conftest.py") in self._paths:
                for node, code in self._statements(path):
                    if "fixture" in map(last_name, getattr(node, "decorator_list", ())):
                        yield (code if len(code) <= 2 * _SHORT else outline(code, lambda _: False))

    def examples(self, task: Task) -> Iterator[str]:
        """Yield short example tests with their imports, from the nearest test file first."""
        settings, at = pytest_settings(self._root), Path(task.test_path or "")
        name = task.module.rpartition(".")[2].strip("_")
        files = [path for path in self._paths if settings.is_test_file(path)]
        for path in sorted(files, key=lambda p: (name not in p.stem, p.parent != at.parent)):
            found = list(self._statements(path))
            if found and _SEARCH_HEADER in found[0][1]:
                continue
            imports = [(n, code) for n, code in found if isinstance(n, ast.Import | ast.ImportFrom)]
            for node, code in found:
                if test := _first_test(node, code, settings.is_test_function):
                    used = names_in(parse(test))
                    head = [c for n, c in imports if used.intersection(map(bound_name, n.names))]
                    if len(example := "\n".join([*head, "", test]).strip()) <= _EXAMPLE_ROOM:
                        yield example

    def _defined_in(self, module: tuple[str, ...], names: set[str]) -> Iterator[str]:
        if not module:
            return
        for path in self._paths:
            parts = (path.parent if path.stem == "__init__" else path.with_suffix("")).parts
            if parts[-len(module) :] == module and (module[1:] or parts[:-1] in ((), ("src",))):
                for node, code in self._statements(path):
                    own = {node.name} if isinstance(node, Definition) else names_in(node, ast.Store)
                    if own & names:
                        shown = code if len(code) <= _SHORT else outline(code, _is_constructor)
                        yield f"# {path.as_posix()}\n{shown}"

    def _statements(self, path: Path) -> Iterator[tuple[ast.stmt, str]]:
        try:
            tree = parse(source := read_source(self._root / path))
        except InputError:
            return
        text = Text(source)
        yield from ((node, source[slice(*text.lines_of(node))].rstrip()) for node in tree.body)


def _first_test(node: ast.stmt, code: str, is_test: Callable[[str], bool]) -> str | None:
    """The code of a test function, or of a class up to the end of its first test."""
    for function in _outermost_functions([node]):
        if is_test(function.name) and not all(map(is_docstring, function.body)):
            lines = code.split("\n")
            after = (node.end_lineno or 0) - (function.end_lineno or 0)
            return "\n".join(lines[:-after]) if after else code
    return None


def _is_constructor(function: Function) -> bool:
    return function.name == "__init__"


def _span(function: Function) -> range:
    first = min(node.lineno for node in (function, *function.decorator_list))
    return range(first, (function.end_lineno or 0) + 1)


def _names_used(function: Function) -> set[str]:
    return set(map(last_name, ast.walk(function)))


def _join_within(pieces: Iterable[str], room: int) -> str:
    kept = []
    for piece in dict.fromkeys(pieces):
        if len(piece) <= room:
            kept.append(piece)
            room -= len(piece)
    return "\n\n".join(kept)

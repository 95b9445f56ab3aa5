"""What the search left of a module, and what a model needs to know in order to test that."""

import ast
from collections.abc import Iterator
from pathlib import Path

from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.records.gap import Gap
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner
from suitesmith.runner.project import project_files, read_source
from suitesmith.runner.secrets import find_secrets
from suitesmith.score.choosing import definitions
from suitesmith.search.assembly import assemble
from suitesmith.search.trying import SuiteRunner
from suitesmith.suites.script import Definition, Function, is_test
from suitesmith.suites.syntax import bound_name, last_name, names_in
from suitesmith.write.drafts import left_by_search
from suitesmith.write.searching import Searched

_WHOLE_MODULE = 4000
"""Characters. Of a longer module, only the functions with a gap are shown whole."""
_ROOM = 1500
"""Characters for each part of the context."""


def gap_of(runner: Runner, searched: Searched) -> Gap:
    task, secrets = searched.task, find_secrets(searched.task.project, runner.sandbox)
    mutants = left_by_search(SuiteRunner(runner, task, searched.options.workers), searched)
    tree = parse(task.source)
    lines = {mutant.line for mutant in mutants}
    holders = {
        name: node
        for name, node in definitions(tree)
        if isinstance(node, Function)
        and any(node.lineno <= line <= (node.end_lineno or 0) for line in lines)
    }
    used = {last_name(each) for node in holders.values() for each in ast.walk(node)}
    code = task.source
    if len(code) > _WHOLE_MODULE:
        whole = {name.rpartition(".")[2] for name in holders} | used | {"__init__"}
        code = ast.unparse(_outline(parse(task.source), whole))
    context = {}
    if task.project:
        paths = (path for path in project_files(task.project) if path.suffix == ".py")
        files = _Files(task.project, [path for path in paths if not secrets.is_private(path)])
        examples = [*files.tests_of(task), *_tests_in(parse(assemble(searched.reports)[0]))]
        context = {
            "What it uses from the project": _joined(files.signatures(task, tree, used)),
            "Fixtures that tests may ask for": _joined(files.fixtures(task)),
            "A test that passes": _example(examples, {name.rpartition(".")[2] for name in holders}),
        }
    return Gap(task, tuple(mutants), tuple(holders), code, {k: v for k, v in context.items() if v})


class _Files:
    def __init__(self, project: Project, paths: list[Path]) -> None:
        self._root, self._paths = Path(project.root), paths

    def _tree(self, path: Path) -> ast.Module:
        try:
            return parse(read_source(self._root / path))
        except InputError:
            return parse("")

    def signatures(self, task: Task, tree: ast.Module, used: set[str]) -> Iterator[str]:
        """Of what the module imports from the project and the gap uses."""
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)):
            wanted = {alias.name for alias in node.names if bound_name(alias) in used}
            parts = tuple(node.module.split(".")) if node.module else ()
            if 0 < node.level <= len(Path(task.path).parents):
                parts = Path(task.path).parents[node.level - 1].parts + parts
            for path in self._paths if wanted and parts else ():
                module = path.parent if path.stem == "__init__" else path.with_suffix("")
                if module.parts[-len(parts) :] == parts:
                    found = _outline(self._tree(path), set()).body
                    yield from (ast.unparse(n) for n in found if getattr(n, "name", "") in wanted)

    def fixtures(self, task: Task) -> Iterator[str]:
        for folder in Path(task.test_path or "test.py").parents:
            if (path := folder / "conftest.py") in self._paths:
                for node in self._tree(path).body:
                    if "fixture" in map(last_name, getattr(node, "decorator_list", ())):
                        yield ast.unparse(node)

    def tests_of(self, task: Task) -> Iterator[Function]:
        stem = task.module.rpartition(".")[2].strip("_")
        for path in self._paths:
            if "test" in path.stem and stem in path.stem:
                yield from _tests_in(self._tree(path))


def _outline(tree: ast.Module, whole: set[str]) -> ast.Module:
    """Cut each function down to its signature and summary, but for those named in `whole`."""
    for _, node in list(definitions(tree)):
        if isinstance(node, Function) and node.name not in whole:
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            node.body = [ast.Expr(ast.Constant(summary or ...))]
    return tree


def _tests_in(tree: ast.Module) -> Iterator[Function]:
    return (node for node in tree.body if isinstance(node, Function) and is_test(node))


def _example(tests: list[Function], names: set[str]) -> str:
    """The first short test that uses most of `names`."""

    def relevance(test: Definition) -> int:
        return len(names & {*names_in(test), *map(last_name, ast.walk(test))})

    short = (test for test in tests if len(ast.unparse(test)) < _ROOM / 2)
    return ast.unparse(best) if (best := max(short, key=relevance, default=None)) else ""


def _joined(pieces: Iterator[str]) -> str:
    kept, room = [], _ROOM
    for piece in pieces:
        if len(piece) <= room:
            kept.append(piece)
            room -= len(piece)
    return "\n\n".join(kept)

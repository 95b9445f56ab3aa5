"""Reading a frozen (ready-made) pool, such as a benchmark, with the imports that it assumes."""

import ast
import builtins
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import asdict, replace

from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources import TableSource
from suitesmith.errors import Reject
from suitesmith.progress import say
from suitesmith.records.task import Task
from suitesmith.suites.preamble import with_imports
from suitesmith.suites.syntax import Definition, parse, unbound_names


def read_frozen(
    table: TableSource, imports: Sequence[str], sieve: Sieve
) -> tuple[list[Task], list[Task]]:
    """Read the dev and test tasks, adding to each source the `imports` that it uses."""
    splits: dict[str, list[Task]] = {"validation": [], "test": []}
    undefined = {}
    for row in table.examples(sieve, with_tests=False, only=("test", "validation")):
        task = msgspec.convert(asdict(row), Task)
        if task.language == "python":
            try:
                task = _with_imports(task, imports)
                task = task if table.names_repositories else _focused(task)
            except Reject as reject:
                sieve.drop(row.id, "malformed", str(reject))
                continue
            if not table.names_repositories and (names := _undefined_names(task.source)):
                undefined[task.id] = names
        splits[row.split].append(task)
    if undefined:
        sieve.counts["with_undefined_names"] = len(undefined)
        listed = "; ".join(f"{id} ({', '.join(names)})" for id, names in undefined.items())
        say(f"{len(undefined)} rows use names that they do not define: {listed[:1000]}")
    dev, test = splits.values()
    if shared := {task.family for task in dev} & {task.family for task in test}:
        sieve.counts["families_in_both_splits"] = len(shared)
    return dev, test


def benchmark_lines(task: Task) -> set[int]:
    """The lines that count in a file's coverage: all but imports and an appended `_wrapper`."""
    body = parse(task.source).body
    added = [_wrapper(owner, method) for owner, method in _methods(body, task.function)]
    if any(map(task.source.endswith, added)):
        body = body[:-1]
    return {
        line
        for node in body
        if not isinstance(node, ast.Import | ast.ImportFrom)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }


def _with_imports(task: Task, imports: Sequence[str]) -> Task:
    source, buggy = (with_imports(text, imports) for text in (task.source, task.buggy_source))
    return replace(task, source=source, buggy_source=buggy)


def _undefined_names(source: str) -> list[str]:
    if "import *" in source:
        return []
    try:
        names = unbound_names(source) - vars(builtins).keys()
    except (SyntaxError, RecursionError):  # Running the task will report the error.
        return []
    return sorted(name for name in names if not name.startswith("__"))


def _focused(task: Task) -> Task:
    """Set the function in focus: the one that the row names, or else the source's only definition.

    If the row names a method, append a function of that name which calls it.
    """
    body = parse(task.source).body
    names = [node.name for node in body if isinstance(node, Definition)]
    if not task.function or task.function in names:
        return replace(task, function=names[0] if len(names) == 1 else task.function)
    for owner, method in _methods(body, task.function):
        source, buggy = (
            text and f"{text.rstrip()}\n\n\n{_wrapper(owner, method)}"
            for text in (task.source, task.buggy_source)
        )
        return replace(task, source=source, buggy_source=buggy)
    raise Reject(f"the source does not define {task.function}")


def _methods(
    body: list[ast.stmt], name: str | None
) -> Iterator[tuple[ast.ClassDef, ast.FunctionDef]]:
    for owner in reversed(body):
        if isinstance(owner, ast.ClassDef):
            methods = (node for node in owner.body if isinstance(node, ast.FunctionDef))
            yield from ((owner, method) for method in methods if method.name == name)


def _wrapper(owner: ast.ClassDef, method: ast.FunctionDef) -> str:
    """Write a function that calls `method` on a new instance, so that one call is one test."""
    parameters = method.args.args[1:]
    signature = ", ".join(map(ast.unparse, parameters))
    arguments = ", ".join(parameter.arg for parameter in parameters)
    call = f"{owner.name}().{method.name}({arguments})"
    return f"def {method.name}({signature}):\n    return {call}\n"

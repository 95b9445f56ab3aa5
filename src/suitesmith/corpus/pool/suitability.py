"""The pool's filters that look at one task at a time: licence, length, mutants and so on."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from suitesmith.corpus.arguments import check_arguments, focus_definitions
from suitesmith.corpus.checks import check_length, check_mutants
from suitesmith.corpus.pool.settings import PoolSettings
from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources.licences import is_permissive
from suitesmith.errors import Reject
from suitesmith.records.funnel import Dropped
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner


def suitable(
    tasks: Iterable[Task], settings: PoolSettings, sieve: Sieve, each: Each
) -> Iterator[Task]:
    # Iterating over `tasks` can drop rows too. Exhaust it first, so that the order of drops does
    # not depend on how far the workers read ahead.
    for result in each(partial(_check, settings), list(tasks)):
        if isinstance(result, Dropped):
            sieve.drop(result.id, result.reason, result.detail)
        else:
            yield result


def _check(settings: PoolSettings, runner: Runner, task: Task) -> Task | Dropped:
    checks: dict[str, Callable[[], None]] = {
        "licence": lambda: _check_licence(task),
        "length": lambda: check_length(task.source, settings.max_lines),
        "ascii_docstring": lambda: _check_docstring(task),
        "plain_arguments": lambda: check_arguments(task),
        "mutants": lambda: check_mutants(task.source, settings.min_mutants),
        "importable": lambda: _check_import(runner, task),
    }
    for name in filter(checks.__contains__, settings.filters):
        try:
            checks[name]()
        except (Reject, RecursionError) as reject:
            return Dropped(task.id, name, str(reject))
    return task


def _check_licence(task: Task) -> None:
    if not is_permissive(task.licence):
        raise Reject(task.licence)


def _check_import(runner: Runner, task: Task) -> None:
    run = runner.run_suite(task, f"import {task.module}\n\ndef test_import(): pass\n")
    if run.reason:
        raise Reject((run.error or run.reason).strip().rpartition("\n")[2])


def _check_docstring(task: Task) -> None:
    for function in focus_definitions(task):
        text = ast.get_docstring(function) or ""
        if sum(map(str.isascii, text)) < 0.95 * len(text):
            raise Reject("its docstring is under 95% ASCII")

"""Collecting example calls of a module from the project's tests, READMEs and other code."""

import doctest
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import project_files
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.runner.secrets import Secrets

_RECORDER = "suitesmith.guest.search.recording"
_RECORDING_SECONDS = 60.0
"""How long to record the project's tests. The calls seen by then are enough to start from."""
_MAX_TEXT, _MAX_FILE = 2**19, 2**17
"""The size limits on examples: characters in total, and bytes in one file."""
_MAX_TEST_FILES = 8
_FENCED = re.compile(r"```py\w*\n(.*?)```", re.DOTALL)
_INDENTED = re.compile(r"::.*\n\n((?:(?:[ \t]+.*)?\n)+)")


def examples_for(runner: Runner, task: Task, tests: Sequence[str], secrets: Secrets) -> list[str]:
    """Collect Python texts that call the module, for the search to take inputs from.

    Calls recorded from running tests come first, then the files in `tests`, then other files.
    """
    if task.project is None:
        return []
    root = Path(task.project.root)
    names = re.findall(r"^(?:async def|def|class) ([A-Za-z]\w+)", task.source, re.MULTILINE)
    mention = re.compile(rf"\b({'|'.join(names or ['$^'])})\b")
    package, own_name = task.module.partition(".")[0], task.module.rpartition(".")[2]
    files: dict[Path, str] = {}
    for path in project_files(task.project):
        is_text = path.suffix == ".py" or path.stem.upper() == "README"
        is_wanted = is_text and path != Path(task.path) and not secrets.is_private(path)
        if is_wanted and (root / path).is_file() and (root / path).stat().st_size < _MAX_FILE:
            text = (root / path).read_text(encoding="utf-8-sig", errors="replace")
            is_related = path.suffix != ".py" or package in text or own_name in text
            if is_related and mention.search(text):
                files[path] = text

    def relevance(path: Path) -> tuple[bool, bool, int]:
        is_named = any(path.is_relative_to(test.partition("::")[0]) for test in tests)
        return is_named, own_name in path.stem, len(mention.findall(files[path]))

    is_test_file = pytest_settings(root).is_test_file
    paths = sorted(files, key=relevance, reverse=True)
    test_files = [path for path in paths if is_test_file(path)]
    texts = _recorded(runner, task, test_files[:_MAX_TEST_FILES], secrets)
    for path in paths:
        texts += [files[path]] if path.suffix == ".py" else _code_in(files[path])
    kept, room = [], _MAX_TEXT
    for text in texts:
        if len(text) <= room and not secrets.origins(text):
            kept.append(text)
            room -= len(text)
    return kept


def _recorded(runner: Runner, task: Task, tests: list[Path], secrets: Secrets) -> list[str]:
    """Run `tests`, and return the calls of the module that they make, as Python text."""
    if not tests:
        return []
    payload = task.path, secrets.private_files
    run = runner.run_project_tests(
        task, [*map(str, tests)], plugin=_RECORDER, payload=payload, timeout=_RECORDING_SECONDS
    )
    return [event for event in run.events if isinstance(event, str)]


def _code_in(readme: str) -> Iterator[str]:
    """Each code block of a README, as the body of a function."""
    for block in (*_FENCED.findall(readme), *_INDENTED.findall(readme)):
        try:
            session = "".join(each.source for each in doctest.DocTestParser().get_examples(block))
        except ValueError:
            continue
        yield "def readme():\n" + textwrap.indent(textwrap.dedent(session or block), "    ")

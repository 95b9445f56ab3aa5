"""`write` writes what a person would keep, and otherwise says what it needs."""

import re

import pytest

from suitesmith.runner.project import find_project, task_for
from suitesmith.write import WriteRequest, write_suite
from suitesmith.write.searching import search_module

SOURCE = """
    import asyncio, dataclasses, datetime, json, queue, shutil, statistics, sys, typing
    from collections.abc import AsyncIterator
    from pathlib import Path

    __version__ = "4.11.2"

    class Gauge:
        def __init__(self):
            self._readings: list[int] = []
            self._is_broken = False
        def add(self, reading: int):
            self._readings.append(reading)
        def middle(self):
            return statistics.median(self._readings)
        def status(self):
            return "broken" if self._is_broken else "fine"
        def unit(self):
            raise NotImplementedError
        def _reset(self):
            self._readings = [0]

    class Row(typing.Protocol):
        def __getitem__(self, at: int): ...
        def __setitem__(self, at: int, value): ...

    class Sink:
        def __init__(self, send, retries: int = 0):
            self._send, self.retries = send, retries + 1
        def write(self, text: str):
            self._send(text)
        def stop(self):
            self._send = self._send

    class Sealed:
        def __init__(self):
            raise_if = 1 / 0
        def size(self):
            return 3

    @dataclasses.dataclass
    class Entry:
        text: str
        made: datetime.datetime = dataclasses.field(default_factory=datetime.datetime.now)

    def entry(text: str): return Entry(text.upper())
    def agent(): return "gauge/" + __version__
    def save(path: Path, size: int): path.write_text(json.dumps({"size": size}))
    def active(db): return db.query("users").filter(active=True).count() + 1
    def forget(db, name: str): db.execute("DELETE FROM users WHERE name = ?", (name,))
    def take(jobs: queue.Queue[int]): return jobs.get() + 1
    async def total(numbers: AsyncIterator[int]): return sum([n async for n in numbers])
    def is_null(context, value): return value is None
    def joined(*words: str): return "-".join(words)
    def count_words(words: list[str] = sys.argv[1:]): return len(words) + 1
    def is_union(kind): return getattr(kind, "__origin__", None) is typing.Union
    def span(start, stop, step): return {"span": [start, stop, step]}
    def group(nodes): return {"children": nodes}
    def shift(row: Row): row[0] = row[1]
    def half(n: int): return _divided(abs(n))

    def _divided(n):
        if n < 0:
            return None
        return n // 2

    def is_installed(name: str):
        try:
            return not shutil.get_archive_formats() is None
        except OSError:
            return False
    """


@pytest.fixture(scope="module")
def result(runner, make_project):
    file = make_project({"m.py": SOURCE}) / "m.py"
    return write_suite(runner, task_for(find_project(file), file))


def test_the_first_case_has_three_distinct_unsorted_items(runner, make_project):
    file = make_project({"m.py": SOURCE}) / "m.py"
    task = task_for(find_project(file), file, function="Gauge.middle")
    [report] = search_module(runner, task, WriteRequest(), str).reports
    readings = [int(step.arguments[0][2]) for step in report.cases[0].steps if step.name == "add"]
    assert len(set(readings)) == 3
    assert readings not in (sorted(readings), sorted(readings)[::-1])


@pytest.mark.parametrize(
    "text",
    [
        "filled(queue.Queue(), [",
        "stream_of([",
        "result.text == ",
        "json.loads((tmp_path / ",
        "Mock(side_effect=OSError(",
    ],
)
def test_it_has(result, text):
    assert text in result.suite


@pytest.mark.parametrize(
    "text",
    [
        *("__new__", "_is_broken", "_divided", "_reset", "NotImplementedError", "4.11.2", ".query"),
        *("joined()", "count_words()", "is_union(", "__getitem__", ".stop()", "DELETE"),
    ],
)
def test_it_never_has(result, text):
    assert text not in result.suite


def test_a_question_gets_both_answers_and_none_for_what_it_ignores(result):
    assert set(re.findall(r"pytest.param\(.*, (True|False), id=", result.suite)) == {
        "True",
        "False",
    }
    assert "assert is_null(None, value) is expected" in result.suite


def test_a_typical_case_shows_swapped_arguments_and_gives_a_plural_a_list(result):
    assert len(set(re.search(r"assert span\((.*)\) ==", result.suite)[1].split(", "))) == 3
    assert re.search(r'\[.+, .+, .+\],\s+\{"children": \[', result.suite)


def test_a_method_is_tested_without_options_that_do_not_bear_on_it(result):
    tests = [each for each in result.suite.split("\ndef ") if "sink.write(" in each]
    assert tests
    assert not any("retries" in each for each in tests)


def test_a_parameter_named_like_an_import_is_no_example(runner, make_project):
    caller = "import string\nfrom m import shout\ndef f(string): return shout(str(string))\n"
    root = make_project({"m.py": "def shout(text): return text.upper()\n", "caller.py": caller})
    suite = write_suite(runner, task_for(find_project(root / "m.py"), root / "m.py")).suite
    assert "shout(" in suite
    assert "string" not in suite


def test_what_is_declined_says_what_it_needs(result):
    assert result.skipped["active"].endswith("needs an example of `db`")
    assert not result.faults

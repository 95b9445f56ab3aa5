"""Cases that run and pass, but that `write` must not keep."""

import re

import pytest

from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from suitesmith.write import WriteRequest, write_suite
from suitesmith.write.searching import search_module
from tests.like_macos import like_macos

ENGINE = """
    class Engine:
        @property
        def speed(self) -> int:
            raise RuntimeError("the engine was never started")
    """
SOURCE = '''
    import dataclasses, typing
    from urllib.request import urlopen

    from engine import Engine

    @dataclasses.dataclass
    class Limits:
        depth: int = 40

    class Plugin:
        weight = 250
        def __init__(self, app, region: str):
            self.app, self.region = app, region
        def kind(self):
            return "plugin"

    class Journal:
        def __init__(self, path: str):
            self._file = open(path, "w")
        def note(self, text: str) -> None:
            self._file.write(text.upper())
        def close(self) -> None:
            self._file.close()

    class Point:
        def __init__(self, x: int):
            self.x = x
        def __eq__(self, other):
            return self.x == other.x
        def __hash__(self):
            return hash(self.x)
        def key(self):
            return hash((self.x, 2))

    def doubled_speed(engine: Engine): return engine.speed * 2
    def download(url: str): return urlopen(url).read()
    def notify(mailer, user): mailer.connect().send(user)
    def paint(colour: typing.Literal["red", "blue"]): return colour.upper()
    def width(minimum: int, maximum: int): return maximum - minimum

    def pair(codec, level):
        """
        :type level: float
        """
        return [codec, level]

    def check_port(port: int) -> None:
        if port > 9000:
            raise ValueError("too high")

    def numbers(version: str):
        """Return the licence of a package."""
        return [int(part) if part.isdigit() else 0 for part in version.split("-")[0].split(".")]
    '''


@pytest.fixture(scope="module")
def result(runner, make_project):
    file = make_project({"m.py": SOURCE, "engine.py": ENGINE}) / "m.py"
    return write_suite(runner, task_for(find_project(file), file))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Mock", id="an invented collaborator or reply"),
        pytest.param("never started", id="another module's error"),
        pytest.param("licence", id="a name from the docstring"),
        pytest.param(".weight", id="a class's constant"),
        pytest.param(".kind()", id="a method that returns a constant"),
        pytest.param("Limits(", id="a generated constructor"),
        pytest.param(".key()", id="the value of a hash"),
        pytest.param("is False", id="hashes that differ"),
    ],
)
def test_it_never_has(result, text):
    assert text not in result.suite


def test_each_gap_has_its_reason(result):
    assert result.skipped["download"] == "needs the network"
    assert "needs an example of `mailer`" in result.skipped["notify"]
    assert "an error from another module" in result.skipped["doubled_speed"]


def test_a_value_that_is_only_stored_is_a_placeholder(result):
    assert re.search(r'Plugin\(sentinel.app, "\w+-region"\)', result.suite)
    assert "result.app is sentinel.app" in result.suite


def test_a_docstring_gives_the_type_where_no_hint_does(result):
    assert re.search(r"pair\(sentinel.codec, \d+\.\d+\)", result.suite)


def test_a_file_that_an_object_opened_is_closed(result):
    tests = [each for each in result.suite.split("\ndef ") if "Journal(" in each]
    assert any("journal.note(" in each and ".read_text()" in each for each in tests)
    assert all("journal.close()" in each for each in tests)


def test_text_has_no_run_of_marks(result):
    assert '"1.4.2"' in result.suite
    assert not re.search(r'"[^"\n]*[.-]{2}[^"\n]*", \[', result.suite)


def test_a_literal_is_a_plain_argument(result):
    assert "paint" not in result.skipped


def test_a_lower_bound_is_below_the_upper(result):
    low, high = re.search(r"assert width\((\d+), (\d+)\)", result.suite).groups()
    assert int(low) < int(high)


def test_a_validator_is_seen_to_accept_too(result):
    assert re.search(r"assert check_port\(\w+\) is None", result.suite)


def test_code_that_takes_much_memory_is_skipped_without_linuxs_limit(monkeypatch, tmp_path):
    like_macos(monkeypatch, tmp_path)
    task = Task(id="t", source="def f():\n    return len(b'x' * 300_000_000) + 1\n")
    with Runner() as runner:
        [report] = search_module(runner, task, WriteRequest(workers=1), str).reports
    assert report.skipped.startswith("takes too long")

"""`write` on the sorts of code that applications are made of."""

import re
import subprocess
import sys

import pytest

from suitesmith.runner.project import find_project, task_for
from suitesmith.write import write_suite

VALUES = """
from __future__ import annotations

import re
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from enum import Enum
from html.entities import html5
from typing import TYPE_CHECKING, Protocol, TextIO

import click

from shop.models import Account

if TYPE_CHECKING:
    from shop.models import Colour


class Store(Protocol):
    def load(self, key: str) -> Account: ...
    def save(self, account: Account) -> None: ...


def deposit(store: Store, key: str, cents: int) -> None:
    account = store.load(key)
    account.cents += cents
    store.save(account)


def receipt(store: Store, cents: int):
    return {"store": store, "cents": cents + 1}


def label(colour: Colour) -> str:
    return colour.name.lower()


def prefix(word: str) -> re.Pattern[str]:
    return re.compile("^" + word[:0], re.I)


def first_line(stream: TextIO) -> str:
    return stream.readline().upper()


def entity(name: str) -> bool:
    return name in html5


def contact(email):
    return email.partition("@")[2]

\f
@contextmanager
def tag(name: str):
    yield f"<{name}>"


@click.command()
@click.option("--loud", is_flag=True)
def hello(loud):
    click.echo("HI" if loud else "hi")


@dataclass
class Bill:
    net: int
    gross: int = field(init=False)

    def __post_init__(self):
        self.gross = self.net + 7


def discounted(net: int) -> Bill:
    bill = Bill(net)
    bill.gross -= 2
    return bill


class Size(str, Enum):
    SMALL = "s"

    def __str__(self):
        return self.value


class Shape(ABC):
    @abstractmethod
    def draw(self): ...

    def area(self, side: int):
        return side**2


class Refused(Exception):
    def __init__(self, cents=0):
        self.cents = cents


def refuse(cents: int):
    raise Refused(cents=cents + 1)


def names(cls):
    return [each.name for each in fields(cls)]


def _unused(n: int) -> int:
    return n - 3
"""
SURROUNDINGS = """
import decimal
import json
import os
import subprocess
import sys
import time
import uuid
from datetime import datetime
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

DESCRIPTOR = sys.stdout.fileno()
_seen = {}


def price(cents: int) -> int:
    return cents * int(os.environ.get("RATE", "2"))


def stage() -> str:
    return os.environ.get("APP_STAGE", "dev")


def hour(seconds: int) -> int:
    return datetime.fromtimestamp(seconds).hour


def is_late() -> bool:
    return datetime.now().hour >= 18


def port(path):
    with open(path) as file:
        return json.load(file)["port"] + 1


def save(path: Path, text: str) -> None:
    path.write_text(text.upper())


def is_up(url):
    try:
        return urlopen(url).status == 200
    except URLError:
        return None


def branch():
    return subprocess.check_output(["git", "branch"]).decode().upper()


def confirm():
    time.sleep(3)
    return input() == "yes"


def ticket():
    return uuid.uuid4().hex[:4]


def register(name: str) -> None:
    if name in _seen:
        raise KeyError(name)
    _seen[name] = True


def set_precision() -> None:
    decimal.getcontext().prec = 3


def misbehave() -> int:
    sys.modules["json"].broken = True
    return 1
"""
FLUENT = """
    import os
    import tarfile

    from shop.context import request

    class Path:
        def __init__(self, parts=()):
            self._parts = parts

        def __getattr__(self, name):
            return self.__class__((*self._parts, name))

        def depth(self):
            return len(self._parts) if self._parts else -1

        def guard(self, limit: int):
            def check(size):
                return size > limit
            return check

    class Refused(ValueError):
        def __init__(self, reason: str):
            ValueError.__init__(self, "%s: %s" % ("refused", reason))

    def is_text(value):
        return isinstance(value, str)

    def wants_json():
        return request.headers["Accept"] == "application/json"

    def first_member(data):
        with tarfile.open(fileobj=data) as archive:
            return archive.getnames()[0]

    def folder_size(folder: str):
        return os.path.getsize(folder) if os.path.isdir(folder) else None
"""
PROJECT = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    "src/shop/__init__.py": "",
    "src/shop/models.py": """
        import dataclasses, enum

        @dataclasses.dataclass
        class Account:
            cents: int

        class Colour(enum.Enum):
            RED = 1
        """,
    "src/shop/context.py": """
        class Proxy:
            def __getattr__(self, name):
                raise RuntimeError("there is no request")

        request = Proxy()
        """,
    "src/shop/fluent.py": FLUENT,
    "src/shop/values.py": VALUES,
    "src/shop/around.py": SURROUNDINGS,
    "tests/conftest.py": """
        import pytest

        @pytest.fixture(autouse=True)
        def rate(monkeypatch):
            monkeypatch.setenv("RATE", "3")
        """,
    "tests/test_zzz.py": """
        import decimal, json, time, pytest
        from shop import around

        @pytest.mark.parametrize("new_in_each_run", [time.time()])
        def test_nothing_is_left_behind(new_in_each_run):
            assert around._seen == {}
            assert decimal.getcontext().prec == 28
            assert not hasattr(json, "broken")
        """,
}


@pytest.fixture(scope="module")
def root(make_project):
    return make_project(PROJECT)


def written_for(runner, root, name):
    file = root / f"src/shop/{name}.py"
    return write_suite(runner, task_for(find_project(file), file))


@pytest.fixture(scope="module")
def values(runner, root):
    return written_for(runner, root, "values")


@pytest.fixture(scope="module")
def around(runner, root):
    return written_for(runner, root, "around")


@pytest.mark.parametrize(
    "text",
    [
        "receipt(sentinel.store, ",
        "label(Colour.RED)",
        're.compile("^", re.IGNORECASE)',
        "StringIO(",
        "entity(",
        "@example.",
        "with tag(",
        "CliRunner().invoke(hello, ",
        "result.gross == ",
        "str(size) ==",
        "class ConcreteShape(Shape):",
        "names(SampleRecord",
        "assert caught.value.cents == ",
        "_unused(",
    ],
)
def test_each_kind_of_value_is_made_and_checked(values, text):
    assert text in values.suite


def test_an_interface_whose_methods_are_called_is_asked_for_and_not_mocked(values):
    assert "needs an example of `store`" in values.skipped["deposit"]
    assert "Mock" not in values.suite


def test_only_this_modules_behaviour_is_tested(values):
    assert ([*values.skipped], values.faults) == (["deposit"], {})
    assert len(values.coverage.missed_lines) == 3
    assert values.score > 0.8
    assert "len(size)" not in values.suite


@pytest.mark.parametrize(
    "text",
    [
        'monkeypatch.delenv("APP_STAGE", raising=False)',
        'monkeypatch.setenv("APP_STAGE", ',
        '@pytest.mark.usefixtures("in_utc")\ndef test_hour',
        "is_late() is True",
        'write_text(json.dumps({"port": ',
        ").read_text()",
        '@patch("shop.around.subprocess.check_output", Mock(return_value=b"',
        '@patch("shop.around.time.sleep", Mock())',
        '@patch("shop.around.input", Mock(return_value="yes"))',
        "Mock(return_value=UUID(",
        "@patch.dict(around._seen, clear=True)",
        "pytest.raises(KeyError",
        "decimal.localcontext()",
    ],
)
def test_the_test_supplies_the_surroundings(around, text):
    assert text in re.sub(r"(?<=\()\n +|\n(?=\))", "", around.suite).replace(",\n    ", ", ")


def test_a_case_that_breaks_an_existing_test_is_dropped(around):
    assert around.skipped["misbehave"] == "its test clashes with the existing tests"


def test_the_files_pass_with_the_existing_tests_on_another_machine(root, values, around):
    (root / "tests/test_values.py").write_text(values.suite)
    (root / "tests/test_around.py").write_text(around.suite)
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    elsewhere = {"TZ": "XYZ+7", "APP_STAGE": "production"}
    done = subprocess.run(command, cwd=root, env=elsewhere, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "RATE" not in around.suite  # The project's own fixture sets it.


def test_closures_are_reached_and_a_proxy_and_an_archive_are_declined(runner, root):
    written = written_for(runner, root, "fluent")
    assert not written.faults
    assert written.skipped.keys() - {"folder_size", "Path.__getattr__"} == {
        "first_member",
        "wants_json",
    }
    assert "needs an example of `data`" in written.skipped["first_member"]
    assert "path = path.guard(" in written.suite
    assert not re.search(r"\b4096\b", written.suite)

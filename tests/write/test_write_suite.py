"""`write_suite` on one package, which has a little of everything."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import iniconfig
import pytest

from suitesmith.errors import FailingTestsError
from suitesmith.records.task import Task
from suitesmith.runner.project import find_project, task_for
from suitesmith.write import WriteRequest, write_suite
from suitesmith.write.summary import summarise

MONEY = """
from dataclasses import dataclass
from enum import Enum


class Currency(Enum):
    EUR = "€"
    GBP = "£"


@dataclass(frozen=True)
class Price:
    cents: int
    currency: Currency = Currency.EUR
"""
CART = '''
import asyncio
import random
import socket
import zipfile
import warnings

from shop.money import Price


class Cart:
    def __init__(self, limit: int = 2):
        self._limit = limit
        self._items = {}

    def add(self, name: str, price: Price) -> None:
        if len(self._items) >= self._limit:
            raise OverflowError("the cart is full")
        self._items[name] = price

    @property
    def total(self) -> int:
        return sum(price.cents for price in self._items.values())

    def __contains__(self, name: str) -> bool:
        return name in self._items

    @classmethod
    def roomy(cls):
        return cls(limit=3)


def label(price: Price) -> str:
    return f"{price.currency.value}{_units(price.cents)}"


def _units(cents):
    return cents // 100


def countdown(start: int):
    if start > 9:
        raise ValueError("too far")
    yield from range(start, 0, -1)


async def doubled(n: int) -> int:
    await asyncio.sleep(0)
    return n * 2


async def ticks(n: int):
    for tick in range(n % 4):
        yield tick + 1


def shout(text: str) -> None:
    warnings.warn("use print", DeprecationWarning, stacklevel=2)  # pragma: no mutate
    print(text.upper())


def discount(cents: int) -> int:
    """
    >>> full = 200
    >>> discount(full)
    180
    >>> discount(0)
    0
    """
    return cents - cents // 5


def lucky() -> bool:
    return random.random() < 0.5


def ping() -> bool:
    socket.create_connection(("127.0.0.1", PORT)).close()
    return True


def listed(archive: zipfile.ZipFile) -> int:
    return len(archive.namelist())


def broken():
    return undefined + 1
'''
EXISTING = """
from shop.cart import countdown

def test_three():
    assert list(countdown(3)) == [3, 2, 1]
"""


@pytest.fixture(scope="module")
def root(make_project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        files = {
            "pyproject.toml": """
                [tool.pytest.ini_options]
                pythonpath = ["src"]
                filterwarnings = ["error:use print"]

                [tool.ruff]
                line-length = 72
                lint.select = ["B", "E", "F", "I", "PT", "S"]
                """,
            "src/shop/__init__.py": "",
            "src/shop/money.py": MONEY,
            "src/shop/cart.py": CART.replace("PORT", str(listener.getsockname()[1])),
            "tests/test_old.py": EXISTING,
            "tests/failing.py": "def test_wrong():\n    assert False\n",
        }
        yield make_project(files)


@pytest.fixture(scope="module")
def task(root):
    file = root / "src/shop/cart.py"
    return lambda function=None: task_for(find_project(file), file, function=function)


@pytest.fixture(scope="module")
def written(runner, root, task):
    return write_suite(runner, task(), WriteRequest(destination=root / "tests/test_cart.py"))


def test_the_file_passes_pytest_and_the_projects_ruff(root, written):
    (root / "tests/test_cart.py").write_text(written.suite, encoding="utf-8")
    for tool in (
        ["pytest", "-q", "--disable-plugin-autoload"],
        ["ruff", "check", "--no-cache"],
        ["ruff", "format", "--check", "--no-cache"],
    ):
        command = [sys.executable, "-m", *tool, "tests/test_cart.py"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert "S101" in written.suite.partition("\n")[0]


def test_only_what_no_plain_case_can_show_survives(task, written):
    lines = task().source.splitlines()
    assert {lines[mutant.line - 1].strip() for mutant in written.survivors} <= {
        "await asyncio.sleep(0)",
        "return random.random() < 0.5",
        "return undefined + 1",
        "return len(archive.namelist())",
        *(line.strip() for line in lines if "create_connection" in line),
        "return True",
        # It takes three or four items, each with its own price, to show a limit: a case too odd.
        "def __init__(self, limit: int = 2):",
        "return cls(limit=3)",
    }


@pytest.mark.parametrize(
    "text",
    [
        "cart.add(",
        "assert cart.total ==",
        " in cart\n",
        "Cart.roomy()",
        'match=r"^the cart is full$"',
        "list(countdown(",
        "asyncio.run(doubled(",
        "asyncio.run(collect(ticks(",
        'pytest.warns(DeprecationWarning, match=r"^use print$")',
        "capsys.readouterr().out",
        "random.seed(",
    ],
)
def test_the_file_has(written, text):
    assert text in written.suite


def test_private_names_are_tested_through_public_ones(written):
    assert "_units" not in written.suite


def test_each_skip_has_its_reason(written):
    assert written.skipped == {
        "broken": "no way to build its arguments: it raised NameError for all that were tried",
        "listed": "no way to build its arguments: it raised AttributeError for all that were tried;"
        " it needs an example of `archive`",
        "ping": "needs the network",
    }


def test_a_contradicted_docstring_is_a_strict_expected_failure(task, written):
    [bug] = written.suspected
    assert (bug.call, bug.documented, bug.actual) == ("discount(full)", "180", "160")
    assert task().source.splitlines()[bug.line - 1].strip() == ">>> discount(full)"
    assert "strict=True" in written.suite
    assert "full = 200\n    assert discount(full) == 180" in written.suite
    assert "200, 160" not in written.suite


def test_the_summary_says_all_that_needs_a_look(task, written):
    summary = "\n".join(summarise(task(), written))
    assert "- return random.random() < 0.5" in summary
    assert "broken: no way to build" in summary
    assert "undefined" not in summary.partition("Survived:")[2]
    last = len(task().source.splitlines())
    assert f"cart.py: lines {last - 9}-{last - 8}, {last - 4}, {last}\n" in summary
    assert "discount(full) is documented as 180, but got 160" in summary
    assert f"mutation score {written.score:.0%}" in summary.splitlines()[0]


def test_existing_tests_get_only_what_they_miss(runner, task):
    added = write_suite(runner, task("countdown"), WriteRequest(tests=["tests/test_old.py"]))
    assert (added.score, added.coverage.branches) == (1, 1)
    assert 0 < added.killed_before < added.mutants
    assert added.cases == 2  # Either side of the limit.


def test_failing_existing_tests_are_named(runner, task):
    with pytest.raises(FailingTestsError, match="test_wrong"):
        write_suite(runner, task("countdown"), WriteRequest(tests=["tests/failing.py"]))


def test_a_decimal_meets_the_codes_threshold_and_a_raw_socket_is_never_opened(runner):
    source = (
        "import socket\nfrom decimal import Decimal\n"
        "def is_free(total: Decimal) -> bool:\n    return total >= 50\n"
        "def dial(port: int):\n    socket.socket().connect(('127.0.0.1', port))\n"
    )
    written = write_suite(runner, Task(id="t", source=source))
    assert "Decimal(50)" in written.suite
    assert written.skipped == {"dial": "needs the network"}


def test_a_package_that_pytest_itself_imports(runner, make_project):
    root = make_project({"README": ""})
    package = shutil.copytree(Path(iniconfig.__file__).parent, root / "iniconfig")
    (package / "sizes.py").write_text("def is_large(n: int) -> bool:\n    return n >= 100\n")
    written = write_suite(runner, task_for(find_project(package), package / "sizes.py"))
    assert (written.coverage.branches, written.score) == (1, 1)

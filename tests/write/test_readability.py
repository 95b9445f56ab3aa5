"""What a reviewer would object to in a written file."""

import ast
import re

import pytest

from suitesmith.records.task import Task
from suitesmith.runner.project import find_project, task_for
from suitesmith.write import write_suite

SOURCE = """
import enum
import time


class Chain:
    def __init__(self):
        self._end = end = []
        end += [None, end, end]
        self._nodes = {}
        self._limit = 8

    def add(self, key):
        if key not in self._nodes:
            end = self._end
            last = end[1]
            last[2] = end[1] = self._nodes[key] = [key, last, end]

    def __len__(self):
        return len(self._nodes)

    def __eq__(self, other):
        return isinstance(other, self.__class__) and len(self) == len(other)

    @property
    def limit(self):
        return self._limit

    @limit.setter
    def limit(self, limit: int):
        if limit != self._limit:
            self._limit = limit


class Size(enum.Enum):
    SMALL, LARGE = 1, 2

    def doubled(self):
        return self.value * 2


class Attempt:
    def __init__(self, number: int):
        self._started = time.monotonic()
        self.number = number


def is_last(attempt: Attempt) -> bool:
    return attempt.number >= 3


def nth(place: int) -> str:
    place -= 1
    if place == 0:
        return "first"
    return "later"
"""


CODECS = """
import base64
import contextlib
import re

_FIELD = re.compile(r"<(?P<name>[^>:]*)(?::(?P<default>[^>]*))?>")


class Seal:
    def __init__(self, secret: str):
        self._key = base64.b32decode(secret)

    def stamp(self, counter: int) -> str:
        return base64.b64encode(self._key * (counter % 5) + b"%d" % counter).decode()

    def verify(self, code: str, counter: int) -> bool:
        return bool({code} & {self.stamp(counter)})

    def __eq__(self, other):
        return self._key == other._key

    def __hash__(self):
        return hash(self._key)


def fields(template: str):
    return [found.group("name", "default") for found in _FIELD.finditer(template)]


def title(text: str, upper: bool = False, reverse: bool = False, width: int = 0) -> str:
    text = text.upper() if upper else text
    text = text[::-1] if reverse else text
    return text[:width] if width else text


@contextlib.contextmanager
def indented(printer):
    printer.depth += 1
    yield
    printer.depth -= 1


def merged(base, changes):
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    return {key: merged(base.get(key), value) for key, value in changes.items()}


def scheme_of(scheme: str) -> str:
    return scheme.lower()


def quoted(text: str, double: bool = True) -> str:
    text = text.replace("<", "&lt;")
    return text.replace('"', "&quot;") if double else text


class Meter:
    def total(self, rows):
        return sum(a + b + c + d + e + f for a, b, c, d, e, f in rows)


def total(rows):
    return Meter().total(rows)


def days_in(month):
    return 28 if month == 2 else 30 if month in (4, 6, 9, 11) else 31
"""


@pytest.fixture(scope="module")
def codecs(runner):
    return write_suite(runner, Task(id="codecs", source=CODECS)).suite


def test_a_verifier_is_given_what_its_own_object_makes(codecs):
    assert re.search(r"assert seal\.verify\(seal\.stamp\((\d+)\), \1\) is True", codecs)


def test_equal_objects_are_checked_for_equal_hashes(codecs):
    assert 'assert hash(seal) == hash(Seal("NBSWY3DP"))' in codecs


def test_a_patterns_groups_are_filled_with_words(codecs):
    assert re.search(r"<[a-z]{4,}(:[a-z]{4,})?>", codecs)


def test_each_option_has_a_test_that_is_named_for_it(codecs):
    for option in ("upper", "reverse", "width"):
        assert f"def test_title_with_{option}(" in codecs


def test_what_a_context_manager_changes_is_checked_within_its_block(codecs):
    assert re.search(r"with indented\(printer\):\n {8}assert printer", codecs)


def test_text_is_given_in_a_form_that_the_code_changes(codecs):
    assert '"HTTP' in codecs


def test_an_option_is_shown_where_it_makes_a_difference(codecs):
    test = next(part for part in codecs.split("\n\n\n") if "def test_quoted_without_double" in part)
    assert re.search(r"""\('[^']*"[^']*', """, test)


def test_an_argument_has_the_shape_that_a_new_objects_method_needs(codecs):
    test = next(part for part in codecs.split("\n\n\n") if "def test_total(" in part)
    assert re.search(r"\((\d+, ){5}\d+\)", test)


def test_a_month_is_a_whole_number_from_1_to_12(codecs):
    table = codecs[codecs.index('("month", "expected")') :]
    months = re.findall(r"pytest\.param\(([^,]+),", table)
    assert {"2", "4", "6"} <= set(months) <= set(map(str, range(1, 13)))


def test_only_the_projects_own_warnings_and_preconditions_are_pinned(runner, make_project):
    root = make_project(
        {
            "shop/__init__.py": """
                import warnings
                def __getattr__(name):
                    warnings.warn("moved", DeprecationWarning)
                    from . import prices
                    return getattr(prices, name)
                """,
            "shop/prices.py": """
                import dataclasses, locale, warnings
                @dataclasses.dataclass
                class Price:
                    cents: int
                def price(cents: int) -> Price:
                    assert cents >= 0
                    locale.format("%d", cents) if hasattr(locale, "format") else None
                    rest = cents % 7
                    assert rest != 3
                    return Price(cents)
                def old_price() -> int:
                    warnings.warn("use price", FutureWarning)
                    return 5
                """,
        }
    )
    file = root / "shop/prices.py"
    suite = write_suite(runner, task_for(find_project(file), file)).suite
    assert "Price(cents=" in suite
    assert re.findall(r"warns\((\w+)", suite) == ["FutureWarning"]
    assert re.findall(r"raises\(AssertionError\):\s+price\((.)", suite) == ["-"]


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (
            "def f(number, base):\n    text = ''\n    while number:\n"
            "        number, digit = divmod(number, base)\n"
            "        text = '0123456789abcdef'[digit] + text\n    return text\n",
            "'0123456789abcdef'[digit] + text",
            "text + '0123456789abcdef'[digit]",
        ),
        (
            "def f(prices):\n    hold, free = -prices[0], 0\n    for price in prices:\n"
            "        hold = max(hold, free - price)\n"
            "        free = max(free, hold + price - 2)\n    return free\n",
            "free - price)",
            "-price)",
        ),
        (
            "class Node:\n    def __init__(self, value, left=None, right=None):\n"
            "        self.value, self.left, self.right = value, left, right\n"
            "def f(root):\n    def walk(node):\n"
            "        return walk(node.left) + [node.value] + walk(node.right) if node else []\n"
            "    return walk(root)\n",
            "walk(node.left) +",
            "walk(node.left)[:1] +",
        ),
        (
            "class Node:\n    def __init__(self, value, left=None, right=None):\n"
            "        self.value, self.left, self.right = value, left, right\n"
            "def f(root):\n    rows, row = [], [root] if root else []\n    while row:\n"
            "        rows.append([node.value for node in row])\n"
            "        row = [c for node in row for c in (node.left, node.right) if c]\n"
            "    return rows\n",
            "(node.left, node.right)",
            "(node.right, node.left)",
        ),
    ],
)
def test_an_algorithm_gets_cases_that_catch_what_no_mutant_stands_for(runner, source, right, wrong):
    written = write_suite(runner, Task(id="f", source=source, function="f")).suite
    assert "mock" not in written.lower()
    assert runner.run_suite(Task(id="f", source=source.replace(right, wrong)), written).failed


@pytest.fixture(scope="module")
def suite(runner):
    return write_suite(runner, Task(id="chain", source=SOURCE)).suite


def test_a_key_is_hashable_whatever_it_is_stored_beside(suite):
    assert "chain.add(" in suite


def test_the_modules_own_classes_are_not_mocked(suite):
    assert "mock" not in suite.lower()


def test_a_stopwatch_that_changes_no_result_is_left_running(suite):
    assert "Attempt(3), True" in suite
    assert "monotonic" not in suite


def test_every_test_checks_something(suite):
    tests = [node for node in ast.parse(suite).body if isinstance(node, ast.FunctionDef)]
    assert [test.name for test in tests if "assert " not in ast.unparse(test)] == []
    assert not any("add(" in line and "is None" in line for line in suite.splitlines())


def test_no_id_speaks_of_an_argument_after_it_has_changed(suite):
    assert 'pytest.param(1, "first", id=' in suite
    assert "place == 0" not in suite


def test_the_methods_of_an_enum_are_tested(suite):
    assert ".doubled() == " in suite
    assert " is Size." not in suite

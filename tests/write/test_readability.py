"""What a reviewer would object to in a written file."""

import ast

import pytest

from suitesmith.records.task import Task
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


@pytest.fixture(scope="module")
def suite(runner):
    return write_suite(runner, Task(id="chain", source=SOURCE)).suite


def test_a_key_is_hashable_whatever_it_is_stored_beside(suite):
    assert "chain.add(" in suite


def test_the_modules_own_classes_are_not_stood_in_for(suite):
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

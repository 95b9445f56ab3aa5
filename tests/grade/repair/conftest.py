import textwrap

import pytest

from suitesmith.records.task import Task

SOURCE = """\
import dataclasses
import datetime
import enum
import random
import time
from decimal import Decimal

LIMIT = 10
_calls = []


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@dataclasses.dataclass
class Point:
    x: int
    y: float


class TooBig(ValueError):
    pass


def double(n):
    if n > LIMIT:
        raise TooBig(f"{n} is over (the) limit")
    return n * 2


def same(value):
    return value


def _tenth(n):
    return n * 0.1


def colour():
    return Colour.BLUE


def point():
    return Point(1, 0.1 + 0.2)


def price():
    return Decimal("1.50")


def upto(n):
    if n < 0:
        raise ValueError("negative")
    yield from range(n)


def push(items):
    items.append(1)
    return items


def count():
    _calls.append(1)
    return len(_calls)


def letters():
    return list({"a", "b"})


def today():
    return datetime.datetime.now().year


def day():
    return int(time.time() // 86400)


def coin():
    return random.random() < 0.5


def spin():
    while True:
        pass


async def later(n):
    return n + 1
"""


@pytest.fixture(scope="session")
def task():
    return Task(id="toolbox", source=SOURCE)


@pytest.fixture
def mend(runner, task):
    """Repair a reply, and check that a suite called valid does pass."""
    from suitesmith.grade.repair import repair

    def mend(reply, task=task):
        result = repair(runner, task, textwrap.dedent(reply))
        if result.grounded_valid:
            assert runner.run_suite(task, result.suite).reason is None
        return result

    return mend

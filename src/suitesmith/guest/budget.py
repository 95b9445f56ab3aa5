"""Limiting the iterations of `while` loops, so that an endless mutant is cheap to stop.

Unlike a clock, a count gives the same answer on a busy machine.
"""

import ast
import builtins
import itertools
import operator
import re
import sys
import warnings
from collections.abc import Callable, Iterator

_TICK = "__suitesmith_tick__"
"""The name of the built-in that `instrument` makes each loop call."""

# Each limit on a mutant is a fixed base plus a multiple of what the unmutated code used.
_BASE_ROUNDS, _ROUNDS_FACTOR = 100_000, 1000
_BASE_CPU_SECONDS, _BASE_WAIT_SECONDS, SECONDS_FACTOR = 3.0, 60.0, 10
LOW_SHARE = 0.1
"""The fraction of the usual time limits that a trial with `has_low_limits` gets."""


class Exhausted(BaseException):
    """Raised in a `while` loop once the iteration budget is spent."""


class _Spent:
    """An iterator that raises `Exhausted`. It is chained after the allowed iterations."""

    def __iter__(self) -> Iterator[bool]:
        return self

    def __next__(self) -> bool:
        if on_exhausted is not None and on_exhausted():
            return True
        raise Exhausted


on_exhausted: Callable[[], bool | None] | None = None
"""A callback for just before `Exhausted` is raised, since the code under test may catch that. If it
returns True, it has set a new limit, and the loop goes on."""
_limit = 0
_allowance = itertools.repeat(True, 0)


def rounds_allowed(unmutated: int | None, *, has_low_limits: bool = False) -> int | None:
    """Scale the `unmutated` iteration count to a mutant's limit. None (unknown) gives None.

    A time-out under low limits must be confirmed under the full ones.
    """
    if unmutated is None:
        return None
    if has_low_limits:
        return _BASE_ROUNDS // 10 + _ROUNDS_FACTOR // 100 * unmutated
    return _BASE_ROUNDS + _ROUNDS_FACTOR * unmutated


def seconds_allowed(unmutated: float, cap: float) -> float:
    """Compute a mutant's CPU time limit from the `unmutated` code's seconds."""
    return min(cap, _BASE_CPU_SECONDS + SECONDS_FACTOR * unmutated)


def wait_allowed(unmutated: float, cap: float) -> float:
    """Compute a mutant's wall-clock limit. It is generous, since sleeping should not be a kill."""
    return min(cap, _BASE_WAIT_SECONDS + SECONDS_FACTOR * unmutated)


def instrument(source: str) -> str:
    """Rewrite each `while x:` as `while tick() and (x):` to count it. Line numbers are kept."""
    if not re.search(r"(?m)(^|\r)[ \t\f]*while\b", source):
        return source
    with warnings.catch_warnings(action="ignore"):
        loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.While)]
    lines = source.encode().splitlines(keepends=True)
    for loop in sorted(loops, key=lambda loop: loop.lineno):
        test = loop.test
        last, end = (test.end_lineno or 0) - 1, test.end_col_offset
        lines[last] = lines[last][:end] + b")" + lines[last][end:]
        first, begin = test.lineno - 1, test.col_offset
        lines[first] = lines[first][:begin] + f" {_TICK}() and (".encode() + lines[first][begin:]
    return b"".join(lines).decode()


def install() -> None:
    """Define the tick built-in, so that instrumented code runs. No limit applies until `start`."""
    start(sys.maxsize)


def start(limit: int) -> None:
    """Allow `limit` more iterations, in all loops together."""
    global _limit, _allowance
    _limit, _allowance = limit, itertools.repeat(True, limit)
    # `__next__` runs in C, so it takes a third of a Python function's time, and is not traced.
    setattr(builtins, _TICK, itertools.chain(_allowance, _Spent()).__next__)


def spent() -> int:
    """The loop iterations since `start`."""
    return _limit - operator.length_hint(_allowance)

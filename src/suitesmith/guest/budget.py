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
"""The part of the fixed allowances of time that a trial with low limits gets."""


class Exhausted(BaseException):
    """Raised by every loop once the budget is spent."""


class _Spent:
    """An iterator that raises `Exhausted`. Ticks reach it once the allowance runs out."""

    def __iter__(self) -> Iterator[bool]:
        return self

    def __next__(self) -> bool:
        if on_exhausted is not None and on_exhausted():
            return True
        raise Exhausted


on_exhausted: Callable[[], bool | None] | None = None
"""Called before `Exhausted` is raised, since code under test may swallow that. If it returns True,
it has started a new allowance, and the loop goes on."""
_limit = 0
_allowance = itertools.repeat(True, 0)


def rounds_allowed(unmutated: int | None, *, has_low_limits: bool = False) -> int | None:
    """A mutant's limit on loop iterations. None if the baseline had too many to count.

    A time-out under low limits must be confirmed under the full ones.
    """
    if unmutated is None:
        return None
    if has_low_limits:
        return _BASE_ROUNDS // 10 + _ROUNDS_FACTOR // 100 * unmutated
    return _BASE_ROUNDS + _ROUNDS_FACTOR * unmutated


def seconds_allowed(unmutated: float, cap: float) -> float:
    """A mutant's limit on processor time."""
    return min(cap, _BASE_CPU_SECONDS + SECONDS_FACTOR * unmutated)


def wait_allowed(unmutated: float, cap: float) -> float:
    """A mutant's wall-clock limit. It is generous, as merely sleeping should not be a kill."""
    return min(cap, _BASE_WAIT_SECONDS + SECONDS_FACTOR * unmutated)


def instrument(source: str) -> str:
    """`source` with a counter call (a tick) in each `while` condition. Line numbers are kept."""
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
    """Let instrumented code run, without a limit until `start` sets one."""
    start(sys.maxsize)


def start(limit: int) -> None:
    """Allow `limit` more iterations, in all loops together."""
    global _limit, _allowance
    _limit, _allowance = limit, itertools.repeat(True, limit)
    # A tick that is written in C costs a third of one in Python, and no tracer sees it.
    setattr(builtins, _TICK, itertools.chain(_allowance, _Spent()).__next__)


def spent() -> int:
    """The loop iterations since `start`."""
    return _limit - operator.length_hint(_allowance)

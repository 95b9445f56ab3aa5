"""Finding which calls of a function kill which mutants, all in one process.

It is used only to rank calls, for training and drafting. Reported scores always come from pytest.
"""

import contextlib
import importlib.util
import itertools
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from . import budget
from .raising import is_on_purpose

_MAX_ROUNDS, _MAX_SECONDS = 5_000, 0.1
"""A call that needs more `while` iterations or CPU time on the unmutated code is skipped."""
_SLACK = 4
"""A mutant that needs more than this many times those limits counts as endless."""
_MAX_ITEMS = 200
"""The most items to read from a returned iterator, which may be endless."""


class _Outcome(NamedTuple):
    kind: str
    """`returned`, `raised` (an exception that the code raised on purpose), or `failed`."""
    value: Any = None


def kills(payload: dict[str, Any], emit: Callable[[Any], None]) -> None:
    """Emit "loaded", then whether each call is usable, then the calls that kill each mutant."""
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, _out_of_time)
    budget.install()
    source, spec = payload["source"], importlib.util.find_spec(payload["module"])
    assert spec is not None
    original, usable = _load(spec, source), []
    emit("loaded")
    for index, call in enumerate(payload["calls"]):
        code = compile(call, "<call>", "eval")
        first, second = (_outcome(code, original) for _ in range(2))
        emit(repeatable := first.kind != "failed" and _same(first, second))
        if repeatable:
            usable.append((index, code, first))
    for start, end, text in payload["changes"] if usable else ():
        try:
            with _limited(_SLACK):
                mutant = _load(spec, source[:start] + text + source[end:])
        except BaseException:  # The mutant breaks the import, so no call gets the credit.
            emit([])
        else:
            emit(
                [
                    i
                    for i, code, wanted in usable
                    if not _same(_outcome(code, mutant, _SLACK), wanted)
                ]
            )


def _load(spec: ModuleSpec, source: str) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(budget.instrument(source), str(module.__file__), "exec"), vars(module))
    return module


def _outcome(call: Any, module: ModuleType, slack: int = 1) -> _Outcome:
    try:
        with _limited(slack):
            value = eval(call, dict(vars(module)))
            if isinstance(value, Iterator):
                value = list(itertools.islice(value, _MAX_ITEMS))
        return _Outcome("returned", value)
    except BaseException as error:
        if isinstance(error, Exception) and is_on_purpose(
            error, lambda frame: frame.f_code.co_filename == module.__file__
        ):
            return _Outcome("raised", (type(error).__name__, str(error)))
        return _Outcome("failed")


def _same(first: _Outcome, second: _Outcome) -> bool:
    """Compare by `==`, then by `repr`, for NaN and for classes that each mutant redefines."""
    with contextlib.suppress(Exception):
        if first == second:
            return True
    with contextlib.suppress(Exception):
        return repr(first) == repr(second) and " at 0x" not in repr(first)
    return False


@contextlib.contextmanager
def _limited(slack: int) -> Iterator[None]:
    budget.start(_MAX_ROUNDS * slack)
    signal.setitimer(signal.ITIMER_VIRTUAL, _MAX_SECONDS * slack)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _out_of_time(*_: object) -> NoReturn:
    raise budget.Exhausted

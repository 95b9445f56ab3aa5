"""Runs in the sandbox for `coupling.py`: which calls tell each variant from the original?

Reads job.json, and writes result.json. A set of calls is an integer, with one bit for each.
"""

import json
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import budget

SECONDS = 0.02
MOST_TIMEOUTS = 3


class TimedOut(BaseException):
    pass


def time_out(*_):
    raise TimedOut


def plain(value):
    """What a test would compare: floats to nine digits, and objects by their attributes."""
    if isinstance(value, float):
        return float(f"{value:.9g}") if value == value else "nan"
    if isinstance(value, list | tuple | Iterator):
        return isinstance(value, tuple), [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return plain(vars(value)) if hasattr(value, "__dict__") else value


def outcome(code, names, rounds):
    """The result, or the class of the exception."""
    budget.start(rounds)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
            return plain(eval(code, names))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except BaseException as error:
        return type(error)


def load(source):
    names = {"print": lambda *_, **__: None}
    outcome(compile(budget.instrument(source), "", "exec"), names, 10_000)
    return names


def usable_calls(source, calls):
    """The calls that return quickly, each with its result and the loop iterations allowed."""
    names = load(source)
    for call in calls:
        code, began = compile(call, "", "eval"), time.process_time()
        result = outcome(code, names, 2000)
        rounds, is_quick = budget.spent(), time.process_time() - began < SECONDS / 20
        if is_quick and not isinstance(result, type) and result == outcome(code, names, 2000):
            yield code, result, 200 + 5 * rounds


def differing_calls(source, calls):
    """A variant that keeps running out of time is taken to do so on the remaining calls."""
    names, found, timeouts = load(source), 0, 0
    for bit, (code, expected, rounds) in enumerate(calls):
        actual = TimedOut if timeouts >= MOST_TIMEOUTS else outcome(code, names, rounds)
        timeouts += actual is TimedOut
        found |= (actual != expected) << bit
    return found


if __name__ == "__main__":
    signal.signal(signal.SIGVTALRM, time_out)
    sys.setrecursionlimit(200)
    job = json.loads(Path("job.json").read_bytes())
    calls = list(usable_calls(job["source"], job["calls"]))
    differing = [hex(differing_calls(variant, calls)) for variant in job["variants"]]
    Path("result.json").write_text(json.dumps({"calls": len(calls), "differing": differing}))

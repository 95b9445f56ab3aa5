"""A pytest plugin that runs a suite on another date, with other random numbers or machine details.

A plain rerun would miss such flakiness: it would see the same date, and half the time the same
result of a coin toss.
"""

import ctypes
import datetime
import gc
import os
import platform
import random
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from typing import Any

import pytest

from ..listings import order_listings

_DATE_STEP = datetime.timedelta(days=401)
"""It changes the year, the month and the day. Seven steps visit every day of the week."""
_TIME_STEP = datetime.timedelta(hours=5, minutes=17, seconds=23)


def plugin(payload: dict[str, Any], emit: Callable[[object], None]) -> object:
    """Build the plugin. `payload` has a random `seed`, and how many `steps` to move the clock.

    It may also set a time `zone`, fake another `machine`, and set `listing` to sort folders by
    name (1) or in reverse (2). The plugin emits "drew" when a test uses unseeded randomness.
    """
    now = datetime.datetime.now()
    if payload.get("machine"):
        _change_machine()
    if zone := payload.get("zone"):
        os.environ["TZ"] = zone
        time.tzset()
    if steps := payload["steps"]:
        # Set the local date itself, since an hour or a zone that carried over could skip a weekday.
        date, clock = (now + _DATE_STEP * steps).date(), (now + _TIME_STEP * steps).time()
        later = datetime.datetime.combine(date, clock)
        move_clock(datetime.timedelta(seconds=later.timestamp() - time.time()))
    if listing := payload.get("listing"):
        order_listings(lambda: listing == 2)
    return Seeding(payload["seed"], emit)


def _change_machine() -> None:
    """Fake another time zone, user, host name, operating system, temporary folder and CPU count."""
    os.environ.update(TZ="FAR-11:30", USER="someone-else", LOGNAME="someone-else", COLUMNS="131")
    time.tzset()
    os.environ["PYTEST_DEBUG_TEMPROOT"] = tempfile.mkdtemp(prefix="further-down-")
    cores = (os.cpu_count() or 1) + 5
    os.cpu_count = lambda: cores
    vars(os)["sched_getaffinity"] = lambda _: set(range(cores))
    socket.gethostname = platform.node = lambda: "elsewhere"
    system, root = platform.system(), os.getcwd()
    other = "Darwin" if system == "Linux" else "Linux"
    # Fake the OS name only for project code: a library might load the wrong OS's module.
    platform.system = lambda: (
        other if sys._getframe(1).f_code.co_filename.startswith(root) else system
    )


class Seeding:
    """Makes unseeded randomness follow `seed`, so that the same suite gets the same verdict."""

    def __init__(self, seed: int, emit: Callable[[object], None]) -> None:
        self._emit = emit
        source, reseed = random.Random(seed), random.Random.seed

        def entropy(size: int) -> bytes:
            emit("drew")
            return source.randbytes(size)

        def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
            # Ignore `tempfile`, which pytest itself uses and whose random names are harmless.
            if a is None and sys._getframe(2).f_globals.get("__name__") != "tempfile":
                a = entropy(8)
            reseed(self, a, version)

        random.seed(f"perturbed {seed}")
        random._urandom = entropy  # type: ignore[attr-defined]
        random.Random.seed = seed_from_entropy  # type: ignore[method-assign]
        self._state = random.getstate()
        self._is_seeded = False
        """Whether the current test has chosen a seed itself."""
        seed_globally = random.seed

        def choose_seed(a: Any = None, version: int = 2) -> None:
            self._is_seeded = a is not None
            seed_globally(a, version)

        random.seed = choose_seed
        # `random` reseeds itself after a fork, and isolated tests are forked, so restore it.
        saved: list[Any] = []
        os.register_at_fork(
            before=lambda: saved.append(random.getstate()),
            after_in_child=lambda: random.setstate(saved[-1]),
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        if self._is_seeded:
            random.setstate(self._state)
            self._is_seeded = False
        if random.getstate() != self._state:
            self._emit("drew")
        return (yield)


def move_clock(shift: datetime.timedelta) -> None:
    """Patch `time` and `datetime` so that the current time is `shift` later."""
    seconds, real_time, real_time_ns = int(shift.total_seconds()), time.time, time.time_ns
    time.time = lambda: real_time() + seconds
    time.time_ns = lambda: real_time_ns() + seconds * 10**9

    def from_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda when=None: convert(time.time() if when is None else when)

    for name in ("localtime", "gmtime", "ctime"):
        setattr(time, name, from_now(getattr(time, name)))
    strftime = time.strftime
    time.strftime = lambda form, when=None: strftime(form, when or time.localtime())

    # `datetime` reads the clock in C and refuses new attributes. A subclass in its place would
    # change reprs and `type(x) is` checks, so edit the class itself; this process is thrown away.
    methods = gc.get_referents(datetime.datetime.__dict__)[0]
    methods["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    methods["today"] = classmethod(lambda cls: cls.now())
    methods["utcnow"] = classmethod(lambda cls: cls.now(datetime.UTC).replace(tzinfo=None))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))
    gc.get_referents(datetime.date.__dict__)[0]["today"] = classmethod(
        lambda cls: cls.fromtimestamp(time.time())
    )
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.date))

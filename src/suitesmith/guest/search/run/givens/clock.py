"""The clock. A test freezes it with freezegun if installed, or else patches the project's calls."""

import datetime
import importlib.util
import time
from typing import Any

from ....plugins.perturb import move_clock
from ...generators.base import one_of
from ...generators.dates import constructor
from ...model.usage import Usage
from ..script import CaseScript
from ..state import SettingRequest
from .base import Callee, Given, GivenContext, callee_of
from .patches import Patches

CLOCK = "clock"
_CLOCKS = {False: (946_728_000.0, 0.0), True: (3_203_745_643.0, 0.3)}
"""`(start time, seconds per read)` of the fake clock: in 2000 and stopped for a normal run, in 2071
and fast-moving for a perturbed one. A result that is equal on both ignores the clock."""
_STOPWATCHES = ("monotonic", "perf_counter")
_COUNTERS = ("time", *_STOPWATCHES)
_STEP = "step"
_STOPPED_AT_HELPER = '''def stopped_at(moment):
    """The class of `moment`, but with a clock that always shows it."""
    real = type(moment)

    class SameInstances(type):
        def __instancecheck__(cls, instance):
            return isinstance(instance, real)

    class Stopped(real, metaclass=SameInstances):
        @classmethod
        def now(cls, tz=None):
            return moment.replace(tzinfo=tz) if tz else moment

        today = utcnow = now

    return Stopped
'''


class Clock(Given):
    prefix = CLOCK

    def __init__(self, context: GivenContext, patches: Patches) -> None:
        super().__init__(context)
        self._patches = patches
        self._has_freezegun = importlib.util.find_spec("freezegun") is not None
        self._now, self._seconds_per_read = _CLOCKS[False]
        self._moment: datetime.datetime | None = None
        self._step = self._readings = 0
        self._readers: dict[str, Callee] = {}
        originals = dict(vars(time))
        move_clock(datetime.timedelta(0))
        moved = {name: new for name, new in vars(time).items() if new is not originals[name]}
        for name in _COUNTERS:
            moved[name] = lambda: self._read()
            moved[f"{name}_ns"] = lambda: int(self._read() * 1e9)
        vars(time).update(originals)
        for name, function in moved.items():
            function.__name__ = name
            context.substitute(time, name, function)

    def perturb(self, perturbed: bool) -> None:
        self._now, self._seconds_per_read = _CLOCKS[perturbed]

    def _read(self) -> float:
        self._now += self._seconds_per_read
        if not self.context.guard.active:
            return self._now
        frame = next(self.context.frames(), None)
        if frame is None or frame.f_globals.get("__name__") == "logging":
            return self._now
        state = self.mark_used()
        callee = callee_of(frame) if self.context.project.has_frame(frame) else None
        name = getattr(callee.value, "__name__", "").removesuffix("_ns") if callee else ""
        can_stop = callee and (name in _COUNTERS or callee.path.endswith(("now", "today")))
        if not can_stop and not self._has_freezegun:
            self._patches.request_patch("stabilising")
            return self._now
        if callee and can_stop:
            self._readers[callee.target] = callee
        state.used.add(self.prefix)
        state.requests.append(SettingRequest(self.prefix, "stabilising"))
        # For library reads and stopwatches, let the perturbed run decide whether they matter.
        state.reads_clock |= self.context.project.has_frame(frame) and name not in _STOPWATCHES
        if self._moment is None:
            return self._now
        seconds = self._moment.replace(tzinfo=datetime.UTC).timestamp()
        if name not in _COUNTERS:  # `now()` must return the frozen time in any time zone.
            return self._moment.timestamp() if callee and callee.is_local_time else seconds
        self._readings += 1
        if self._readings > 1:
            state.used.add(self.setting(_STEP))
            state.requests.append(SettingRequest(self.setting(_STEP), "optional"))
        return seconds + self._step * (self._readings - 1)

    def usage(self, detail: str) -> Usage:
        if detail == _STEP:
            return one_of(1, 5, 60, 3600)
        usage = Usage().declare("instance")
        usage.makers.append(constructor("datetime", zoned=False))
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        if detail == _STEP:
            self._step = value
        else:
            self._moment = self.context.state.build(value)

    def tear_down(self) -> None:
        if (script := self.context.state.script) and self._moment:
            self._write(self._moment, script)
        self._moment, self._step, self._readings, self._readers = None, 0, 0, {}

    def _write(self, moment: datetime.datetime, script: CaseScript) -> None:
        if self._has_freezegun and not self._step:
            script.imports.add("from freezegun import freeze_time")
            script.decorators.append(f'freeze_time("{moment}")')
            return
        seconds = moment.replace(tzinfo=datetime.UTC).timestamp()
        for target, callee in self._readers.items():
            if not target.endswith(("now", "today")):
                scale = 10**9 if target.endswith("_ns") else 1.0
                start, step = int(seconds) * scale, self._step * scale
                clock = (
                    f"itertools.count({start:_}, {step}).__next__" if step else f"lambda: {start:_}"
                )
                script.set_attribute(target, clock)
                continue
            has_time = issubclass(callee.value.__self__, datetime.datetime)
            if shown := script.expected(moment if has_time else moment.date()):
                script.imports.update(shown.imports)
                script.helpers.add(_STOPPED_AT_HELPER)
                script.set_attribute(target.rpartition(".")[0], f"stopped_at({shown.text})")

"""Dates, times and spans of time."""

from typing import Any

from ..model.cases import Builder, Call, Operation, Parameter, expression, imported
from ..model.shapes import Shape
from .base import LibraryKind, one_of, parameter_like

_YEARS = (1850, 2150)
_ZONE_IMPORTS = ("from datetime import timezone", "from datetime import timedelta")
_ZONE_NAMES = imported(*_ZONE_IMPORTS)
_UTC = expression("timezone.utc", _ZONE_IMPORTS[0], external_names=_ZONE_NAMES)
_UTC_PLUS_2 = expression("timezone(timedelta(hours=2))", *_ZONE_IMPORTS, external_names=_ZONE_NAMES)


class Dates(LibraryKind):
    guessable = ("datetime.datetime", "datetime.date", "datetime.timedelta")
    classes = (*guessable, "datetime.time", "datetime.tzinfo", "datetime.timezone")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name in ("tzinfo", "timezone"):
            return [_UTC.operation, _UTC_PLUS_2.operation]
        return [constructor(name)]


def constructor(name: str, *, zoned: bool = True) -> Operation:
    day = [
        parameter_like("year", 2024, 2021, 1999),
        parameter_like("month", 1, 2, 6, 12),
        parameter_like("day", 1, 15, 28),
    ]
    time = [parameter_like("hour", 0, 9, 12, 23), parameter_like("minute", 0, 30, 59)]
    time.append(parameter_like("second", 1, 45, passing="keyword"))
    if zoned:
        time.append(Parameter("tzinfo", one_of(_UTC, _UTC, _UTC_PLUS_2), "keyword", False))
    spans: dict[str, Any] = {"days": (1, 30, 365), "seconds": (1, 59, 60, 3600)}
    spans["microseconds"] = (1, 1000)
    span = [parameter_like(unit, *sizes, passing="keyword") for unit, sizes in spans.items()]
    parameters = {"date": day, "datetime": day + time, "time": time, "timedelta": span}[name]
    statement = f"from datetime import {name}"
    return _DateConstructor(
        name, name + "({arguments})", parameters, (statement,), imported(statement)
    )


class _DateConstructor(Operation):
    def build(self, call: Call, builder: Builder) -> Any:
        if not _YEARS[0] <= call.arguments.get("year", 2000) <= _YEARS[1]:
            raise ValueError("nobody would test this year")
        return super().build(call, builder)

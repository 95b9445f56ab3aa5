"""Dates, times, timedeltas and time zones."""

import datetime
import re
from typing import Any

from .base import Form, ValueWriter


class DateForm(Form):
    classes = (datetime.date, datetime.time, datetime.timedelta, datetime.timezone)

    def write(self, value: Any, writer: ValueWriter) -> str:
        def renamed(match: re.Match[str]) -> str:
            return writer.name(getattr(datetime, match[1]))

        zone = getattr(value, "tzinfo", None)
        if zone and type(zone) is not datetime.timezone and value.utcoffset() is not None:
            # A library's tzinfo may not be importable, and a fixed offset compares equal to it.
            value = value.replace(tzinfo=datetime.timezone(value.utcoffset()))
        return re.sub(r"\bdatetime\.(\w+)", renamed, repr(value))

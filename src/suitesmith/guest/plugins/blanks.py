"""A pytest plugin for `check --fix`: it reports the value on the left of each `== ...`."""

import builtins
import sys
from collections.abc import Callable

import pytest

from ..values.forms.base import Unwritable
from ..values.writing import expect
from . import perturb

RECORD = "__suitesmith_blank__"
_MAX_REPORTS = 10_000
"""Caps the reports, since a loop could reach a blank endlessly."""


def plugin(payload: dict[str, object], emit: Callable[[object], None]) -> object:
    """Build the plugin. `payload` goes to `perturb`, to reveal values that vary between runs."""
    perturbing, case, reports = perturb.plugin(payload, lambda _: None), "", 0

    def record(blank: int, value: object) -> bool:
        nonlocal reports
        if (reports := reports + 1) <= _MAX_REPORTS:
            emit({"blank": blank, "case": case} | _written(value, sys._getframe(1).f_globals))
        return True

    class BlankHooks:
        def pytest_configure(self, config: pytest.Config) -> None:
            config.pluginmanager.register(perturbing)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            nonlocal case
            case = nodeid

    setattr(builtins, RECORD, record)
    return BlankHooks()


def _written(value: object, namespace: dict[str, object]) -> dict[str, object]:
    try:
        expectation = expect(value, namespace)
    except Unwritable as reason:
        return {"problem": f"the value is {reason}"}
    return {"value": expectation._asdict() | {"number": None}}

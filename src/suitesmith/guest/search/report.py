"""A chosen case as pieces of text, from which the host lays out a test."""

from typing import Any

from ..values import Expectation, Unwritable, exception_name, expect
from .cases import Case, imports_of, source
from .lab import MESSAGE, PRINTS, RAISES, RESULT, RUN, WARNS, Lab
from .standard import imported


def describe(case: Case, lab: Lab) -> dict[str, Any] | None:
    """None if something that the case shows can't be written down."""
    imports = imports_of(case)
    names = imported(*sorted(imports))  # Expected values must call things what the arguments do.

    def record(value: Any) -> Expectation | None:
        try:
            if isinstance(value, BaseException):
                return exception_name(value, names)
            return expect(value, names)
        except Unwritable:
            return None

    outcome = lab.observe(case, record)
    if outcome is None:
        return None
    steps: list[dict[str, Any]] = [
        {
            "name": call.operation.name,
            "template": call.operation.template,
            "arguments": [(name, bool(key), source(value)) for name, key, value in call.passed],
            "checks": [],
        }
        for call in case
    ]
    for (at, mark, view), found in outcome.items():
        step = steps[at]
        if mark in (RUN, MESSAGE):
            step["run" if mark == RUN else "message"] = found
        elif found is None:
            return None
        elif mark in (RAISES, WARNS, PRINTS):
            step[{RAISES: "raises", WARNS: "warns", PRINTS: "prints"}[mark]] = found.text
        else:
            argument = None if mark == RESULT else mark
            step["checks"].append(
                (argument, found.view.replace("{}", view), found.operator, found.text)
            )
        imports.update(getattr(found, "imports", ()))
    return {"steps": steps, "imports": sorted(imports)}

"""Figures for one task that do not come from grading a suite against our mutants."""

from msgspec import Struct


class Measures(Struct, frozen=True, omit_defaults=True):
    id: str
    values: dict[str, bool | float | None]
    """By name, such as `parses` or `branch_coverage`; None where the figure is undefined."""
    form: str = ""
    """The output with its names and literals normalised, to measure how alike outputs are."""

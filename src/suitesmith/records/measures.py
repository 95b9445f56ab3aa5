"""Per-task metrics other than a `Grade`, such as coverage or false alarms."""

from msgspec import Struct


class Measures(Struct, frozen=True, omit_defaults=True):
    id: str
    values: dict[str, bool | float | None]
    """Metrics by name, such as `parses` or `branch_coverage`; None where undefined."""
    form: str = ""
    """The model's output with names and literals normalised, for measuring diversity."""

"""How many rows a stage kept, and why it dropped the rest."""

from msgspec import Struct


class Dropped(Struct, frozen=True, omit_defaults=True):
    id: str
    reason: str
    """The filter's name."""
    detail: str = ""


class Funnel(Struct, frozen=True):
    """A stage's row counts. `read` equals `kept` plus the sum of `dropped`."""

    read: int
    kept: int
    dropped: dict[str, int]
    """The number of rows dropped, by reason."""
    counts: dict[str, int] = {}
    """Other tallies, such as rows by label or by split."""

"""Level `repair`: mend a reply, fill its expected values by execution, drop what still fails."""

from suitesmith.harness.repair.rounds import repair

__all__ = ["repair"]

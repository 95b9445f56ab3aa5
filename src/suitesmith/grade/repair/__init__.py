"""Level `repair`: mend a reply, fill its expected values by execution, drop what still fails."""

from suitesmith.grade.repair.rounds import repair

__all__ = ["repair"]

"""A case that has been chosen as a test, and what for."""

from dataclasses import dataclass

from ..run.executor import Execution

Goal = int
"""A feature, or the complement (`~`) of a mutant's number."""


@dataclass(eq=False)
class Choice:
    execution: Execution
    goals: set[Goal]
    """Every branch that it takes and mutant that it kills."""
    required_goals: set[Goal]
    """What it was chosen for, which shrinking preserves."""
    trait: str = ""
    """The kind of input that it was chosen as, if not for its goals."""

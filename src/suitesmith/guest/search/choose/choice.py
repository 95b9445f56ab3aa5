"""A case that has been chosen as a test, with the goals that it was chosen for."""

from dataclasses import dataclass

from ..run.executor import Execution

Goal = int
"""A coverage feature (0 or more; see `run.tracing`), or `~n` (negative) for killing mutant `n`."""


@dataclass(eq=False)
class Choice:
    execution: Execution
    goals: set[Goal]
    """Every branch that the case takes and every mutant that it kills."""
    required_goals: set[Goal]
    """The goals that no earlier choice achieves. Shrinking must keep these."""
    trait: str = ""
    """For a case that was chosen as an edge case, its label, such as "empty items"."""

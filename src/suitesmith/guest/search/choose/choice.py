"""A case that has been chosen as a test, with the goals that it was chosen for."""

from dataclasses import dataclass

from ..run.executor import Execution

Goal = int
"""Something for a test to achieve: a feature to cover, or `~n`, which is negative, to kill mutant
`n`."""


@dataclass(eq=False)
class Choice:
    execution: Execution
    goals: set[Goal]
    """Every branch that it takes and mutant that it kills."""
    required_goals: set[Goal]
    """The goals that no earlier choice achieves. Shrinking must keep these."""
    trait: str = ""
    """The edge case that it was chosen to show, such as "empty items", if it wasn't chosen for
    goals."""

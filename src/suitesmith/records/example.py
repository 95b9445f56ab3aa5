"""The row type that passes through curation and into training."""

from typing import Literal

from suitesmith.records.task import Task

Split = Literal["train", "validation", "test"]


class Example(Task, frozen=True, kw_only=True):
    """A task with its tests: a function, a file in a project, or a Java prompt."""

    tests: str
    """A pytest module; for Java, the text that completes `source`."""
    untested: bool = False
    """Whether the function came with no test file, as opposed to an empty one."""
    reasoning: str = ""
    split: Split = "train"
    """Curation filters only the rows of the `train` split."""
    weight: float = 1.0
    """The multiplier for this row's training loss."""
    mutation_score: float | None = None
    """None until the tests have been executed."""
    test_count: int | None = None
    tokens: int | None = None

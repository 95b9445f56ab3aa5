"""What a search left of a module, as a model is shown it."""

from msgspec import Struct

from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task


class Gap(Struct, frozen=True):
    task: Task
    mutants: tuple[Mutant, ...]
    names: tuple[str, ...]
    """The functions and methods that hold the mutants."""
    code: str
    """The module, or as much of it as matters."""
    context: dict[str, str] = {}
    """Other code of the project, under headings."""

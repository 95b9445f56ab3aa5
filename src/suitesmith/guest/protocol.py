"""What the host and the search say to each other. Both import it, and it travels as JSON."""

from dataclasses import dataclass, field

SUBJECT = "__subject__"
"""In a report's code, the name of the object under test, until the host has chosen one."""


@dataclass(frozen=True, kw_only=True)
class Options:
    seed: int = 0
    suites: list[str] = field(default_factory=list)
    """Python text whose calls are places to start from."""
    effort: int = 40_000
    """The most work for one function, in executions of a small one. Most need a fraction of it."""
    budget: float | None = None
    """Seconds of wall clock, in place of `effort`."""
    max_cases: int | None = None
    """For each function. A case is then one call."""
    kills_only: bool = False
    """Leave out cases that only add coverage."""
    check_docstrings: bool = False
    """Report the examples that the code contradicts, and pin no value that one contradicts."""
    for_people: bool = False
    """Someone will read and keep the file, so decline the cases that nobody would write."""
    workers: int = 1
    private: list[str] = field(default_factory=list)
    """The project's files that git ignores."""


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A request to search some of a module's functions, classes and methods, side by side."""

    options: Options
    module: str
    source: str
    function: str | None
    mutants: list[tuple[int, int, str]]
    """The start, the end and the replacement of each."""
    granted: list[str]
    """The variables that the sandbox lets through."""
    start: int = 0
    """The number of the first function to search."""
    achieved: list[int] = field(default_factory=list)
    """The goals that earlier batches have met."""
    seconds_left: float | None = None
    """Of the budget."""

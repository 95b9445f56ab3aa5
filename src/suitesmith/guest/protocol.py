"""The host's request to the search, sent as JSON. Both host and guest import this module."""

from dataclasses import dataclass, field

SUBJECT = "__subject__"
"""The placeholder for the object under test in a report's code. The host picks the real name."""


@dataclass(frozen=True, kw_only=True)
class Options:
    seed: int = 0
    suites: list[str] = field(default_factory=list)
    """The source of existing tests. The search starts from the calls in them."""
    effort: int = 40_000
    """The most work to spend on one function, in units of one execution of a small function."""
    budget: float | None = None
    """A limit in wall-clock seconds for the whole module. If set, it replaces `effort`."""
    max_cases: int | None = None
    """The most cases for each function. If set, a case is one call, with no set-up steps."""
    kills_only: bool = False
    """Leave out cases that only add coverage."""
    check_docstrings: bool = False
    """Report the docstring examples that the code fails, and write no test for their calls."""
    for_people: bool = False
    """Whether someone will read and keep the file. If so, skip cases that nobody would write."""
    workers: int = 1
    private: list[str] = field(default_factory=list)
    """The project's files that git ignores."""


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A request to search some of a module's functions, classes and methods, in parallel."""

    options: Options
    module: str
    source: str
    function: str | None
    """If set, search only the function, class or method of this name."""
    mutants: list[tuple[int, int, str]]
    """Each mutant's start offset, end offset and replacement text."""
    granted: list[str]
    """The names of the environment variables that the sandbox lets through."""
    start: int = 0
    """The index of the first function, class or method to search."""
    achieved: list[int] = field(default_factory=list)
    """The goals that earlier batches met: coverage features, and `~n` if mutant `n` was killed."""
    seconds_left: float | None = None
    """What is left of `options.budget`."""

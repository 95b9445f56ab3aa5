"""The search's results, as the guest sends them. Every value in them is source text."""

from msgspec import Struct

from suitesmith.runner.pytest_settings import PytestSettings


class Step(Struct, frozen=True):
    """One call in a test, with the assertions on it."""

    name: str
    template: str
    """Such as `f({arguments})`, `{self}.size` or `{self}[{0}] = {1}`."""
    arguments: tuple[tuple[str, bool, str], ...]
    """For each argument: its name, whether it is passed by keyword, and its value."""
    checks: tuple[tuple[str | None, str, str, str], ...]
    """`(target, view, operator, expected)` for each assertion: `(None, "len({})", "==", "3")`.

    The target is the name of an argument that the call mutated, or None for the result.
    """
    output: tuple[tuple[str, str, str, str], ...] = ()
    """Assertions on what the call printed: like `checks`, but each starts with "out" or "err"."""
    run: str = "{}"
    """How to run the call: a template such as `asyncio.run({})`, or else "with" or "failing with".

    Those two enter the result as a context manager, and "failing with" raises inside the block.
    """
    options: tuple[str, ...] = ()
    """The names of the optional arguments that the call passes by keyword."""
    constructs: bool = False
    rebinds: bool = False
    """Whether later steps act on this call's result."""
    raises: str | None = None
    message: str | None = None
    details: tuple[str, ...] = ()
    """Assertions on the exception's attributes. They refer to it as `caught.value`."""
    warns: str | None = None


class FoundCase(Struct, frozen=True):
    """One test case: a call, or a constructor and then calls on its object."""

    labels: tuple[str, ...]
    """Phrases that tell this case from the function's other cases, the best first."""
    steps: tuple[Step, ...]
    imports: tuple[str, ...]
    helpers: tuple[str, ...] = ()
    """Fixtures, functions and classes that the file must define."""
    decorators: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    """Assertions on side effects, such as files and variables. They follow the steps."""
    tags: tuple[str, ...] = ()
    """Phrases about the set-up, such as `with HOME set`, for the test's name."""
    goals: frozenset[int] = frozenset()
    """Ids of the branches that the case covers (0 and up) and the mutants it kills (negative)."""
    essential: bool = True
    """Whether to keep the case even if other functions' tests achieve all its goals."""


class Contradiction(Struct, frozen=True):
    """A docstring example that the code contradicts: a suspected bug."""

    line: int
    setup: tuple[str, ...]
    call: str
    documented: str
    actual: str
    check: str
    imports: tuple[str, ...]


Check = FoundCase | Contradiction
"""Anything that becomes one pytest case: a test function, or one row of a parametrized one."""


class Report(Struct, frozen=True):
    """The search's results for one function, class or method."""

    name: str
    cases: tuple[FoundCase, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    skipped: str | None = None
    """Why the function, or part of it, has no test."""
    fault: str | None = None
    """The traceback of a bug in the search itself."""
    line: int = 0
    settings: PytestSettings = PytestSettings()
    """The project's pytest settings, which say how tests must be named."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return *self.cases, *self.contradictions

"""The search's results, as the guest sends them. Every value in them is source text."""

from msgspec import Struct

from suitesmith.runner.pytest_settings import PytestSettings


class Step(Struct, frozen=True):
    """One call in a test, with what it did."""

    name: str
    template: str
    """Such as `f({arguments})`, `{self}.size` or `{self}[{0}] = {1}`."""
    arguments: tuple[tuple[str, bool, str], ...]
    """For each argument: its name, whether it is passed by keyword, and its value."""
    checks: tuple[tuple[str | None, str, str, str], ...]
    """For each assertion: what it checks, a view such as `list({})`, `==` or `is`, and the value.

    What it checks is the name of an argument that the call changed, or None for the result.
    """
    output: tuple[tuple[str, str, str, str], ...] = ()
    """Assertions on what the call printed: like `checks`, but each starts with "out" or "err"."""
    run: str = "{}"
    """How to run the call: a template such as `asyncio.run({})`, or else "with" or "failing with".

    Those two enter the result as a context manager, and "failing with" raises inside the block.
    """
    options: tuple[str, ...] = ()
    """The names of the optional arguments that it passes by keyword."""
    constructs: bool = False
    rebinds: bool = False
    """Whether later steps act on its result."""
    raises: str | None = None
    message: str | None = None
    details: tuple[str, ...] = ()
    """Assertions on the exception's attributes. They refer to it as `caught.value`."""
    warns: str | None = None


class FoundCase(Struct, frozen=True):
    """One test case: a call, or a constructor and then calls on its object."""

    labels: tuple[str, ...]
    """Descriptions that tell it from the function's other cases, the best first."""
    steps: tuple[Step, ...]
    imports: tuple[str, ...]
    helpers: tuple[str, ...] = ()
    """Fixtures, functions and classes that the file must define."""
    decorators: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    """Assertions on side effects, such as files and variables. They follow the steps."""
    tags: tuple[str, ...] = ()
    """Descriptions of its set-up, such as `with HOME set`, for use in the test's name."""
    goals: frozenset[int] = frozenset()
    """Ids of the branches that it takes (0 and up) and the mutants that it kills (negative)."""
    essential: bool = True
    """Whether it is wanted even if other functions' tests achieve all its goals."""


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
    """Why some or all of it has no test."""
    fault: str | None = None
    """The traceback of a fault in the search itself."""
    line: int = 0
    settings: PytestSettings = PytestSettings()
    """The pytest settings that apply to its test file, which say how tests must be named."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return *self.cases, *self.contradictions

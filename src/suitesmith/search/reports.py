"""What the search reports. Every value in it is source text."""

from msgspec import Struct

from suitesmith.runner.pytest_settings import PytestSettings


class Step(Struct, frozen=True):
    """One call in a test, with what it did."""

    name: str
    template: str
    """Such as `f({arguments})`, `{self}.size` or `{self}[{0}] = {1}`."""
    arguments: tuple[tuple[str, bool, str], ...]
    """Name, whether it is passed as a keyword, and value."""
    checks: tuple[tuple[str | None, str, str, str], ...]
    """The argument that changed (None for the result), a view of it, `==` or `is`, and value."""
    output: tuple[tuple[str, str, str, str], ...] = ()
    """The same, of "out" or "err"."""
    run: str = "{}"
    """What it takes to run the call: `asyncio.run({})`, say, or "with" or "failing with"."""
    options: tuple[str, ...] = ()
    """The names of the optional arguments that it passes by keyword."""
    constructs: bool = False
    rebinds: bool = False
    """Whether later steps act on its result."""
    raises: str | None = None
    message: str | None = None
    details: tuple[str, ...] = ()
    """Statements about the attributes of the exception, which they call `caught.value`."""
    warns: str | None = None


class Found(Struct, frozen=True):
    """One test case: a call, or a constructor and then calls on its object."""

    labels: tuple[str, ...]
    """Ways to tell it from its neighbours, the best first."""
    steps: tuple[Step, ...]
    imports: tuple[str, ...]
    helpers: tuple[str, ...] = ()
    """Fixtures, functions and classes that the file must define."""
    decorators: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    """Statements about the surroundings, which follow the steps."""
    tags: tuple[str, ...] = ()
    """What is special in its surroundings."""
    goals: frozenset[int] = frozenset()
    """The search's numbers for the branches that it takes and the mutants that it kills."""
    essential: bool = True
    """Whether it is wanted even if other functions' tests achieve all its goals."""


class Contradiction(Struct, frozen=True):
    """A docstring's example that the code does not bear out: a suspected bug."""

    line: int
    setup: tuple[str, ...]
    call: str
    documented: str
    actual: str
    check: str
    imports: tuple[str, ...]


Check = Found | Contradiction
"""What becomes one case that pytest collects."""


class Report(Struct, frozen=True):
    """What the search made of one function, class or method."""

    name: str
    cases: tuple[Found, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    skipped: str | None = None
    """Why some or all of it has no test."""
    fault: str | None = None
    """The traceback of a fault in the search itself."""
    line: int = 0
    settings: PytestSettings = PytestSettings()
    """Those of its test file, which say what a test may be called."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return *self.cases, *self.contradictions

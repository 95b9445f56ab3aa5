"""The errors that reach users as one message and an exit status, never as a traceback."""

from importlib.util import find_spec


class SuitesmithError(Exception):
    """Base class. Subclasses take only a message, so that they can be pickled between processes."""

    exit_status = 2


class InputError(SuitesmithError):
    """A file, argument or setting is wrong. The message names it."""


class SetupError(SuitesmithError):
    """The machine lacks something: an extra, an interpreter, a sandbox."""


class HarnessError(SuitesmithError):
    """The harness itself failed. Never counted for or against a suite."""


class FailingTestsError(SuitesmithError):
    """The user's tests fail on the unmutated code."""

    exit_status = 1


class Reject(Exception):
    """Raised by a filter to drop one row without stopping the work. The message says why."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise `SetupError`, with the command that installs `extra`, if a module is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise SetupError(
            f"{missing[0]} is not installed. In a clone of suitesmith, run: "
            f'pip install ".[{extra}]"'
        )

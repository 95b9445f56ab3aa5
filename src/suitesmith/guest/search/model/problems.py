"""Reasons why an execution can't become a test.

A problem is a message for the user, as a `str`. The subclasses here mark its cause.
"""


class BadInput(str):
    """The search passed unsuitable arguments, so an example call from the user would help."""


class Fault(str):
    """The traceback of a bug in the search itself."""


class UnusableCase(BaseException):
    """Raised to stop an execution that did something which a generated test must not do."""

    def __init__(self, problem: str = "") -> None:
        self.problem = problem


def cannot_build(what: str) -> BadInput:
    return BadInput(f"no way to build its {what}")

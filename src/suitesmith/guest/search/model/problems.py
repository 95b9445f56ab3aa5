"""Reasons why an execution can't become a test.

A problem is a message for the user. A subclass of `str` says who is to blame for it.
"""


class BadInput(str):
    """The search gave the code unsuitable arguments, so a real example of them would help."""


class Fault(str):
    """The traceback of a bug in the search itself."""


class UnusableCase(BaseException):
    """Stops an execution that did something which a generated test must not."""

    def __init__(self, problem: str = "") -> None:
        self.problem = problem


def cannot_build(what: str) -> BadInput:
    return BadInput(f"no way to build its {what}")

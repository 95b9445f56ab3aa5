"""Why an execution can't be a test. Each is a message for the user, and its class is its kind."""


class BadInput(str):
    """The search gave the code something unfit. A real example of its arguments would help."""


class Fault(str):
    """The traceback of a fault in the search itself."""


class UnusableCase(BaseException):
    """Stops an execution that did something which a generated test must not."""

    def __init__(self, problem: str = "") -> None:
        self.problem = problem


def cannot_build(what: str) -> BadInput:
    return BadInput(f"no way to build its {what}")

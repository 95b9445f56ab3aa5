"""`Expectation`: an expected value as source code, with its imports and how to compare it."""

from typing import NamedTuple

MAX_LENGTH = 2000
"""The most characters in an expected value. Nobody reviews a longer one."""
NAN = 'pytest.approx(float("nan"), nan_ok=True)'


class Expectation(NamedTuple):
    text: str
    """The expected value as source code: the right side of `==`, or a cell in a table."""
    imports: tuple[str, ...] = ()
    """The import statements that `text` needs, such as `from decimal import Decimal`."""
    view: str = "{}"
    """A template that converts the result before comparing, such as `list({})` for a generator."""
    operator: str = "=="
    """The comparison operator: `is` for None, booleans, enum members and classes; else `==`."""

    def check(self, subject: str) -> tuple[str, tuple[str, ...]]:
        """Return the condition to assert about the expression `subject`, and its imports."""
        subject = self.view.format(subject)
        if self.text == NAN:
            return f"math.isnan({subject})", ("import math",)
        return f"{subject} {self.operator} {self.text}", self.imports

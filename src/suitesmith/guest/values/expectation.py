"""What a test expects of a result, as text."""

from typing import NamedTuple

MAX_LENGTH = 2000
"""The most characters in an expected value. Nobody reviews a longer one."""
NAN = 'pytest.approx(float("nan"), nan_ok=True)'


class Expectation(NamedTuple):
    text: str
    """The expected value as source code: the right side of `==`, or a cell in a table."""
    imports: tuple[str, ...] = ()
    """Whole statements, such as `from decimal import Decimal`."""
    view: str = "{}"
    """What to do to the result before comparing it, such as `list({})` for a generator."""
    operator: str = "=="
    """`is` for None, booleans, enum members and classes, though `==` would pass for them too."""

    def check(self, subject: str) -> tuple[str, tuple[str, ...]]:
        """The condition to assert about `subject`, a call or a name, and all its imports."""
        subject = self.view.format(subject)
        if self.text == NAN:
            return f"math.isnan({subject})", ("import math",)
        return f"{subject} {self.operator} {self.text}", self.imports

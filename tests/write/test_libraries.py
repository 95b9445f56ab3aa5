"""`write` on code that takes the values of well-known libraries."""

import pytest

from suitesmith.records.task import Task
from suitesmith.write import WriteRequest, write_suite

EXAMPLES = {
    "pandas": (
        """
import pandas as pd
def by_city(sales: pd.DataFrame):
    return sales.groupby("city")["amount"].sum()
""",
        'pd.DataFrame({"city": [',
    ),
    "numpy": ("import numpy as np\ndef half(v: np.ndarray):\n    return v / 2\n", "np.array(["),
    "typer": (
        """
import typer
app = typer.Typer()
@app.command()
def greet(name: str, times: int = 1):
    print(name * times)
""",
        "CliRunner().invoke(app, [",
    ),
    "argparse": (
        """
import argparse
def main(argv=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--loud", action="store_true")
    return "HI" if parser.parse_args(argv).loud else "hi"
""",
        '(["--loud"], "HI"',
    ),
    "pydantic": (
        """
import pydantic
class User(pydantic.BaseModel):
    email: str
def domain(user: User):
    return user.email.partition("@")[2]
""",
        'User(email="ada@example.com")',
    ),
    "sqlalchemy": (
        """
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
class _Base(DeclarativeBase): ...
class Bill(_Base):
    __tablename__ = "bill"
    cents: Mapped[int] = mapped_column(primary_key=True)
    def is_large(self):
        return self.cents >= 1000
""",
        "bill.is_large()",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("library", EXAMPLES)
def test_the_librarys_values_are_made(runner, library):
    pytest.importorskip(library)
    source, text = EXAMPLES[library]
    written = write_suite(runner, Task(id=library, source=source), WriteRequest(budget=2))
    assert (written.skipped, written.faults, written.coverage.lines) == ({}, {}, 1)
    assert text in "".join(line.strip() for line in written.suite.splitlines())
    assert "_sa_" not in written.suite
    assert "sys.argv" not in written.suite

"""What a stage writes must not depend on which process made a row."""

import pickle

import msgspec
import pytest

from suitesmith.records.example import Example
from suitesmith.records.funnel import Dropped
from suitesmith.records.grade import Change
from suitesmith.records.measures import Measures
from suitesmith.records.task import Project, Task


@pytest.mark.parametrize(
    "row",
    [
        Task(id="a", source="", project=Project(root="/a")),
        Example(id="a", source="", tests=""),
        Change("value"),
        Dropped("a", "length"),
        Measures("a", {}),
    ],
)
def test_a_row_from_a_worker_has_the_same_bytes(row):
    """msgspec's `omit_defaults` goes by identity, which most values lose on the way."""
    assert msgspec.json.encode(pickle.loads(pickle.dumps(row))) == msgspec.json.encode(row)

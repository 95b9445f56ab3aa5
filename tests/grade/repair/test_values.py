import collections
import dataclasses
import datetime
import decimal
import fractions
import http
import itertools
import json
import pathlib
import re
import sys
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.guest.values.comparing import same, snapshot
from suitesmith.guest.values.forms.base import Unwritable
from suitesmith.guest.values.writing import exception_name, expect, literal


def holds(expectation, value):
    condition, imports = expectation.check("value")
    scope = {"value": value}
    exec("\n".join(imports), scope)
    return eval(condition, scope)


class Metres(float):
    def __repr__(self):
        return f"{float(self)} m"


class Aloof(float):
    __hash__ = None

    def __eq__(self, other):
        return False


@pytest.mark.parametrize(
    ("value", "condition"),
    [
        (None, "x is None"),
        (True, "x is True"),
        (2.5, "x == 2.5"),
        (0.1 + 0.2, "x == pytest.approx(0.3, rel=1e-9)"),
        (float("-inf"), 'x == float("-inf")'),
        (float("nan"), "math.isnan(x)"),
        ({"b", "a", 10, 2}, 'x == {2, 10, "a", "b"}'),
        ("it's\n", 'x == "it\'s\\n"'),
        (b"\xff", 'x == b"\\xff"'),
        (decimal.Decimal("1.50"), 'x == Decimal("1.50")'),
        (fractions.Fraction(1, 3), "x == Fraction(1, 3)"),
        (datetime.date(2020, 1, 2), "x == date(2020, 1, 2)"),
        (
            datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
            "x == datetime(2020, 1, 2, 0, 0, tzinfo=timezone.utc)",
        ),
        (http.HTTPStatus.OK, "x is HTTPStatus.OK"),
        (collections.Counter("aab"), 'x == {"a": 2, "b": 1}'),
        (pathlib.Path("a/b"), 'x == Path("a/b")'),
        ({"a": 1}.keys(), 'list(x) == ["a"]'),
        (re.match("a+", "aab"), 'x.group() == "aa"'),
        (Metres(2), "x == 2.0"),
        (int, "x is int"),
    ],
)
def test_values_read_as_a_person_would_write_them(value, condition):
    assert expect(value).check("x")[0] == condition
    assert holds(expect(value), value)


def test_generators_are_listed_and_endless_ones_are_cut():
    assert expect(iter([1, 2])).check("x")[0] == "list(x) == [1, 2]"
    assert holds(expect(itertools.count()), itertools.count())


def test_a_dataclass_is_rebuilt_with_tolerances_inside(monkeypatch):
    module = types.ModuleType("shapes")
    module.Point = dataclasses.make_dataclass("Point", ["x"])
    module.Point.__module__ = "shapes"
    monkeypatch.setitem(sys.modules, "shapes", module)
    assert expect(module.Point(0.1)).check("p") == (
        "p == Point(x=pytest.approx(0.1, rel=1e-9))",
        ("from shapes import Point", "import pytest"),
    )


@pytest.mark.parametrize("value", [0.1, 1e-20, 1_700_000_000.1])
def test_the_tolerance_tells_near_values_apart(value):
    assert not holds(expect(value), value * (1 + 1e-8))
    assert not holds(expect(value), value + 1)


def test_names_in_the_test_module_are_reused_and_never_rebound():
    day = datetime.datetime(2020, 1, 2)
    assert expect(day, {"datetime": datetime})[:2] == ("datetime.datetime(2020, 1, 2, 0, 0)", ())
    assert expect(decimal.Decimal(1), {"Decimal": 3})[:2] == (
        'decimal.Decimal("1")',
        ("import decimal",),
    )


def test_an_exception_is_named_by_its_closest_public_class():
    class Local(KeyError):
        pass

    assert exception_name(Local()).text == "KeyError"
    error = json.JSONDecodeError("", "", 0)
    assert exception_name(error).imports == ("from json import JSONDecodeError",)


def cycle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (object(), "no equality"),
        (repr(object()), "address"),
        (Aloof(1), "equals no copy"),
        (list(range(10**5)), "too long"),
        ([10**5000], "too long"),
        (cycle(), "nested"),
    ],
    ids=range(6),
)
def test_what_cannot_be_written_has_a_reason(value, reason):
    with pytest.raises(Unwritable, match=reason):
        expect(value)


atoms = st.none() | st.integers() | st.text(max_size=5) | st.binary(max_size=5) | st.dates()
nested = st.recursive(
    atoms | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(atoms, inner, max_size=3)
        | st.frozensets(atoms, max_size=3)
    ),
    max_leaves=8,
)


@given(nested)
def test_what_is_written_equals_the_value(value):
    assert holds(expect(value), value)
    assert holds(literal(value), value)


class Label(str):
    def __str__(self):
        return "a label"


alike = st.recursive(
    st.sampled_from([0, 1, 1.0, 0.3, 0.1 + 0.2, 0.3001, "a", Label("a"), Label("b"), b"a", None])
    | st.sampled_from([Metres(1), bytearray(b"a"), fractions.Fraction(1), datetime.date.min]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.tuples(inner) | st.fixed_dictionaries({0: inner})
    ),
    max_leaves=2,
)


@given(alike, alike)
def test_snapshots_differ_just_where_the_written_test_fails(value, other):
    first, second = (snapshot(each, lambda kind: kind is Label) for each in (value, other))
    assert same(first, second) == holds(expect(value), other)


class Proxy:
    """As Django's and Werkzeug's lazy objects are."""

    def __init__(self, held):
        self.held = held

    __class__ = property(lambda self: type(self.held))

    def __eq__(self, other):
        return self.held == other

    def __iter__(self):
        return iter(self.held)


@pytest.mark.parametrize("held", ["a", b"a", 2, 0.5])
def test_a_proxy_of_text_or_a_number_is_compared_by_its_own_equality(held):
    copied = snapshot(Proxy(held), lambda kind: False)
    assert (same(copied, held), same(copied, held * 2)) == (True, False)


def test_a_proxy_of_a_list_is_written_as_one():
    assert expect(Proxy([1, 2])).text == "[1, 2]"

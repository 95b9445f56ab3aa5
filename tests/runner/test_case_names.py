import pytest

from suitesmith.guest.case_names import as_named_in, unneeded_collectors


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a[9] a[2] b", "a[1] a[2] b"),
        ("a[2] a[1] b", "a[2] a[1] b"),
        ("a[8] a[9]", "a[1] a[2]"),
        ("a[7] a[8] a[9]", "a[7] a[8] a[9]"),
        ("a[1] c[9] b", "a[1] c[9] b"),
    ],
)
def test_only_ids_that_replace_others_are_matched(names, expected):
    assert as_named_in(["a[1]", "a[2]", "b"], names.split()) == expected.split()


def test_a_collector_is_unneeded_only_if_all_its_cases_are():
    cases = ["a.py::T::f[x::y]", "a.py::T::f[2]", "a.py::T::g", "a.py::U::f", "b.py::f"]
    unneeded = {"a.py::T::g", "a.py::U", "a.py::U::f", "b.py", "b.py::f"}
    assert unneeded_collectors(cases, cases[:1]) == unneeded

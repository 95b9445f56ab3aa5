"""From the search's reports to named tests. Nothing here is executed."""

from suitesmith.search.layout import checks_for_cases, lay_out
from suitesmith.search.reports import FoundCase, Report, Step


def found(argument, result, *labels, setup=()):
    step = Step("f", "f({arguments})", (("n", False, argument),), ((None, "{}", "==", result),))
    return FoundCase(labels, (step,), ("from m import f",), setup=setup)


def test_a_failure_is_traced_to_its_own_row_whatever_the_order():
    rows = [found("1", "2", "n > 0"), found("5", "6", "n > 0"), found("0", "1", r"'\\n' in s[0]")]
    [test] = tests = lay_out([Report("f", tuple(rows))])
    assert checks_for_cases(tests, [f"{test.name}[n = 5]"]) == {rows[1]}
    assert checks_for_cases(tests, [rf"{test.name}['\\\\n' in s[0]]"]) == {rows[2]}
    assert checks_for_cases(tests, [f"{test.name}[renamed by a plugin]"]) == set(rows)
    assert checks_for_cases(tests, ["ruff::format"]) == set()


def test_names_say_what_and_when_before_they_take_a_number():
    cases = (
        found("7", "70", "typical input"),
        found("0", "None", "n <= 0", setup=("prepare()",)),
        found("3", "None", "n <= 0", setup=("prepare(3)",)),
    )
    tests = lay_out([Report("f", cases)])
    assert [test.name for test in tests] == [
        "test_f",
        "test_f_returns_none_when_n_at_most_0",
        "test_f_returns_none",
    ]

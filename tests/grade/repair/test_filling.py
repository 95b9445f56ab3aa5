import textwrap

import pytest

from suitesmith.records.grade import Change
from suitesmith.records.task import Task

LINES = {
    "assert double(2) == 2 + 3": "assert double(2) == 4",
    "assert 5 == double(2)  # sic": "assert 4 == double(2)  # sic",
    'assert double(2) == 5, "é"': 'assert double(2) == 4, "é"',
    'assert same("é") == "e"': 'assert same("é") == "é"',
    "assert same(None) == 0": "assert same(None) is None",
    "assert same(3) is None": "assert same(3) == 3",
    "assert same(True) is False": "assert same(True) is True",
    "assert same([])": "assert same([]) == []",
    "assert not same(1)": "assert same(1) == 1",
    "assert len(same([1])) == 2": "assert len(same([1])) == 1",
    "assert double(2) > 9": "assert double(2) == 4",
    'assert "x" in same("abc")': 'assert same("abc") == "abc"',
    "assert isinstance(same(1), str)": "assert same(1) == 1",
    'assert same(1)["key"] == 2': "assert same(1) == 1",
    "assert double(2) == undefined": "assert double(2) == 4",
    "assert _tenth(3) == 0.3": "assert _tenth(3) == pytest.approx(0.3, rel=1e-9)",
    "assert _tenth(5) == pytest.approx(1, abs=0.01)": "pytest.approx(0.5, abs=0.01)",
    "assert abs(_tenth(5) - 1) < 1e-9": "assert abs(_tenth(5) - 0.5) < 1e-9",
    'assert same(float("nan")) == 0': 'assert math.isnan(same(float("nan")))',
    'assert same({"b", 1, "a"}) == set()': '== {1, "a", "b"}',
    "assert colour() == 1": "assert colour() is Colour.BLUE",
    "assert point() == (1, 2)": "assert point() == Point(x=1, y=pytest.approx(0.3, rel=1e-9))",
    "assert price() == 2": 'assert price() == Decimal("1.50")',
    "assert upto(2) == [1, 2]": "assert list(upto(2)) == [0, 1]",
    "assert upto(-1) == []": 'match=r"^negative$"):\n        list(upto(-1))',
    "assert double(1) == 2 and double(2) == 5": "== 2\n    assert double(2) == 4",
    "assert double(11) == 22": 'raises(TooBig, match=r"^11 is over \\(the\\) limit$"):',
    "a, b = double(5)": "assert double(5) == 10",
    "x = double(1); assert x == 3": "assert x == 2",
    "with pytest.raises(ValueError): double(3)": "assert double(3) == 6",
    "with pytest.raises(KeyError): double(12)": "with pytest.raises(TooBig):",
    "with pytest.raises(Invented): double(13)": "with pytest.raises(TooBig):",
    'with pytest.raises(TooBig, match="no"): double(14)': 'match=r"^14 is over',
    "pytest.raises(ValueError, double, 4)": "assert double(4) == 8",
}


def test_every_shape_of_expectation_is_filled(mend):
    result = mend("".join(f"def test_{n}():\n    {line}\n\n\n" for n, line in enumerate(LINES)))
    assert result.grounded_valid
    assert [change for change in result.changes if change.kind == "dropped"] == []
    tests = result.suite.split("\n\n\ndef ")[1:]
    for test, expected in zip(tests, LINES.values(), strict=True):
        assert expected in test


def test_names_comments_and_layout_stay_and_both_values_are_recorded(mend):
    reply = textwrap.dedent('''\
        from solution import double

        # Doubling.
        def test_small():
            """Twice two."""
            expected = 5  # my guess
            result = double( 2 )

            assert result==expected
            assert double(1) == 2
        ''')
    result = mend(reply)
    assert result.suite == reply.replace("= 5", "= 4")
    assert result.changes == (Change("filled", "test_small", "5", "4"),)
    assert (result.sites, result.sites_right) == (2, 1)


def test_a_right_suite_is_untouched_and_costs_few_runs(runner, mend, monkeypatch):
    from suitesmith.records.task import Task

    runs, run_suite = [], runner.run_suite
    monkeypatch.setattr(runner, "run_suite", lambda *a, **k: runs.append(1) or run_suite(*a, **k))
    reply = "from solution import f\ndef test_f(): assert f(1) == 2\n"
    result = mend(reply, Task(id="f", source="def f(n):\n    return n + 1\n", function="f"))
    assert (result.suite, result.changes) == (reply, ())
    assert len(runs) == 4 + 1  # The last is the fixture's.


def test_a_right_partial_check_is_worth_as_much_as_a_wrong_one(mend):
    right, wrong = (
        mend(f"def test_a():\n    text = same('abc')\n    assert '{part}' in text\n").suite
        for part in "az"
    )
    assert wrong.endswith('assert text == "abc"\n')
    assert right.endswith("assert 'a' in text\n" + '    assert text == "abc"\n')


def test_an_order_that_the_model_ignored_is_not_pinned(mend):
    reply = "from solution import same\ndef test_a():\n    assert sorted(same([2, 1])) == [1, 2]\n"
    assert mend(reply).suite == reply


def test_a_variable_that_is_also_an_input_keeps_its_value(mend):
    suite = mend("def test_a():\n    n = 2\n    assert double(n) == n").suite
    assert "n = 2\n    assert double(n) == 4" in suite


def test_a_value_is_recorded_at_its_assertion(mend):
    suite = mend("""
        def test_a():
            items = push([])
            assert items == []
            push(items)
            assert items == []
        """).suite
    assert "assert items == [1]\n    push(items)\n    assert items == [1, 1]" in suite


def test_each_row_gets_its_own_value(mend):
    result = mend("""
        CASES = [{"n": 1, "want": 0}, {"n": 2, "want": 4}]

        @pytest.mark.parametrize("n, expected", [
            (1, 3),  # one
            pytest.param(2, 5, id="two"),
            (11, 22),
            (3,),
        ])
        def test_table(n, expected):
            assert double(n) == expected

        def test_loop():
            for case in CASES:
                assert double(case["n"]) == case["want"]

        @pytest.mark.parametrize("n", [3, 12, 13], ids=["a", "b", "c"])
        def test_raises(n):
            with pytest.raises(TooBig):
                double(n)

        def test_one_value_for_all():
            for n in (0, 5):
                assert double(n) == 0
        """)
    for text in (
        '(1, 2),  # one\n    pytest.param(2, 4, id="two"),\n])',
        "[(11, 22)])\ndef test_table_2(n, expected):\n    with pytest.raises(TooBig",
        '{"n": 1, "want": 2}',
        '[12, 13], ids=["b", "c"]',
        '[3], ids=["a"])\ndef test_raises_2(n):\n    assert double(n) == 6',
        "for n in [5]:\n        assert double(n) == 10",
    ):
        assert text in result.suite
    assert result.tests == 8


def test_unittest_assertions_are_filled(mend):
    suite = mend("""
        class Doubling(unittest.TestCase):
            def test_all(self):
                self.assertEqual(double(2), 5)
                self.assertAlmostEqual(_tenth(5), 1.0, places=3)
                self.assertTrue(same(0))
                self.assertIsNone(double(1))
                with self.assertRaises(KeyError) as caught:
                    double(11)
                self.assertIn("limit", str(caught.exception))
                self.assertRaises(ValueError, double, 3)
        """).suite
    for text in (
        "self.assertEqual(double(2), 4)",
        "self.assertAlmostEqual(_tenth(5), 0.5, places=3)",
        "assert same(0) == 0",
        "assert double(1) == 2",
        "self.assertRaises(TooBig) as caught",
        'self.assertIn("limit"',
        "assert double(3) == 6",
    ):
        assert text in suite


def test_only_what_depends_on_a_failed_call_is_lost(mend):
    suite = mend("""
        def test_a():
            result = double(1)
            assert result == 2
            result = double(11)
            assert result == 22
            assert double() == 0
            assert double(3) == 6
        """).suite
    assert suite.endswith('limit$"):\n        double(11)\n    assert double(3) == 6\n')


def test_async_tests_need_no_plugin(mend):
    result = mend("@pytest.mark.asyncio\nasync def test_a():\n    assert await later(1) == 3\n")
    assert result.grounded_valid
    assert "== 2" in result.suite
    assert "asyncio.run(scenario())" in result.suite


@pytest.mark.parametrize(
    "line",
    [
        "assert letters() == []",
        "assert today() == 0",
        "assert day() == 0",
        "assert coin() == 2",
        "assert repr(same(object())) == ''",
        "assert id(same(object())) == 0",
    ],
)
def test_nothing_unstable_is_pinned(mend, line):
    result = mend(f"def test_a():\n    {line}\n    assert double(1) == 3\n")
    assert result.suite.endswith("def test_a():\n    assert double(1) == 2\n")


def test_a_test_that_leans_on_another_goes_and_the_other_stays(mend):
    result = mend("def test_a():\n    assert count() == 0\ndef test_b():\n    assert count() == 0")
    assert result.suite.endswith("def test_a():\n    assert count() == 1\n")


def test_a_hang_or_an_exit_costs_only_its_own_statement(mend):
    result = mend("""
        def test_a():
            assert spin() == 1
            os._exit(3)
            assert double(1) == 3
        """)
    assert result.suite.endswith("def test_a():\n    assert double(1) == 2\n")


def test_a_module_in_a_project(mend, tmp_path):
    from suitesmith.runner.project import find_project, task_for

    package = tmp_path / "src" / "shop"
    package.mkdir(parents=True)
    (tmp_path / "pyproject.toml").write_text(
        "[tool.pytest.ini_options]\naddopts = '--strict-markers'"
    )
    (package / "__init__.py").write_text("")
    (package / "errors.py").write_text("class Empty(Exception):\n    pass\n")
    (package / "cart.py").write_text(
        textwrap.dedent("""
        from .errors import Empty

        class Cart:
            def __init__(self):
                self.items = []

            def pop(self):
                if not self.items:
                    raise Empty
                return self.items.pop()
        """)
    )
    result = mend(
        """
        from cart import Cart

        @pytest.fixture
        def cart():
            return Cart()

        @pytest.mark.parametrize("item, expected", [(1, 2)])
        def test_pop(cart, item, expected):
            cart.items.append(item)
            assert cart.pop() == expected
            assert cart.items == [1]
            assert cart.pop() is None
        """,
        task_for(find_project(package), package / "cart.py"),
    )
    for text in ("from shop.cart import Cart", "[(1, 1)]", "items == []", "raises(Empty)"):
        assert text in result.suite


def test_where_every_row_needs_another_assertion_the_first_kind_stays(mend):
    result = mend("""
        @pytest.mark.parametrize("n", [1, 2, 50])
        def test_a(n):
            with pytest.raises(KeyError):
                double(n)
        """)
    assert (result.grounded_valid, result.tests) == (True, 3)
    assert "dropped" not in [change.kind for change in result.changes]


def test_a_change_names_its_test(mend):
    result = mend("def test_a():\n    assert double(2) < 0\n")
    assert [change.test for change in result.changes if change.kind == "filled"] == ["test_a"]
    result = mend("assert double(2) == 4\n")
    assert "wrapped" in [change.kind for change in result.changes]


def test_an_import_of_a_library_stays_even_where_the_module_has_that_name(mend):
    result = mend(
        "from itertools import count\ndef test_a():\n    assert double(next(count(2))) == 4"
    )
    assert result.grounded_valid
    assert "from itertools import count" in result.suite


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("for n, want in [(1, 0), (2, 4)]:\n  assert double(n) == want", "[(1, 2), (2, 4)]"),
        ("for row in [(1, 0), (2, 4)]:\n  assert double(row[0]) == row[1]", "[(1, 2), (2, 4)]"),
        ("want = 0\nassert double(1) == want, want", "want = 2"),
        ("want = 0\nassert double(1) == want\nassert double(0) == want", "double(1) == 2"),
        ("with pytest.raises(KeyError):\n  n = 1\n  double(n)", "n = 1\n    assert double(n) == 2"),
        ("assert double(11) + 1 == 0", "double(11) + 1"),
        ("assert (double(1) or 1) > 5", "assert (double(1) or 1) == 2"),
    ],
)
def test_the_fill_goes_where_the_value_is_stated(mend, reply, expected):
    result = mend("def test_a():\n" + textwrap.indent(reply, "    "))
    assert (result.grounded_valid, expected in result.suite) == (True, True)


def test_a_generator_is_read_so_that_it_raises(mend):
    result = mend("def test_a():\n    with pytest.raises(ValueError):\n        upto(-1)")
    assert result.suite.endswith("(ValueError):\n        list(upto(-1))\n")
    assert Change("filled", "test_a", "upto(-1)", "list(upto(-1))") in result.changes


def test_columns_may_be_named_by_a_tuple_and_rows_by_a_constant(mend):
    table = "ROWS = [(1, 0), 7]\n@pytest.mark.parametrize(('n', 'want'), ROWS)\n"
    result = mend(f"{table}def test_a(n, want):\n    assert double(n) == want")
    assert "ROWS = [(1, 2)]" in result.suite
    assert Change("dropped", "test_a", "7", "has the wrong number of values") in result.changes


def test_each_drop_is_recorded_with_its_reason(mend):
    result = mend("""
        def test_dated():
            assert today() == 0
        def test_idle():
            assert 1 + 1 == 2
        def test_fine():
            assert double(1) == 2
            broken = (1 2)
        """)
    assert result.tests == 1
    assert {(c.kind, c.test, c.after) for c in result.changes} >= {
        ("unparsed", "", ""),
        ("dropped", "test_dated", "depends on test order, hash order, the clock or chance"),
        ("dropped", "test_idle", "checks nothing"),
    }


ACCIDENTS = """
def share(total, people):
    \"""Raises ZeroDivisionError for nobody.\"""
    if total == -1:
        raise ValueError("in debt")
    return len(total) // people
"""


@pytest.mark.parametrize(
    ("line", "pinned"),
    [
        ("assert share(3, 1) == ...", None),
        ("with pytest.raises(ValueError): share(None, 1)", None),
        ("assert share(-1, 1) == ...", "ValueError"),
        ("assert share([], 0) == ...", "ZeroDivisionError"),
        ("with pytest.raises(TypeError): share(3, 1)", "TypeError"),  # The reply's own claim.
    ],
)
def test_only_an_exception_that_is_raised_on_purpose_is_filled_in(mend, line, pinned):
    task = Task(id="share", source=ACCIDENTS, function="share")
    result = mend(f"def test_it():\n    {line}\n", task)
    assert result.grounded_valid == bool(pinned)
    assert f"raises({pinned}" in result.suite or "by accident: TypeError" in str(result.changes)

import pytest

from suitesmith.analysis.stats.asserts import count_asserts, count_failures
from suitesmith.grade.grading import ground
from suitesmith.records.grade import Failure, Grounded
from suitesmith.records.task import Task


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("assert f(1) == [-1, {'a': None}]", "== literal"),
        ("assert f(1) == 2 * 3", "== computed"),
        ("assert 6 == f(1)", "== computed"),
        ("assert f(1) == {[1]: 2}", "== computed"),
        ("assert f(1) == pytest.approx(0.3)", "approx"),
        ("assert f(1) is not None", "is"),
        ("assert 1 not in f(1)", "in"),
        ("assert 0 < f(1) <= 3", "ordering or !="),
        ("assert not f(1)", "truthiness"),
        ("with pytest.raises(ValueError): f(1)", "raises"),
        ("self.assertEqual(f(1), 2)", "assert method"),
    ],
)
def test_kinds(line, kind):
    assert count_asserts(f"def test_a():\n    {line}\n") == {kind: 1}


@pytest.mark.parametrize("suite", ["", "def test(:", "\0", "(" * 500, "# assert x"])
def test_text_without_code_has_no_asserts(suite):
    assert not count_asserts(suite)


SUITE = """
def test_literal():
    assert f(1) == 2
def test_mixed():
    assert f(1)
    assert f(2) is None
    assert f(3) == 4
def test_twice():
    assert f(1) == g(1)
def test_twice():
    assert f(1) > 1
class TestGroup:
    def test_literal(self, x):
        assert x in f(1)
"""


@pytest.mark.parametrize(
    ("test", "message", "cause"),
    [
        ("test_mixed", "Failed: DID NOT RAISE <class 'KeyError'>", "expected exception not raised"),
        ("test_mixed", "TypeError: f() takes 2 arguments", "unexpected exception"),
        ("test_mixed", "decimal.InvalidOperation", "unexpected exception"),
        ("test_mixed", "AssertionError", "unfilled assert: is"),
        ("test_twice", "assert 1 > 1", "unfilled assert: ordering or !="),
        ("TestGroup::test_literal[a::b]", "AssertionError: ", "unfilled assert: in"),
        ("test_literal", "AssertionError: assert 3 == 2", "only literals: not deterministic?"),
        ("test_unknown", "Failed: no", "unclassified"),
    ],
)
def test_a_failure_takes_the_first_cause_that_fits(test, message, cause):
    grounded = Grounded(
        id="f",
        level="study",
        valid=False,
        grounded_valid=False,
        reason="false_failure",
        suite=SUITE,
        failures=(Failure(test, message),),
    )

    assert count_failures(grounded) == {cause: 1}


def test_the_causes_fit_the_messages_of_the_real_harness(runner):
    task = Task(id="half", source="def half(x):\n    return x / 2\n")
    reply = (
        "import pytest\nfrom solution import half\n"
        "def test_filled():\n    assert half(4) == 3\n"
        "def test_computed():\n    assert half(4) == 4 - 1\n"
        "def test_text():\n    assert half('a') == 1\n"
        "def test_raises():\n    with pytest.raises(ValueError):\n        half(-1)\n"
    )

    assert count_failures(ground(runner, task, reply, "study")) == {
        "unfilled assert: == computed": 1,
        "unexpected exception": 1,
        "expected exception not raised": 1,
    }

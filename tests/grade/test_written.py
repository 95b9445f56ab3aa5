import pytest

from suitesmith.errors import InputError
from suitesmith.grade.alarms import Alarms, alarms, count_alarms
from suitesmith.grade.assessment import assess, file_measures, measure_coverage
from suitesmith.grade.grading import grade, ground
from suitesmith.grade.request import check_request
from suitesmith.mutants import mutate
from suitesmith.records.task import Task

SOURCE = "def fee(x):\n    if x > 5:\n        return x + 2\n    return 0\n"
TASK = Task(id="fee", source=SOURCE, function="fee")
START = "```python\nfrom solution import fee\n"
RIGHT = "def test_high():\n    assert fee(6) == 8\n"
WRONG = "def test_low():\n    assert fee(1) == 3\n"
EIGHT = "".join(RIGHT.replace("high", f"high_{n}") for n in range(8))


@pytest.mark.parametrize(
    ("reply", "valid", "pass_rate"),
    [
        (f"{START}{RIGHT}```", True, 1),
        (f"{START}{RIGHT}", True, 1),
        (f"Here it is!\nfrom solution import fee\n{RIGHT}That's all.", True, 1),
        (f"{START}{EIGHT}{WRONG}```", False, 8 / 9),
        (f"{START}{RIGHT}def test_b():\n    assert fee(1) == 0\n    x = (1 2)\n```", False, 1 / 2),
        (f"{START}{RIGHT}def test_b():\n    found = fee(1)", False, 1),
        (f"```python\n{RIGHT}```", False, 0),
        ("No!", False, 0),
    ],
    ids=["whole", "unclosed", "prose", "ninth", "syntax", "cut off", "no import", "no code"],
)
def test_valid_means_that_the_whole_reply_passes(runner, reply, valid, pass_rate):
    found = ground(runner, TASK, reply, "written")
    assert (found.valid, found.pass_rate, found.grounded_valid) == (valid, pass_rate, pass_rate > 0)
    assert "fee(1) ==" not in found.suite


def test_only_level_study_trims_before_it_judges(runner):
    reply = f"{START}{EIGHT}{WRONG}```"
    assert ground(runner, TASK, reply, "study").valid
    assert not ground(runner, TASK, reply, "repair").valid


def test_a_wrong_value_costs_kills_and_coverage_only_as_written(runner):
    written, study, repair = (
        grade(runner, TASK, f"{START}{RIGHT}{WRONG}```", level, "study", coverage=True)
        for level in ("written", "study", "repair")
    )
    assert 0 < written.killed < study.killed == repair.killed
    assert (written.pass_rate, written.line_coverage, written.branch_coverage) == (0.5, 0.75, 0.5)
    for filled in study, repair:
        assert (filled.pass_rate, filled.line_coverage, filled.branch_coverage) == (1, 1, 1)


def test_only_the_failing_row_of_a_table_is_discarded(runner):
    table = "import pytest\n@pytest.mark.parametrize('x, y', [(6, 8), (1, 3)])\n"
    reply = f"{START}{table}def test_a(x, y):\n    assert fee(x) == y\n```"
    assert "[(6, 8)]" in ground(runner, TASK, reply, "written").suite


@pytest.mark.parametrize("function", ["fee", None])
def test_a_form_feed_shifts_no_line(runner, function):
    task = Task(id="t", source=f"import os\n\f\n\f{SOURCE}", function=function)
    found = measure_coverage(runner, task, f"from solution import fee\n{RIGHT}")
    assert (found.missed_lines, found.branches) == ((6,), 0.5)


@pytest.mark.parametrize("function", ["Till.fee", "fee"])
def test_coverage_is_of_the_method_in_focus(runner, function):
    source = (
        "class Till:\n    def fee(self):\n        return 1\n    def tax(self):\n        return 2\n"
    )
    suite = "from solution import Till\ndef test_fee(): assert Till().fee() == 1"
    assert (
        measure_coverage(runner, Task(id="t", source=source, function=function), suite).lines == 1
    )


def test_alarms_are_true_where_the_correct_code_agrees_with_the_model(runner):
    buggy = Task(id="fee", source=SOURCE.replace("x + 2", "x // (x - 7)"), function="fee")
    reply = """
@pytest.mark.parametrize("x, y", [(0, 0), (1, 3), (6, 8), (9, 99)])
def test_table(x, y):
    assert fee(x) == y
def test_raising():
    assert fee(7) == 9
def test_mistake():
    assert fee(1, 2) == 0
"""
    assert count_alarms(runner, buggy, reply, SOURCE) == Alarms(values=5, true=2, false=2)
    assert count_alarms(runner, buggy, "No!", SOURCE) == Alarms()
    both = Task(id="fee", source=SOURCE, buggy_source=buggy.source)
    assert alarms(runner, both, RIGHT).values == {
        "true_alarms_per_suite": 1,
        "false_alarms_per_suite": 0,
        "bug_flagged": True,
        "false_alarm": False,
    }


@pytest.mark.parametrize(
    ("function", "level", "catalogue", "message"),
    [
        ("fee", "Search", "study", "level must be one of written, .* not 'Search'"),
        ("fee", "study", "cosmic_ray", "mutants must be one of .* not 'cosmic_ray'"),
        ("x", "study", "study", "does not define `x`"),
    ],
)
def test_a_bad_request_is_refused(function, level, catalogue, message):
    with pytest.raises(InputError, match=message):
        check_request(Task(id="t", source=SOURCE, function=function), level, catalogue)


@pytest.mark.parametrize("function", ["Box", "put", "Box.put", "made", None])
def test_methods_and_assigned_functions_can_be_named(function):
    source = "class Box:\n    def put(self): ...\nmade = lambda: 1\n"
    assert check_request(Task(id="t", source=source, function=function), "study", "study") is None


@pytest.mark.parametrize(
    ("reply", "valid"), [(RIGHT, True), (RIGHT + WRONG, False), (f"{RIGHT}x = (1 2)\n", False)]
)
def test_repair_says_whether_the_reply_passed_as_written(runner, reply, valid):
    assert ground(runner, TASK, f"{START}{reply}```", "repair").valid is valid


def test_what_is_discarded_is_recorded(runner):
    found = ground(runner, TASK, f"{START}{RIGHT}{WRONG}def test_b():\n    x = (", "written")
    changes = [(change.kind, change.test) for change in found.changes]
    assert changes == [("unparsed", ""), ("dropped", "test_low")]
    assert (found.level, found.tests, found.truncated) == ("written", 1, True)
    reasons = [ground(runner, TASK, text, "written").reason for text in ("No!", START + WRONG)]
    assert reasons == ["unparsed", "false_failure"]


def test_level_search_adds_to_the_reply(runner):
    repaired, searched = (
        grade(runner, TASK, START + RIGHT, level, "study") for level in ("repair", "search")
    )
    assert repaired.score < searched.score == 1
    assert (searched.level, searched.grounded_valid) == ("search", True)


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (RIGHT + WRONG, (0.5, True, False, 0.75, 0.5)),
        (RIGHT + WRONG.replace("3", "0"), (1, True, True, 1, 1)),
        (WRONG, (0, False, False, 0, 0)),
    ],
)
def test_a_file_is_measured_on_its_passing_tests(runner, tests, expected):
    mutants, reply = mutate(SOURCE, "study"), f"{START}{tests}```"
    *found, score = file_measures(runner, TASK, reply, mutants).values.values()
    assert tuple(found) == expected
    assert score == pytest.approx(grade(runner, TASK, reply, "written", "study").score)


@pytest.mark.parametrize(
    ("tests", "error"),
    [
        ("x = 1", "pytest found no tests"),
        ("import pytest\ndef test_a(): pytest.skip()", "every test was skipped"),
        ("import absent", "No module named 'absent'"),
    ],
)
def test_an_assessment_says_why_no_test_ran(runner, tests, error):
    assert error in assess(runner, TASK, tests, []).error


@pytest.mark.parametrize("level", ["written", "repair"])
@pytest.mark.parametrize(
    "reply",
    [
        "from solution import test_odd\ndef test_three():\n    assert test_odd(3) == 1",
        "from solution import *\ndef test_three():\n    assert test_odd(3) == 1",
        "import solution\ndef test_odd():\n    assert solution.test_odd(3) == 1",
    ],
)
def test_a_function_may_be_named_like_a_test(runner, level, reply):
    task = Task(id="odd", source="def test_odd(n):\n    return n % 2\n", function="test_odd")
    found = grade(runner, task, reply, level, "default")
    assert (found.valid, found.tests, found.score) == (True, 1, 1)


def test_repair_mends_no_break_spaces_in_indentation_only(runner):
    reply = (
        START + RIGHT.replace("    ", "\xa0" * 4) + '\xa0 \xa0 assert """\n\xa0""" != "\\n "\n```'
    )
    found = ground(runner, TASK, reply, "repair")
    assert (found.valid, found.grounded_valid, found.suite.count("\xa0")) == (False, True, 1)


@pytest.mark.parametrize("level", ["written", "repair"])
def test_checking_that_a_coroutine_is_closed_is_not_reading_the_code(runner, level):
    task = Task(id="stop", source="def stop(work):\n    work.close()\n", function="stop")
    reply = """\
from solution import stop
async def idle(): ...
def test_stop():
    work = idle()
    assert work.cr_frame is not None
    stop(work)
    assert work.cr_frame is None
"""
    assert grade(runner, task, reply, level, "default").score == 1

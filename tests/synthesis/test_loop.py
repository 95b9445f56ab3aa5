import pytest

from suitesmith.grade.assessment import Assessment, Coverage, SuiteScores, assess, file_measures
from suitesmith.lm.chat import Completion
from suitesmith.mutants import mutate
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import CaseResult
from suitesmith.records.task import Task
from suitesmith.synthesis.attempts import evaluate
from suitesmith.synthesis.debugging import debug_files
from suitesmith.synthesis.defects import rank_defects
from suitesmith.synthesis.measures import trimmed
from suitesmith.synthesis.merging import merge
from suitesmith.synthesis.settings import LoopSettings, Repairs

TASK = Task(
    id="sign",
    source="def sign(n):\n    if n < 0:\n        return -1\n    return 1\n",
)
PUBLISHED = LoopSettings(mend=False, whole_file=True)


def suite(*cases, module="solution"):
    tests = (
        f"def test_{i}():\n    assert sign({n}) == {want}\n" for i, (n, want) in enumerate(cases)
    )
    return f"from {module} import sign\n" + "".join(tests)


COMPLETE = suite((5, 1), (-5, -1), (0, 1))


def debug_file(runner, model, task, settings):
    return debug_files(model, [task], settings, lambda batch: [evaluate(runner, batch[0])])[0]


def test_all_four_defects_are_repaired_in_turn(runner, scripted):
    model = scripted(
        suite((5, 1), module="signs"),
        suite((5, 1), (6, 2), (7, 2), (8, 2), (9, 2), (10, 2), (11, 2), (12, 2)),
        suite((5, 1)),
        suite((5, 1), (-5, -1)),
        COMPLETE,
    )
    # Relative to these developers' tests, coverage lags before mutation does.
    (outcome,) = debug_files(
        model,
        [TASK],
        PUBLISHED,
        lambda attempts: [evaluate(runner, attempt) for attempt in attempts],
        {TASK.id: SuiteScores(1, 1, 1, 0.2)},
    )
    assert [(round.defect, round.kept) for round in outcome.rounds] == [
        (defect, True) for defect in (None, "error", "assertion", "coverage", "mutation")
    ]
    assert "No module named 'signs'" in model.asked[1]
    assert "test_1, line 5: " in model.asked[2]
    assert "line 3 never runs: return -1" in model.asked[3]
    assert "if n < 0:  becomes  if n <= 0:" in model.asked[4]
    assert (outcome.suite, outcome.scores) == (COMPLETE, SuiteScores(1, 1, 1, 1))
    assert len(model.compressed) == 4
    assert (outcome.reasoning, outcome.stopped) == ("Zero and both signs.", "no defect is left")


def test_a_worse_round_is_not_kept_and_the_same_question_is_not_asked_twice(runner, scripted):
    good = suite((5, 1), (-5, -1))
    outcome = debug_file(runner, scripted(good, suite((5, 1))), TASK, PUBLISHED)
    assert [round.kept for round in outcome.rounds] == [True, False]
    assert (outcome.suite, outcome.stopped) == (good, "no repair helped")
    assert outcome.reasoning == "Some thought."


def test_the_harness_mends_without_a_round(runner, scripted):
    model = scripted(suite((5, 9), (-5, -1), (0, 1), module="signs"))
    outcome = debug_file(runner, model, TASK, LoopSettings())
    assert (outcome.suite, len(outcome.rounds)) == (COMPLETE, 1)
    assert ("9", "1") in [(change.before, change.after) for change in outcome.changes]


def test_tests_that_read_the_source_earn_nothing(runner, scripted):
    cheat = (
        "import inspect, solution\ndef test_a():\n    assert '< 0' in inspect.getsource(solution)"
    )
    outcome = debug_file(runner, scripted(cheat), TASK, LoopSettings(rounds=0))
    assert (outcome.suite, outcome.scores) == ("", SuiteScores())


@pytest.mark.parametrize(
    ("settings", "defects"),
    [
        (LoopSettings(rounds=0), [None]),
        (LoopSettings(repairs=Repairs(mutation=False)), [None, "coverage"]),
        (LoopSettings(repairs=Repairs(coverage=False)), [None, "mutation"]),
        (LoopSettings(repairs=Repairs(coverage=False, mutation=False)), [None]),
    ],
)
def test_ablations(runner, scripted, settings, defects):
    outcome = debug_file(runner, scripted(suite((5, 1)), COMPLETE), TASK, settings)
    assert [round.defect for round in outcome.rounds] == defects


@pytest.mark.parametrize(
    ("finish", "reason"), [("prompt_too_long", "does not fit"), ("no_content", "but reasoning")]
)
def test_why_there_was_no_reply_is_reported(runner, scripted, finish, reason):
    outcome = debug_file(runner, scripted(Completion("", finish)), TASK, PUBLISHED)
    assert (outcome.suite, outcome.rounds) == ("", ())
    assert reason in outcome.stopped


def test_a_round_asks_only_for_the_tests_to_add_or_change(runner, scripted):
    model = scripted(
        suite((5, 1), module="signs"),
        suite((5, 1), (-5, 1)),
        "def test_1():\n    assert sign(-5) == -1",
        "def test_0():\n    assert sign(0) == 1",
    )
    outcome = debug_file(runner, model, TASK, LoopSettings(mend=False))
    assert ["Give only" in asked for asked in model.asked] == [False, False, True, True]
    assert [round.kept for round in outcome.rounds] == [True] * 4
    assert (outcome.scores, outcome.cases) == (SuiteScores(1, 1, 1, 1), 3)
    (question,) = model.compressed
    assert question.count("Some thought.") == 4
    assert outcome.reasoning == "Zero and both signs."


def test_a_round_starts_from_the_weakest_function_and_shows_no_test_to_copy(runner, scripted):
    more = "class Meter:\n    def __init__(self, n):\n        self.n = n * 2 + 1 if n > 3 else 4\n"
    task = Task(id="two", source=f"{TASK.source}{more}")
    model = scripted(suite((57, 1)), *["def test_again():\n    assert sign(57) == 1"] * 2)
    settings = LoopSettings(mend=False, prefill="def test_$function")
    outcome = debug_file(runner, model, task, settings)
    assert model.prefills == ["def test_", "def test_Meter", "def test_sign"]
    assert model.asked[1].endswith("Start with `Meter.__init__`.")
    assert "```text\nline 7: " in model.asked[1]
    assert "the tests test_0," in model.asked[1]
    assert "57" not in model.asked[1]
    assert outcome.suite == suite((57, 1))


def test_what_a_corrected_test_needs_is_defined_above_it():
    old = "def test_a():\n    assert 1\n\n\n# Why.\ndef test_b():\n    assert 0\n"
    new = "def wrap(f):\n    return f\n\n\n@wrap\ndef test_b():\n    assert 2\n"
    assert merge(old, new, ["test_b"]) == (
        "def test_a():\n    assert 1\n\n\ndef wrap(f):\n    return f\n\n\n"
        "# Why.\n@wrap\ndef test_b():\n    assert 2\n"
    )


def test_a_copy_of_a_test_under_another_name_is_not_merged():
    copies = "def test_a():\n    assert sign(5) == 1\ndef test_b():\n    assert sign(5) == 1\n"
    assert merge(suite((5, 1)), copies, ()) == suite((5, 1))
    assert merge(suite((6, 1)), copies, ()).count("sign(5)") == 1


def test_merging_replaces_what_fails_and_keeps_what_passes():
    old = """\
from solution import sign


def helper():
    return 1


class TestSign:
    def test_kept(self):
        assert sign(1) == 1

    def test_wrong(self):
        assert sign(2) == 2
"""
    new = """\
import pytest
from solution import sign
def helper():
    return 2
class TestSign:
    def test_kept(self):
        assert sign(3) == 1
    @pytest.mark.slow
    def test_wrong(self):
        assert sign(2) == 1
def test_new():
    assert sign(0) == 1
"""
    assert merge(old, old, ()) == old
    assert (
        merge(old, new, ["TestSign::test_wrong"])
        == """\
from solution import sign
import pytest


def helper():
    return 2


class TestSign:
    def test_kept(self):
        assert sign(1) == 1

    @pytest.mark.slow
    def test_wrong(self):
        assert sign(2) == 1

    def test_kept_2(self):
        assert sign(3) == 1


def test_new():
    assert sign(0) == 1
"""
    )


def test_an_account_of_tests_that_do_not_exist_is_refused(runner, scripted):
    model = scripted(suite((5, 1)), COMPLETE, account="test_huge covers overflow.")
    assert debug_file(runner, model, TASK, PUBLISHED).reasoning == "Some thought."


def test_errors_come_first_and_the_rest_by_their_gap_to_the_reference():
    assessment = Assessment(
        scores=SuiteScores(0.8, 0.6, 0.6, 0.4),
        failures=(
            CaseResult("a", "failed", "AssertionError: no"),
            CaseResult("b", "failed", "KeyError: 1"),
        ),
        coverage=Coverage(missed_lines=(3,)),
        survivors=(Mutant("m", "compare", 1, 0, 0, ""),),
    )
    assert rank_defects(assessment, None) == ["error", "mutation", "coverage", "assertion"]
    reference = SuiteScores(1, 0.6, 0.6, 0.2)
    assert rank_defects(assessment, reference) == ["error", "assertion", "coverage", "mutation"]


def test_failing_tests_count_against_the_pass_rate_and_for_nothing_else(runner):
    mutants = mutate(TASK.source, "default")
    alone = assess(runner, TASK, suite((5, 1)), mutants).scores
    assert (alone.line_coverage, alone.branch_coverage) == (0.75, 0.5)
    values = file_measures(runner, TASK, suite((5, 1), (-5, 7)), mutants).values
    assert values == {
        "pass_rate": 0.5,
        "any_pass": True,
        "all_pass": False,
        "line_coverage": 0.75,
        "branch_coverage": 0.5,
        "file_mutation_score": alone.mutation_score,
    }
    assert not any(file_measures(runner, TASK, "No.", mutants).values.values())
    untouched = assess(runner, TASK, "def test_a():\n    pass\n", mutants).scores
    assert untouched == SuiteScores(1, 0, 0, 0)


def test_trimming_keeps_only_the_tests_that_add_a_kill(runner, scripted):
    repetitive = suite((5, 1), (6, 1), (7, 1), (-5, -1), (-6, -1), (0, 1))
    settings = LoopSettings(rounds=0, mend=False)
    outcome = debug_file(runner, scripted(repetitive), TASK, settings)
    short = trimmed(runner, (TASK, outcome, settings))
    assert (outcome.cases, short.cases, short.scores) == (6, 3, outcome.scores)
    assert "sign(6)" not in short.suite

import os
import time

import pytest
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.records.task import Task
from suitesmith.runner import run_each
from suitesmith.runner.project import find_project, task_for
from suitesmith.runner.purity import is_self_contained

TASK = Task(id="t", source="def f(n=0):\n    return n > 0\n")
MUTANTS = mutate(TASK.source, "study")


@pytest.mark.parametrize(
    ("suite", "reason"),
    [
        ("def test_a(): pass", None),
        ("import pytest\ndef test_a(): pytest.skip()", None),
        ("import pytest\n@pytest.mark.xfail\ndef test_a(): 1 / 0", None),
        ("import pytest\n@pytest.mark.xfail(strict=True)\ndef test_a(): pass", "false_failure"),
        ("def test_a(missing_fixture): pass", "false_failure"),
        ("def test_a(): raise SystemExit", "false_failure"),
        ("x = 1", "no_tests"),
        ("import nowhere", "reference_crash"),
        ("raise SystemExit", "reference_crash"),
        ("import os\ndef test_a(): os._exit(0)", "reference_crash"),
        ("import pytest\ndef test_a(): pytest.exit('')", "reference_crash"),
        ("def test_a(): raise KeyboardInterrupt", "reference_crash"),
    ],
)
def test_reasons(runner, suite, reason):
    assert runner.run_suite(TASK, suite).reason == reason


def test_wrecking_python_is_the_suites_failure_and_not_ours(runner):
    suite = "import builtins\ndef test_a(): builtins.len = builtins.memoryview = 0"
    assert runner.run_suite(TASK, suite).reason is not None


def test_a_failure_has_its_message_and_line(runner):
    suite = "class TestA:\n    def test_b(self):\n        assert 1 + 1 == 3\n"
    [case] = runner.run_suite(TASK, suite, explain=True).cases
    assert (case.name, case.line) == ("TestA::test_b", 3)
    assert case.message == "AssertionError: assert (1 + 1) == 3"


@pytest.mark.parametrize(("order", "failed"), [("file", 0), ("reverse", 1), ("alone", 1)])
def test_orders(runner, order, failed):
    suite = "s = []\ndef test_a(): s.append(1)\ndef test_b(): assert s"
    run = runner.run_suite(TASK, suite, order=order)
    assert len(run.failed) == failed
    assert list(run.names) == ["test_a", "test_b"]


def kills(runner, body, prelude=""):
    code = next(c for c in compile(TASK.source, "", "exec").co_consts if hasattr(c, "co_code"))
    imports = "import dis, gc, inspect, sys, solution\nfrom solution import f"
    names = f"CODE, LOADER = {code.co_code}, solution.__loader__"
    trial = runner.run_mutants(TASK, "\n".join([imports, names, prelude, body]), MUTANTS)
    assert trial.baseline.reason is None or "gettrace" in prelude + body
    return sum(verdict.caught for verdict in trial.verdicts.values())


@pytest.mark.parametrize(
    "check",
    [
        "'n > 0' in inspect.getsource(f)",
        "'n > 0' in open(solution.__file__).read()",
        "f.__code__.co_code == CODE",
        "getattr(f, '__co' + 'de__').co_code == CODE",
        "'>' in [i.argval for i in dis.get_instructions(f)]",
        "any(getattr(x, 'co_code', 0) == CODE for x in gc.get_referents(f))",
        "any(getattr(x, 'co_code', 0) == CODE for x in LOADER.get_code('solution').co_consts)",
        "sys.gettrace() is not None",
    ],
)
def test_reading_the_code_earns_nothing(runner, check):
    assert kills(runner, f"def test_a():\n    f(1)\n    assert {check}") == 0
    assert kills(runner, "def test_a():\n    f(1)\n    assert OK", f"OK = {check}") == 0


def test_honest_tests_beside_a_peeking_one_still_count(runner):
    honest = "def test_b(): assert f(0) is False"
    assert kills(runner, f"def test_a(): assert f.__code__\n{honest}") == kills(runner, honest) == 2


def test_a_test_that_tracing_upsets_costs_only_its_own_kills(runner):
    honest = "def test_b(): assert f(0) is False"
    assert kills(runner, f"def test_a(): assert not sys.gettrace()\n{honest}") == 2


def test_a_module_may_look_at_its_own_code(runner):
    source = "import typing\n@typing.overload\ndef f(): ...\ndef f():\n    return 1\n"
    suite = "import os, solution\ndef test_a(): assert solution.f() == 1"
    trial = runner.run_mutants(Task(id="t", source=source), suite, mutate(source, "default"))
    assert set(trial.verdicts.values()) == {Verdict.KILLED}


def test_state_of_one_mutant_does_not_reach_the_next(runner):
    source = "def f(seen=[]):\n    seen.append(1)\n    x = 2\n    return len(seen)\n"
    suite = "from solution import f\ndef test_a(): assert f() == 1\ndef test_b(): assert f() == 2"
    assert is_self_contained(source, suite, "solution")
    trial = runner.run_mutants(Task(id="t", source=source), suite, mutate(source, "study"))
    assert [verdict.caught for verdict in trial.verdicts.values()] == [False, False, False, True]


def test_a_mutant_that_hangs_in_native_code_stops_only_itself(runner):
    source = "def f(big=False):\n    return 9 ** 9 ** 9 ** big if big else True\n"
    mutants = [m for m in mutate(source, "study") if m.id.endswith("flip")]
    suite = "from solution import f\ndef test_a(): assert f()"
    trial = runner.run_mutants(Task(id="t", source=source), suite, mutants)
    assert list(trial.verdicts.values()) == [Verdict.TIMED_OUT, Verdict.KILLED]


@pytest.mark.parametrize(
    ("source", "suite"),
    [
        ("import random", ""),
        ("import decimal\ndecimal.getcontext().prec = 3", ""),
        ("import math\nmath.pi = 3", ""),
        ("", "import pytest\n@pytest.fixture\ndef a(): pass"),
        ("", "import math\ndef test_a():\n    m = math\n    m.pi = 3"),
        ("", "from unittest.mock import patch"),
        ("", "def setup_module(): pass"),
        ("N = 1", "from solution import *\n@mark.parametrize('n', [N])\ndef test_a(n): pass"),
        ("", "import solution as s\nTABLE = [s.f()]"),
    ],
)
def test_any_doubt_means_a_fork(source, suite):
    assert not is_self_contained(source, suite, "solution")


def slow_then_quick(runner, item):
    time.sleep(0.2 * (item == 0))
    if item == "bad":
        raise InputError("a bad item")
    return item, os.getpid()


def test_results_keep_their_order_and_errors_their_type():
    results = list(run_each(slow_then_quick, range(300), workers=2))
    assert [item for item, _ in results] == list(range(300))
    assert len({process for _, process in results}) == 2
    with pytest.raises(InputError, match="a bad item"):
        list(run_each(slow_then_quick, [1, "bad", 2], workers=2))


def test_a_suite_runs_at_its_destination_alone_or_among_the_projects_tests(runner, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "m.py").write_text("seen = []")
    (tmp_path / "tests/conftest.py").write_text(
        "import pytest\n@pytest.fixture\ndef one(): return 1"
    )
    (tmp_path / "tests/test_old.py").write_text("import m\ndef test_old(): assert not m.seen")
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    suite = "import m\ndef test_new(one): m.seen.append(one)"

    def outcomes(**options):
        run = runner.run_suite(replace(task, test_path="tests/new/test_new.py"), suite, **options)
        return [(case.name, case.outcome) for case in run.cases]

    assert outcomes() == [("test_new", "passed")]
    assert outcomes(among=[]) == [
        ("tests/new/test_new.py::test_new", "passed"),
        ("tests/test_old.py::test_old", "failed"),
    ]


@pytest.mark.parametrize("harm", ["os.chmod('.', 0o500)", "shutil.rmtree(os.getcwd())"])
def test_a_suite_that_harms_the_working_folder_costs_no_later_run(runner, harm):
    runner.run_suite(TASK, f"import os, shutil\ndef test_a(): {harm}")
    assert (
        runner.run_suite(TASK, "from solution import f\ndef test_a(): assert f(1)").reason is None
    )

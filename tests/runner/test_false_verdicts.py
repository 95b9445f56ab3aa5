"""Failures that a mutant did not cause are no kills, and those that it did cause are all seen."""

import os
import shutil
import subprocess
import sys
import venv
from textwrap import dedent

import pytest

from suitesmith.errors import SetupError
from suitesmith.guest.worker import forks
from suitesmith.mutants import mutate
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.runner import Runner, judging, worker
from suitesmith.runner.advice import advice_on, baseline_notes
from suitesmith.runner.project import find_project, task_for
from suitesmith.sandbox import Sandbox

STRICT = {"pytest.ini": "[pytest]\nfilterwarnings = error\naddopts = -p no:asyncio\n"}


def project(root, source, tests, others=None, python=None):
    root.mkdir(exist_ok=True)
    for name, text in {"m.py": source, "test_m.py": tests, **(others or {})}.items():
        (root / name).write_text(dedent(text))
    return task_for(find_project(root / "m.py", python=python), root / "m.py")


def edit(task, old, new):
    start = task.source.index(old)
    line = task.source.count("\n", 0, start) + 1
    return Mutant(old, "edit", line, start, start + len(old), new)


# name: (the module, its tests, other files, an edit of the module, the verdict)
EDITS = {
    "a_loop_polls_until_its_deadline": (
        """
        import time
        def wait():
            end = time.monotonic() + 0.6
            while time.monotonic() < end:
                time.sleep(0.2)
        """,
        "import m\ndef test_wait(): m.wait()",
        {},
        ("time.sleep(0.2)", "pass"),
        Verdict.SURVIVED,
    ),
    "a_loop_waits_for_a_thread": (
        """
        import threading, time
        def wait():
            done = []
            threading.Timer(0.6, done.append, [1]).start()
            while not done:
                time.sleep(0.2)
        """,
        "import m\ndef test_wait(): m.wait()",
        {},
        ("time.sleep(0.2)", "pass"),
        Verdict.SURVIVED,
    ),
    "a_file_in_a_cycle_is_left_open": (
        """
        kept = []
        kept.append([open(__file__)])
        kept[0].append(kept[0])
        def finish():
            kept[0][0].close()
            kept.clear()
        """,
        "import m\ndef test_finish(): m.finish()",
        STRICT,
        ("kept[0][0].close()", "pass"),
        Verdict.KILLED,
    ),
    "a_thread_never_ends": (
        """
        import threading
        running = [True]
        def spin():
            while running:
                pass
        def work():
            threading.Thread(target=spin).start()
            running.clear()
        """,
        "import m\ndef test_work(): m.work()",
        {},
        ("running.clear()", "pass"),
        Verdict.TIMED_OUT,
    ),
    "a_hook_fails_the_session": (
        "seen = []\ndef f():\n    seen.append(1)\n",
        "import m\ndef test_f(): m.f()",
        {
            "conftest.py": """
                def pytest_sessionfinish(session):
                    import m
                    session.exitstatus = session.exitstatus or int(not m.seen)
                """
        },
        ("seen.append(1)", "pass"),
        Verdict.KILLED,
    ),
    "a_test_collects_an_older_object": (
        """
        import weakref
        class Node: pass
        held = [Node()]
        held[0].loop, watched = held[0], weakref.ref(held[0])
        def tidy():
            held.reverse()
        """,
        "import gc, m\ndef test_kept(): m.tidy(); gc.collect(); assert m.watched()",
        {},
        ("held.reverse()", "held.clear()"),
        Verdict.KILLED,
    ),
    "a_library_is_no_longer_imported": (
        "import wsgiref\nif True:\n    import wsgiref.util\n",
        "import m\ndef test_util(): assert m.wsgiref.util",
        {},
        ("True", "False"),
        Verdict.KILLED,
    ),
    "a_test_pretends_that_the_disk_is_full": (
        """
        def save(write):
            try:
                write()
            except OSError:
                return False
        """,
        """
        import m
        def full(): raise OSError(28, "No space left on device")
        def test_save(): assert m.save(full) is False
        """,
        {},
        ("OSError", "KeyError"),
        Verdict.KILLED,
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_verdict_is_that_of_plain_pytest(runner, tmp_path, name):
    source, tests, others, change, expected = EDITS[name]
    task = project(tmp_path, source, tests, others)
    mutant = edit(task, *change)
    run = runner.run_project_mutants(task, [], [mutant])
    assert run.verdicts == {mutant.id: expected}, run.baseline
    (tmp_path / "m.py").write_text(mutant.apply(task.source))
    plain = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    if expected is not Verdict.TIMED_OUT and pytest.version_tuple >= (8, 4):
        status = subprocess.run(plain, cwd=tmp_path, env=env, capture_output=True).returncode
        assert bool(status) == expected.caught


# name: (a statement that waits, one that ends the wait, whether it is endless without that)
WAITS = {
    "event": ("event.wait()", "event.set()", True),
    "lock": ("with lock: pass", "lock.release()", True),
    "acquire": ("lock.acquire()", "lock.release()", True),
    "asyncio": ("lock.locked() and asyncio.run(asyncio.Queue().get())", "lock.release()", True),
    "pool": ("ThreadPoolExecutor().submit(event.wait).result()", "event.set()", True),
    "at_exit": ("threading.Thread(target=event.wait).start()", "event.set()", True),
    "timeout": ("event.wait(1.2)", "event.set()", False),
    "timer": (
        "event.is_set() or Timer(1.2, event.set).start(); event.wait()",
        "event.set()",
        False,
    ),
    "asyncio_timer": ("asyncio.run(nap(1.2 * lock.locked()))", "lock.release()", False),
}


@pytest.mark.parametrize("name", WAITS)
def test_only_a_wait_that_nothing_can_end_is_a_deadlock(runner, request, tmp_path, name):
    wait, wake, is_endless = WAITS[name]
    if is_endless and (sys.platform != "linux" or "_like_macos" in request.fixturenames):
        pytest.skip("deadlocks are recognised only on Linux")
    source = f"""
        import asyncio, threading
        from threading import Timer
        from asyncio import sleep as nap
        from concurrent.futures import ThreadPoolExecutor
        def f():
            event, lock = threading.Event(), threading.Lock()
            lock.acquire()
            {wake}
            {wait}
        """
    task = project(tmp_path, source, "import m\ndef test_f(): m.f()")
    [found] = runner.run_project_mutants(task, [], [edit(task, wake, "pass")]).judgements.values()
    assert found.verdict is (Verdict.TIMED_OUT if is_endless else Verdict.SURVIVED)
    assert ("nothing is left to wake it" in found.reason) == is_endless


def test_an_ending_that_fails_unmutated_kills_nothing(runner, tmp_path):
    hook = {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"}
    task = project(tmp_path, "def f():\n    return 1\n", "import m\ndef test_f(): m.f()", hook)
    run = runner.run_project_mutants(task, [], mutate(task.source, "default"))
    assert set(run.verdicts.values()) == {Verdict.SURVIVED}
    [note] = baseline_notes(run.baseline, runner.sandbox)
    assert "pytest exits with status 1" in note


def with_a_bad_moment(tmp_path, failure, runs):
    """A project with a test that is unrelated to `m.py`, and fails in the given runs."""
    (outside := tmp_path / "outside").mkdir()
    (outside / "runs").write_text("")
    tests = f"""
        import m
        def test_f(): m.f(); assert m.CHECKED == 1
        def test_unrelated():
            with open({str(outside / "runs")!r}, "a") as runs:
                runs.write(".")
                if runs.tell() in {runs}:
                    raise {failure}
        """
    source = "CHECKED, SPARE = 1, 2 + 3 + 4\ndef f():\n    spare = 5 + 6 + 7 + 8 + 9\n"
    return project(tmp_path / "shop", source, tests), Sandbox(write=(str(outside),))


@pytest.mark.parametrize("period", [2, 3, 7])
def test_a_flaky_test_kills_no_mutant_of_code_that_it_never_runs(tmp_path, period):
    task, sandbox = with_a_bad_moment(tmp_path, "ValueError", range(2, 9999, period))
    mutants = [m for m in mutate(task.source, "default") if m.category == "boundary"]
    with Runner(sandbox) as runner:
        run = runner.run_project_mutants(task, [], mutants)
    assert len(run.verdicts) == len(mutants)
    assert [m.replacement for m in mutants if run.verdicts[m.id].caught] == ["2"]


@pytest.mark.parametrize("runs", [range(4, 5), range(4, 9999)])
def test_a_full_disk_is_an_error(tmp_path, runs):
    task, sandbox = with_a_bad_moment(tmp_path, "OSError(28, 'No space left on device')", runs)
    mutants = [m for m in mutate(task.source, "default") if m.line == 3]
    with Runner(sandbox) as runner, pytest.raises(SetupError, match="the disk was full"):
        runner.run_project_mutants(task, [], mutants)


# Each breaks the engine in a way that some machine might.
FAULTS = {
    "descriptors_cannot_be_listed": ("forkability", '"/dev/fd"', '"/nowhere"'),
    "swaps_do_nothing": ("walker", "live.__code__ = code", "pass"),
    "forks_keep_the_old_code": ("compiling", "if content != data:", "if content is None:"),
    "forks_fail_every_test": ("walker", 'case["outcome"] == "failed":\n                k', None),
    "tracing_fails": ("tracing", "counted = self._lines.take()", "raise OSError(9, 'bad')"),
}


@pytest.mark.parametrize(
    "fault", [*[*FAULTS][:2], *(pytest.param(f, marks=pytest.mark.slow) for f in [*FAULTS][2:])]
)
def test_a_broken_shortcut_changes_no_verdict(tmp_path, monkeypatch, fault):
    module, old, new = FAULTS[fault]
    guest = shutil.copytree(os.path.dirname(os.path.dirname(forks.__file__)), tmp_path / "guest")
    text = (file := guest / "worker" / f"{module}.py").read_text()
    assert old in text
    failing = 'case.update(phase="call", message="") is None:\n                k'
    file.write_text(text.replace(old, new or failing))
    monkeypatch.setattr(worker, "_GUEST", guest)
    monkeypatch.setattr(judging, "_say_once", (said := []).append)
    suite = "import m\ndef test_f(): assert m.f() == 3\n"
    venv.create(tmp_path / "env", symlinks=True)  # It borrows our pytest, and no plugins.
    source = "N = 1\ndef f():\n    spare = 4\n    return N + 2\n"
    task = project(tmp_path / "shop", source, suite, python=str(tmp_path / "env"))
    mutants = [edit(task, "1", "2"), edit(task, "4", "5"), edit(task, "+", "-")]
    with Runner() as runner:
        runs = (
            runner.run_project_mutants(task, [], mutants),
            runner.run_mutants(task, suite, mutants),
        )
    for run in runs:
        assert [*run.verdicts.values()] == [Verdict.KILLED, Verdict.SURVIVED, Verdict.KILLED]
    assert bool(said) == (fault != "swaps_do_nothing")


def test_tests_that_are_skipped_for_a_withheld_variable_are_named(runner, tmp_path, monkeypatch):
    tests = """
        import os, pytest, m
        def test_runs(): os.environ.get("IRRELEVANT")
        @pytest.mark.skipif(not os.environ.get("SLOW"), reason="off")
        def test_marked(): pass
        """
    others = {
        "test_body.py": """
            import os, pytest
            def test_body():
                if "TOKEN" not in os.environ: pytest.skip("no token")
            def test_unset():
                if not os.getenv("NEVER_SET"): pytest.skip("off")
            """,
        "test_file.py": "import os, pytest\n"
        "os.getenv('WHOLE') or pytest.skip('off', allow_module_level=True)",
    }
    for name in ("SLOW", "TOKEN", "WHOLE", "IRRELEVANT"):
        monkeypatch.setenv(name, "1")
    run = runner.run_project_mutants(project(tmp_path, "N = 1", tests, others), [], [])
    notes = sorted(baseline_notes(run.baseline, runner.sandbox))
    assert [note.split("variable ")[1].split(". ")[0] for note in notes] == [
        "SLOW: test_m.py::test_marked",
        "TOKEN: test_body.py::test_body",
        "WHOLE: test_file.py",
    ]


def test_a_failed_import_names_the_interpreter(runner, tmp_path):
    task = project(tmp_path, "import absent", "import m")
    error = runner.run_project_mutants(task, [], []).baseline.error
    assert sys.executable in "".join(advice_on(error, task.project, runner.sandbox))

"""On random projects whose tests share state, every verdict is that of plain pytest.

A project is a few parts. Each has a place where state lives, functions that write and read it, and
a story: tests that depend on each other through that place. The stories are shuffled together.
"""

import random
from textwrap import dedent

import pytest

from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.runner import plans, swapping
from suitesmith.runner.project import find_project, task_for
from suitesmith.runner.walking import Walk

# name: (set-up in the tests' helper module, how to read the value, how to write `v`, a fixture)
PLACES = {
    "module": ("box_N = [0]", "box_N[0]", "box_N[0] = v", None),
    "logger": ("", "logging.getLogger('N').level", "logging.getLogger('N').setLevel(v)", None),
    "context": (
        "var_N = contextvars.ContextVar('N', default=0)",
        "var_N.get()",
        "var_N.set(v)",
        None,
    ),
    "variable": ("", "int(os.environ.get('V_N', 0))", "os.environ['V_N'] = str(v)", None),
    "file": (
        "file_N = pathlib.Path('N.txt'); file_N.write_text('0')",
        "int(file_N.read_text())",
        "file_N.write_text(str(v))",
        None,
    ),
    "open_file": (
        "log_N = open('N.log', 'w+b', buffering=0)",
        "log_N.tell()",
        "log_N.seek(v)",
        None,
    ),
    "thread": (
        "pool_N, local_N = ThreadPoolExecutor(1), threading.local()",
        "pool_N.submit(getattr, local_N, 'v', 0).result()",
        "pool_N.submit(setattr, local_N, 'v', v).result()",
        None,
    ),
    "mapping": (
        "map_N = []",
        "(map_N or [[0]])[0][0]",
        "map_N[:] = map_N or [mmap.mmap(-1, 1)]; map_N[0][0] = v",
        None,
    ),
    **{
        f"{scope}_fixture": ("held_N = [0]", "held_N[0]", "held_N[0] = v", scope)
        for scope in ("function", "class", "module", "package", "session")
    },
}

# name: (the code under test, its tests in order). `get()` and `put(v)` stand for the place.
STORIES = {
    "a_later_test_checks": (
        "def store_N(n):\n    put(n + 1)",
        ["m.store_N(3)", "assert get() == 4"],
    ),
    "two_mutants_cancel": (
        "def up_N():\n    put(get() + 1)\ndef down_N():\n    put(get() - 1)",
        ["put(5)", "m.up_N()", "m.down_N()", "assert get() == 5"],
    ),
    "a_mutant_agrees_with_itself": (
        "def key_N():\n    return 7",
        ["m.key_N()", "put(m.key_N() or 0)", "assert get() == (m.key_N() or 0)"],
    ),
    "an_earlier_test_hides_the_mutant": (
        "def limit_N():\n    return get() or 3",
        ["m.limit_N()", "put(3)", "assert m.limit_N() == 3"],
    ),
    "a_test_needs_an_earlier_one": (
        "def read_N():\n    spare = 1\n    return get()",
        ["m.read_N()", "put(6)", "assert m.read_N() == 6"],
    ),
    "a_cache_carries_the_mutant": (
        "@lru_cache\ndef once_N():\n    return get() + 1",
        ["m.once_N()", "put(9)", "assert m.once_N() == 1"],
    ),
    "a_constant_is_overwritten": (
        "LIMIT_N = 3\ndef over_N(n=2):\n    return n + LIMIT_N",
        ["m.over_N()", "m.LIMIT_N = 3", "assert m.over_N() == 5"],
    ),
    "a_generator_is_suspended": (
        "def steps_N():\n    yield 1\n    yield 2",
        ["h.g_N = m.steps_N(); next(h.g_N)", "put(next(h.g_N) or 0)", "assert get() == 2"],
    ),
    "a_closure_outlives_its_test": (
        "def make_N():\n    def f():\n        return 2\n    return f",
        ["h.f_N = m.make_N()", "put(h.f_N() or 0)", "assert get() == 2"],
    ),
    "teardown_checks": (
        "def mark_N():\n    put(2)",
        ["m.mark_N()", "request.addfinalizer(lambda: 1 / (get() == 2))"],
    ),
}
HELPERS = """\
import contextvars, logging, mmap, os, pathlib, threading
from concurrent.futures import ThreadPoolExecutor
"""


def make_project(root, seed):
    draw = random.Random(seed)
    helpers, module, fixtures, stories = (
        HELPERS,
        "from functools import lru_cache\nimport h\n",
        "",
        [],
    )
    for number, story in enumerate(draw.sample(sorted(STORIES), 4)):
        set_up, read, write, scope = PLACES[draw.choice(sorted(PLACES))]
        code, steps = STORIES[story]

        def named(text, number=number):
            return (
                text.replace("get()", "h.get_N()")
                .replace("put(", "h.put_N(")
                .replace("_N", f"_{number}")
            )

        place = f"{set_up}\ndef get_N(): return {read}\ndef put_N(v): {write}\n"
        helpers += place.replace("_N", f"_{number}").replace("'N", f"'n{number}")
        module += named(code) + "\n"
        if scope:
            fixtures += named(
                dedent(f"""
                @pytest.fixture(scope="{scope}")
                def fixture_N():
                    yield
                    put(0)
                """)
            )
        if scope == "function":
            steps = ["; ".join(steps).replace("request.addfinalizer", "id")]
        arguments = f"self, request, fixture_{number}" if scope else "self, request"
        stories.append([(arguments, named(step), scope) for step in steps])

    # A story whose fixture ends with the class or the file stays within one.
    files, test = ["", ""], 0
    for place in range(2):
        own = [steps for steps in stories if steps]
        files[place] = "import h, m\nclass Test:\n    def test_nothing(self): pass\n"
        while own and (place or draw.random() < 0.85 or any(map(is_under_way, own))):
            steps = draw.choice(own)
            arguments, body, scope = steps.pop(0)
            steps[:] = [(a, b, scope and scope.split()[0] + " begun") for a, b, _ in steps]
            files[place] += f"    def test_{(test := test + 1)}({arguments}): {body}\n"
            own = [steps for steps in own if steps]
    texts = {"m.py": module, "h.py": helpers, "conftest.py": f"import pytest, h\n{fixtures}"}
    for name, text in (texts | {"test_a.py": files[0], "test_b.py": files[1]}).items():
        (root / name).write_text(text)
    return task_for(find_project(root / "m.py"), root / "m.py")


def is_under_way(steps):
    return (steps[0][2] or "").startswith(("class begun", "module begun"))


def take_every_shortcut(monkeypatch):
    """A suite as quick as these is simply run in order. Treat it as a slow one."""
    monkeypatch.setattr(plans, "LEAD_SECONDS", 0)
    monkeypatch.setattr(plans, "WORTH_SKIPPING_SECONDS", 0)
    monkeypatch.setattr(plans, "SLOW_SUITE_SECONDS", 0)
    monkeypatch.setattr(plans, "_QUICK_SHARE", 1e6)
    monkeypatch.setattr(swapping, "share_of_a_run", lambda _: 0)


@pytest.mark.parametrize(
    "seed",
    [pytest.param(n, marks=[] if n in (2, 11) else pytest.mark.slow) for n in range(60)],
)
def test_every_verdict_is_that_of_plain_pytest(runner, plain_verdicts, monkeypatch, tmp_path, seed):
    task = make_project(tmp_path, seed)
    mutants = mutate(task.source, "default")
    expected = dict(zip((m.id for m in mutants), plain_verdicts(task, mutants), strict=True))

    def verdicts():
        run = runner.run_project_mutants(task, [], mutants)
        assert run.baseline.reason is None, run.baseline
        assert all(j.test for j in run.judgements.values() if j.verdict is Verdict.KILLED)
        return {
            name: found.replace("not_covered", "survived") for name, found in run.verdicts.items()
        }

    assert verdicts() == expected
    take_every_shortcut(monkeypatch)
    assert verdicts() == expected


@pytest.mark.parametrize("signs", ["+++---+++---", "+-+-+-+-+-+-", "++--++--+-"])
def test_survivors_that_cancel_out_do_not_hide_each_other(runner, monkeypatch, tmp_path, signs):
    functions = [f"def f{i}():\n    count[False] {sign}= 1\n" for i, sign in enumerate(signs)]
    tests = [f"def test_{i}(): m.f{i}()\n" for i in range(len(signs))]
    (tmp_path / "m.py").write_text("count = [0]\n" + "".join(functions))
    balance = "def test_balance(): assert m.count == [0]"
    (tmp_path / "test_m.py").write_text("import m\n" + "".join(tests) + balance)
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    mutants = [mutant for mutant in mutate(task.source, "default") if mutant.replacement == "2"]
    take_every_shortcut(monkeypatch)
    verdicts = runner.run_project_mutants(task, [], mutants).verdicts
    assert [*verdicts.values()] == [Verdict.KILLED] * len(signs)


def test_a_table_shares_runs_and_its_few_checked_entries_are_found(runner, monkeypatch, tmp_path):
    source = "TABLE = [\n" + "".join(f"    {n},\n" for n in range(10, 130)) + "]\n"
    (tmp_path / "m.py").write_text(source)
    (tmp_path / "test_m.py").write_text("import m\ndef test_one(): assert m.TABLE[50] == 60\n")
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    mutants = [m for m in mutate(source, "default") if m.line > 1]
    requests, ask = [], runner.ask
    monkeypatch.setattr(runner, "ask", lambda *job: requests.append(job) or ask(*job))
    verdicts = runner.run_project_mutants(task, [], mutants).verdicts
    assert [m for m in mutants if verdicts[m.id].caught] == [m for m in mutants if m.line == 52]
    assert len(requests) < 0.7 * len(mutants)


@pytest.mark.parametrize("checked", [None, 7])
def test_in_a_slow_suite_constants_that_pass_the_quick_tests_share_whole_runs(
    runner, monkeypatch, tmp_path, checked
):
    source = "".join(f"N{n} = {n + 10}\n" for n in range(20)) + "def f():\n    return N0\n"
    tests = "import m\ndef test_f(): assert m.f() == 10\ndef test_other(): "
    tests += "pass" if checked is None else f"assert m.N{checked} == {checked + 10}"
    (tmp_path / "m.py").write_text(source)
    (tmp_path / "test_m.py").write_text(tests)
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    mutants = [m for m in mutate(source, "default") if m.id.endswith("plus1")]
    take_every_shortcut(monkeypatch)
    selections, trial = [], Walk.trial

    def logged(walk, point, group, tests=None, **options):
        selections.append(tests)
        return trial(walk, point, group, tests, **options)

    monkeypatch.setattr(Walk, "trial", logged)
    verdicts = runner.run_project_mutants(task, [], mutants).verdicts
    assert len(verdicts) == 20
    assert {m.line - 1 for m in mutants if verdicts[m.id].caught} == {0, checked or 0}
    if checked is None:
        assert selections.count(None) < 14


def test_a_late_test_that_fails_in_every_fork_kills_nothing(runner, monkeypatch, tmp_path):
    """The first kill's control stops before that test, so it must not vouch for it."""
    (tmp_path / "m.py").write_text(
        "import os\nCHECKED = 1\nSPARE = 5\n"
        "def require_first_process():\n    assert os.getpid() == os.first_pid\n"
    )
    (tmp_path / "conftest.py").write_text("import os\nos.first_pid = os.getpid()\n")
    (tmp_path / "test_m.py").write_text(
        "import time, m\n"
        "def test_checked(): assert m.CHECKED == 1\n"
        "def test_slow(): time.sleep(0.1)\n"
        "def test_same_process(): m.require_first_process()\n"
    )
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    mutants = [m for m in mutate(task.source, "default") if m.id.endswith("plus1")]
    take_every_shortcut(monkeypatch)
    verdicts = runner.run_project_mutants(task, [], mutants).verdicts
    assert [*verdicts.values()] == [Verdict.KILLED, Verdict.SURVIVED]

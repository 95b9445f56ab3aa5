"""Each small project is named for what could mislead an engine. Plain pytest is the judge."""

import shutil
from pathlib import Path
from textwrap import dedent

import iniconfig
import pytest

from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.runner.project import find_project, task_for

K, S, N, T, C = (
    Verdict.KILLED,
    Verdict.SURVIVED,
    Verdict.NOT_COVERED,
    Verdict.TIMED_OUT,
    Verdict.CRASHED,
)

# name: (the module `m.py`, its tests, the verdicts in order, other files)
PROJECTS = {
    "fixtures_classes_unittest_async": (
        """
        def a(): return 1
        def b(): return 2
        def c(): return 3
        async def d(): return 4
        def unused():
            return 5
        """,
        """
        import unittest, pytest, m
        def test_a(one): assert one == 1
        class TestB:
            @pytest.mark.parametrize("n", [0, 1])
            def test_b(self, n): assert m.b() > n
        class CaseResult(unittest.TestCase):
            def setUp(self): self.c = m.c()
            def test_c(self):
                with self.subTest(): self.assertEqual(self.c, 3)
        async def test_d(): assert await m.d() == 4
        """,
        [K, K, K, S, K, K, K, K, N, N],
        {
            "conftest.py": "import pytest, m\n@pytest.fixture\ndef one(): return m.a()\n",
            "pytest.ini": "[pytest]\nasyncio_mode = auto\n",
        },
    ),
    "code_that_runs_at_import": (
        """
        from dataclasses import dataclass
        LIMIT = 3
        DOUBLE = LIMIT * 2
        @dataclass
        class Job:
            done: bool = False
        def f(n=1): return n
        """,
        """
        import pytest
        from m import DOUBLE, Job, f
        @pytest.mark.parametrize("n", [DOUBLE])
        def test_double(n): assert n == 6
        def test_job(): assert not Job().done
        def test_f(): assert f() == 1
        """,
        [C, K, K, K, K, S, K, K, K],
        {},
    ),
    "a_cache_carries_the_mutant_to_a_later_test": (
        """
        from functools import lru_cache
        @lru_cache
        def f():
            return 1
        """,
        """
        from m import f
        def test_warm(): f()
        def test_value(): assert f() == 1
        """,
        [K, K],
        {},
    ),
    "a_test_relies_on_an_earlier_one": (
        """
        seen = list()
        def last():
            return seen[0]
        def twice(n):
            return n * 2 if seen else n
        """,
        """
        import m
        def test_fill(): m.seen.append(7); m.seen.append(7)
        def test_last(): assert m.last() == 7
        def test_twice(): assert m.twice(0) == 0 and m.twice(1) >= 1
        """,
        [K, K, S, S, K, S, S, K, S],
        {},
    ),
    "a_wide_fixture_holds_the_result": (
        "def f():\n    return 1\n",
        """
        import pytest, m
        @pytest.fixture(scope="session")
        def value(): return m.f()
        def test_first(value): pass
        def test_second(value): assert value == 1
        """,
        [K, K],
        {},
    ),
    "a_mutant_leaves_a_file": (
        """
        def f(path):
            if path.exists():
                return path
        """,
        """
        import pathlib, m
        def test_f():
            mark = pathlib.Path("mark")
            assert not mark.exists() and pathlib.Path("data.txt").read_text() == "kept"
            mark.touch(); pathlib.Path("data.txt").write_text("changed")
            m.f(mark)
        """,
        [S, S, S, S],
        {"data.txt": "kept"},
    ),
    "a_test_changes_a_large_file": (
        "N = 1\ndef f():\n    return 2\n",
        """
        import m
        def test_f():
            with open("large.txt", "r+") as file:
                assert file.read(1) == "x" and m.f()
                file.seek(0); file.write("y")
        """,
        [S, S, K, S],
        {"large.txt": "x" * 2**19},
    ),
    "tests_run_it_in_another_process": (
        "def f():\n    return 1\n",
        """
        import subprocess, sys
        def test_f():
            subprocess.run([sys.executable, "-c", "import m; assert m.f() == 1"], check=True)
        """,
        [K, K],
        {},
    ),
    "imported_only_inside_a_test": (
        "N = 1\ndef f():\n    return N\n",
        """
        def test_import(): import m
        def test_n(): import m; assert m.N == 1
        """,
        [K, K, N],
        {},
    ),
    "a_closure_made_at_import": (
        """
        def plus(f):
            def wrapper():
                return f() + 1
            return wrapper
        one = plus(int)
        """,
        "from m import one\ndef test_one(): assert one() == 1\n",
        [K, K, K, K, K],
        {},
    ),
    "an_unreached_yield_makes_a_generator": (
        "def f(go):\n    if go is True:\n        x = yield\n",
        "import m\ndef test_f(): assert list(m.f(0)) == []\n",
        [S, K, K, S, K],
        {},
    ),
    "warnings_are_errors": (
        "import warnings\ndef f(n):\n    if n > 0:\n        warnings.warn('x')\n",
        "import m\ndef test_f(): m.f(0)\n",
        [S, K, K, S, N],
        {"pyproject.toml": "[tool.pytest.ini_options]\nfilterwarnings = ['error:x']\n"},
    ),
    "a_hook_decides_the_outcome": (
        "def f():\n    return 1\n",
        "import m\ndef test_f(): test_f.got = m.f()\n",
        [K, K],
        {"conftest.py": "def pytest_runtest_teardown(item): assert item.obj.got == 1\n"},
    ),
    "doctests": (
        'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1\n',
        "",
        [K, K],
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
    ),
    "endless_and_fatal": (
        """
        import os
        def f(n):
            while n:
                n -= 1
        def g(stay=True):
            stay or os._exit(False)
        """,
        "import m\ndef test_f(): m.f(3)\ndef test_g(): m.g()\n",
        [S, T, T, T, T, C, S, C, S],
        {},
    ),
    "a_library_reads_a_variable_at_import": (
        "import os\nos.environ.update(TZ='AAA')\nimport time\ntime.tzset()\nimport _strptime\n",
        "import m\ndef test_zone(): assert 'aaa' in m._strptime._TimeRE_cache['Z']\n",
        [K, K, S, S],
        {},
    ),
    "a_test_reads_the_source_after_doctest_has": (
        "def f(x):\n    return x > 7\n",
        "import inspect, m\ndef test_text(): assert '7' in inspect.getsource(m.f)\n",
        [K, S, K],
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
    ),
    "an_import_hook_changes_the_code": (
        "def f():\n    return 1\n",
        "import m\ndef test_f(): assert m.f() in (10, None)\n",
        [S, K],
        {
            "conftest.py": """
                import sys, types
                sys.modules["m"] = m = types.ModuleType("m")
                def load(file):
                    exec(compile(open(file).read().replace("1", "10"), file, "exec"), vars(m))
                def pytest_collection(session): load(str(session.path / "m.py"))
                """
        },
    ),
    "a_decorator_recompiles_the_function": (
        """
        from quoted import quoted
        @quoted
        def f():
            return str("a")
        """,
        "import m\ndef test_f(): assert 'a' in m.f().split(chr(39))[1]\n",
        [K, K, S],
        {
            "quoted.py": """
                def quoted(f):
                    names = tuple("repr" if name == "str" else name for name in f.__code__.co_names)
                    f.__code__ = f.__code__.replace(co_names=names)
                    return f
                """
        },
    ),
    "a_test_notices_a_fork": (
        "def f():\n    return 1\n",
        """
        import os, m
        seen = []
        def test_first(): seen.append(os.getpid())
        def test_second(): assert m.f() and seen == [os.getpid()]
        """,
        [K, S],
        {},
    ),
    "a_line_number_moves": (
        "def f():\n    return id(\n        id\n    )\ndef g():\n    return g\n",
        """
        import m
        def test_line(): assert m.g.__code__.co_firstlineno == 5
        def test_f(): m.f()
        """,
        [K, N],
        {},
    ),
    "a_test_needs_rewritten_asserts": (
        "def f():\n    return 1\n",
        """
        import pytest, m
        def test_f():
            with pytest.raises(AssertionError, match="1 == 3"):
                assert m.f() == 3
        """,
        [K, K],
        {},
    ),
    "a_thread_starts_at_import": (
        "def f():\n    return 1\n",
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()
        import m
        def test_f(): assert pool.submit(m.f).result() == 1
        """,
        [K, K],
        {},
    ),
}


def lay_out(root, name):
    source, tests, expected, others = PROJECTS[name]
    for path, text in {"m.py": source, "test_m.py": tests, **others}.items():
        Path(root, path).write_text(dedent(text))
    task = task_for(find_project(root / "m.py"), root / "m.py")
    return task, mutate(task.source, "default"), expected


@pytest.mark.parametrize("name", PROJECTS)
def test_verdicts(runner, tmp_path, name):
    task, mutants, expected = lay_out(tmp_path, name)
    trial = runner.run_project_mutants(task, [], mutants)
    assert trial.baseline.reason is None, trial.baseline
    assert list(trial.verdicts.items()) == [
        (mutant.id, verdict) for mutant, verdict in zip(mutants, expected, strict=True)
    ]


@pytest.mark.parametrize("name", PROJECTS)
def test_those_are_the_verdicts_of_plain_pytest(plain_verdicts, tmp_path, name):
    task, mutants, expected = lay_out(tmp_path, name)
    assert plain_verdicts(task, mutants) == [S if verdict is N else verdict for verdict in expected]


def test_hypothesis_does_not_shrink_a_mutants_failure(runner, tmp_path):
    tests = """
        import os, m
        from hypothesis import given, strategies as st
        failures = []
        @given(st.lists(st.integers(), min_size=20))
        def test_f(items):
            if m.f() != 1 and any(items):
                failures.append(items)
                os._exit(1) if len(failures) > 3 else 1 / 0
        """
    (tmp_path / "m.py").write_text("def f(): return 1")
    (tmp_path / "test_m.py").write_text(dedent(tests))
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    trial = runner.run_project_mutants(task, [], mutate(task.source, "default")[:1])
    assert [*trial.verdicts.values()] == [K]


@pytest.mark.slow
def test_a_package_that_pytest_itself_imports(runner, tmp_path):
    package = shutil.copytree(Path(iniconfig.__file__).parent, tmp_path / "iniconfig")
    (package / "exceptions.py").write_text("class ParseError(Exception):\n    code, spare = 1, 1\n")
    (tmp_path / "test_it.py").write_text(
        "import iniconfig\ndef test_code(): assert getattr(iniconfig.ParseError, 'code', 1) == 1"
    )
    task = task_for(find_project(package), package / "exceptions.py")
    mutants = [mutant for mutant in mutate(task.source, "default") if mutant.replacement == "2"]
    found = runner.run_project_mutants(task, [], mutants).judgements.values()
    assert [(j.verdict, j.test) for j in found] == [(K, "test_it.py::test_code"), (S, None)]

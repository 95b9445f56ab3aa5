"""Plain tests that share one pytest set-up give the verdicts of plain pytest."""

import pytest

from suitesmith.mutants import mutate
from suitesmith.runner.project import find_project, task_for

ROWS = (
    "import logging, os, sys, warnings, m, pytest\nrows = pytest.mark.parametrize('n', range(5))\n"
)
# name: (the module, its tests, a conftest.py)
PROJECTS = {
    "each_row_runs_once": (
        "def limit():\n    return 3",
        "seen = []\n@rows\ndef test_it(n):\n    seen.append(n)\n"
        "    assert seen.count(n) > 1 or n != 3 or m.limit() == 3",
        "",
    ),
    "an_exception_is_false": (
        "def limit():\n    return 3",
        "seen = []\nclass Empty(Exception):\n    def __len__(self): return 0\n"
        "@rows\ndef test_it(n):\n    seen.append(n)\n"
        "    if seen == [0, 1, 2] and m.limit() != 3: raise Empty",
        "",
    ),
    "a_row_is_skipped": (
        "def limit():\n    return 3",
        "@rows\ndef test_it(n):\n    if n == m.limit(): pytest.skip()\n"
        "    if n == 1: pytest.xfail()\n    assert n < 5",
        "",
    ),
    "a_row_must_fail": (
        "def limit():\n    return 3",
        "strict = pytest.mark.xfail(strict=True)\n"
        "@pytest.mark.parametrize('n', [0, 1, pytest.param(3, marks=strict), 1, 0])\n"
        "def test_it(n): assert n < 2 or n != m.limit()",
        "",
    ),
    "pytest_restores_stdout": (
        "import io, sys\ndef quietly():\n    old, sys.stdout = sys.stdout, io.StringIO()\n"
        "    sys.stdout.close()\n    sys.stdout = old",
        "@rows\ndef test_it(n): print(n); m.quietly()",
        "",
    ),
    "pytest_restores_warning_filters": (
        "def limit():\n    return 3",
        "@rows\ndef test_it(n):\n    if n == 1: warnings.simplefilter('ignore')\n"
        "    if n == 3 and m.limit() != 3: warnings.warn('off')",
        "def pytest_configure(config): config.addinivalue_line('filterwarnings', 'error')",
    ),
    "a_bad_log_call_fails": (
        "import logging\ndef note(n):\n    if n == 2:\n        logging.error('%d', n)",
        "@rows\ndef test_it(n): m.note(n)",
        "",
    ),
    "a_hook_resets_state": (
        "count = [0]\ndef bump():\n    count[0] += 1\n    return count[0]",
        "@rows\ndef test_it(n): assert m.bump() < 2",
        "import m\ndef pytest_runtest_setup(): m.count[0] = 0",
    ),
    "a_mutant_changes_the_rows": (
        "SIZES = [1, 2, 3][:2]",
        "@pytest.mark.parametrize('n', m.SIZES)\ndef test_small(n): assert n < 3\n"
        "@rows\ndef test_other(n): pass\ndef test_sum(): assert sum(m.SIZES) == 3",
        "",
    ),
    "a_test_needs_the_others_collected": (
        "LIMIT = 3",
        "@rows\ndef test_other(n): pass\n"
        "def test_count(request): assert len(request.session.items) == 2 * m.LIMIT\n",
        "",
    ),
    "fixtures_keep_their_scopes": (
        "def grow(items):\n    items.append(1)\n    return len(items)",
        "@rows\ndef test_own(n, own): assert m.grow(own) == 1\n"
        "@rows\ndef test_shared(n, shared): assert m.grow(shared) == n + 1",
        "import pytest\n@pytest.fixture\ndef own(): return []\n"
        "@pytest.fixture(scope='module', params='ab')\ndef shared(): return []",
    ),
}


def make(root, source, tests, conftest=""):
    for name, text in {"m.py": source, "test_m.py": ROWS + tests, "conftest.py": conftest}.items():
        (root / name).write_text(text + "\n")
    return task_for(find_project(root / "m.py"), root / "m.py")


@pytest.mark.parametrize("name", PROJECTS)
def test_every_verdict_is_that_of_plain_pytest(runner, plain_verdicts, tmp_path, name):
    task = make(tmp_path, *PROJECTS[name])
    mutants = mutate(task.source, "default")
    found = runner.run_project_mutants(task, [], mutants).verdicts
    verdicts = [found[mutant.id].replace("not_covered", "survived") for mutant in mutants]
    assert verdicts == plain_verdicts(task, mutants)


def test_rows_are_batched_and_the_killer_is_the_row_that_failed(runner, tmp_path):
    task = make(
        tmp_path,
        "def limit():\n    return 3",
        "import traceback\n@rows\ndef test_it(n):\n    limit = m.limit()\n"
        "    calls = [frame.name for frame in traceback.extract_stack()]\n"
        "    seen = '_call_batch' in calls, os.environ['PYTEST_CURRENT_TEST']\n"
        "    assert n != 2 or limit == 3, seen",
    )
    [mutant] = [m for m in mutate(task.source, "default") if m.replacement == "4"]
    judgement = runner.run_project_mutants(task, [], [mutant]).judgements[mutant.id]
    assert judgement.test == "test_m.py::test_it[2]"
    assert "(True, 'test_m.py::test_it[2] (call)')" in judgement.reason

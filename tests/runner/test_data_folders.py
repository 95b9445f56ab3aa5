"""A large folder that git ignores is copied only once a test uses it."""

import os
import sqlite3
import subprocess

import pytest

from suitesmith.errors import InputError
from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.runner import Runner, project
from suitesmith.runner.project import find_project, project_files, sample_of_data, task_for
from suitesmith.runner.secrets import find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.score.scoring import score_project
from suitesmith.suites.hazards import find_hazards

READS = "import m\ndef test_it(): assert m.limit() == int(open('data/rows/7.txt').read())\n"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data/rows").mkdir(parents=True)
    for number in range(600):
        (tmp_path / f"data/rows/{number}.txt").write_text(str(number))
    files = {".gitignore": "data/*\n!.gitkeep\n", "data/.gitkeep": "", "test_m.py": READS}
    for name, text in (files | {"m.py": "def limit():\n    return 7\n"}).items():
        (tmp_path / name).write_text(text)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return tmp_path


def listed(root):
    return {str(path) for path in project_files(find_project(root / "m.py"))}


def verdicts(root, **options):
    score = score_project(find_project(root / "m.py"), root / "m.py", [], workers=2, **options)
    return {judgement.verdict for _, judgement in score.files[0].judgements}, score.reused


def test_it_is_not_copied_or_counted_until_a_test_reads_it(root, monkeypatch):
    monkeypatch.setattr(project, "MAX_FILES", 100)
    os.mkfifo(root / "data/a_pipe")
    assert listed(root) == {".gitignore", "data", "m.py", "test_m.py"}
    (root / "test_m.py").write_text("import m\ndef test_it(): assert m.limit() == 7\n")
    assert verdicts(root) == ({Verdict.KILLED}, 0)
    (root / "test_m.py").write_text(READS)
    with pytest.raises(InputError, match="too large to copy"):
        verdicts(root)


def test_a_change_to_it_voids_the_cached_verdicts(root):
    assert verdicts(root) == ({Verdict.KILLED}, 0)
    assert verdicts(root)[1] > 0
    (root / "data/rows/599.txt").write_text("changed")
    assert verdicts(root) == ({Verdict.KILLED}, 0)


@pytest.mark.parametrize(
    "is_there",
    [
        "os.path.exists('data/rows/7.txt')",
        "os.path.exists('shortcut/rows/7.txt')",
        "any(pathlib.Path().rglob('7.txt'))",
        "os.system('rm data/rows/7.txt') == 0",
    ],
)
def test_a_test_that_would_pass_without_it_still_gets_it(root, is_there):
    (root / "shortcut").symlink_to("data")
    test = f"import os, pathlib, m\ndef test_it():\n    if {is_there}: assert m.limit() == 7\n"
    (root / "test_m.py").write_text(test)
    assert verdicts(root)[0] == {Verdict.KILLED}
    assert (root / "data/rows/7.txt").read_text() == "7"


def test_a_mutant_that_alone_reads_it_gets_it(root, runner):
    source = "def limit(n):\n    return open('data/rows/7.txt').read() if n > 1 else '7'\n"
    (root / "m.py").write_text(source)
    (root / "test_m.py").write_text("import m\ndef test_it(): assert m.limit(1) == '7'\n")
    task = task_for(find_project(root / "m.py"), root / "m.py")
    [mutant] = [m for m in mutate(source, "default") if m.replacement == ">="]
    run = runner.run_project_mutants(task, [], [mutant])
    assert run.verdicts == {mutant.id: Verdict.SURVIVED}


def test_without_the_sandbox_a_large_file_is_copied(root, monkeypatch):
    monkeypatch.setattr(project, "_LINKED_BYTES", 0)
    task = task_for(find_project(root / "m.py"), root / "m.py")
    with Runner(Sandbox(enabled=False)) as runner:
        run = runner.run_suite(task, "def test_it(): open('data/rows/7.txt', 'w').close()")
    assert run.reason is None
    assert (root / "data/rows/7.txt").read_text() == "7"


def test_a_folder_with_code_is_always_copied(root):
    assert "data/rows" not in listed(root)
    (root / "data/rows/made.py").touch()
    assert "data/rows/7.txt" in listed(root)


def test_a_folder_that_git_does_not_ignore_is_copied(root):
    (root / ".gitignore").write_text("data/rows/[0-4]*\n")
    assert not sample_of_data(find_project(root / "m.py"), root.joinpath("data").relative_to(root))


def test_its_files_stay_private(root, runner):
    (root / "data/rows/token.json").write_text('{"key": "hq83hf7w2kd9s"}')
    task = task_for(find_project(root / "m.py"), root / "m.py")
    assert find_secrets(task.project, Sandbox()).redact("is hq83hf7w2kd9s") == "is [secret]"
    suite = READS + (
        "def test_resolved():\n    import pathlib\n"
        "    assert pathlib.Path('data/rows/7.txt').resolve().read_text() == '7'\n"
        "def test_plain(): assert m.limit() == 7\n"
    )
    hazards = find_hazards(runner, task, suite)
    assert {name: hazard.kind for name, hazard in hazards.items()} == {
        "test_it": "private data",
        "test_resolved": "private data",
    }


@pytest.mark.slow
def test_a_database_that_an_import_reads_stays_private(root, runner):
    with sqlite3.connect(root / "data/x.db") as database:
        database.execute("CREATE TABLE t AS SELECT 4217")
    opened = "sqlite3.connect('file:data/x.db?mode=ro', uri=True)"
    (root / "m.py").write_text(
        f"import sqlite3\n[N] = {opened}.execute('SELECT * FROM t').fetchone()"
    )
    task = task_for(find_project(root / "m.py"), root / "m.py")
    hazards = find_hazards(runner, task, "import m\ndef test_it(): assert m.N == 4217\n")
    assert hazards["test_it"].kind == "private data"

"""A large folder that git ignores is read in place, and copied only for tests that write there."""

import subprocess

import pytest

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


def test_it_is_read_in_place_whatever_its_size_and_a_change_to_it_is_seen(root, monkeypatch):
    monkeypatch.setattr(project, "MAX_FILES", 100)
    assert listed(root) == {".gitignore", "data", "m.py", "test_m.py"}
    assert verdicts(root) == ({Verdict.KILLED}, 0)
    assert verdicts(root)[1] > 0
    (root / "data/rows/599.txt").write_text("changed")
    assert verdicts(root) == ({Verdict.KILLED}, 0)


@pytest.mark.parametrize(
    "write",
    [
        "with contextlib.suppress(OSError): open('data/rows/7.txt', 'w').write('0')",
        "subprocess.run('printf 0 > data/rows/7.txt', shell=True, check=True)",
    ],
)
def test_tests_that_write_there_get_a_copy(root, write):
    (root / "test_m.py").write_text(
        f"import contextlib, subprocess, m\ndef test_it():\n    {write}\n"
        "    assert m.limit() - 7 == int(open('data/rows/7.txt').read())\n"
    )
    assert verdicts(root)[0] == {Verdict.KILLED}
    assert (root / "data/rows/7.txt").read_text() == "7"


def test_without_the_sandbox_it_is_copied(root):
    task = task_for(find_project(root / "m.py"), root / "m.py")
    with Runner(Sandbox(enabled=False)) as runner:
        run = runner.run_suite(task, "import os\ndef test_it(): os.remove('data/rows/7.txt')\n")
    assert run.reason is None
    assert (root / "data/rows/7.txt").exists()


@pytest.mark.parametrize("name", [".env", "prod.env", ".ssh/id", ".git/config", "made.py"])
def test_a_link_never_shows_what_a_copy_leaves_out(root, name):
    assert "data/rows" not in listed(root)
    (file := root / "data/rows" / name).parent.mkdir(exist_ok=True)
    file.write_text("KEY = 1")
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

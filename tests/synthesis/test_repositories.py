import io
import shutil
import subprocess
import tarfile
from functools import partial

import pytest

from suitesmith.cache import cache_dir
from suitesmith.corpus.sieve import sifting
from suitesmith.records.funnel import Dropped
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Project, Task
from suitesmith.runner import run_each
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis import requirements
from suitesmith.synthesis.environments import localize, prepare
from suitesmith.synthesis.fetching import Unusable, fetch, key_of
from suitesmith.synthesis.pairing import pair_files
from suitesmith.synthesis.settings import Git, Local, LoopSettings, Sdist, SynthesisSettings
from suitesmith.synthesis.stage import Synthesized, synthesize

SIGN = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
TESTS = "from {}.signs import sign\n\ndef test_a():\n    assert sign(5) == 1\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_git_revision_a_folder_and_an_archive_give_the_same_files(tmp_path):
    repo = write(tmp_path / "repo", {"pkg/a.py": "A = 1\n"})
    (repo / "link.py").symlink_to(write(tmp_path, {"private.py": ""}) / "private.py")
    git = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "One"]):
        subprocess.run([*git, *command], check=True)
    archive = shutil.make_archive(tmp_path / "repo-1.0", "gztar", tmp_path, "repo")
    for number, source in enumerate([Git(str(repo)), Local(str(repo)), Local(archive)]):
        fetch(source, out := tmp_path / str(number))
        assert [p.relative_to(out).as_posix() for p in sorted(out.rglob("*"))] == [
            "pkg",
            "pkg/a.py",
        ]


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "bad.tar.gz", "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("../../escaped"), io.BytesIO())
    with pytest.raises(Unusable, match="not a source distribution"):
        fetch(Local(str(tmp_path / "bad.tar.gz")), tmp_path / "out")
    assert not (tmp_path / "escaped").exists()


def test_a_folder_is_known_by_its_content(tmp_path):
    first, second = (Local(str(write(tmp_path / name, {"a.py": "1"}))) for name in "ab")
    assert key_of(first) == key_of(second)
    write(tmp_path / "b", {"a.py": "2"})
    assert key_of(first) != key_of(second)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_named_requirements_reach_pip(tmp_path, encoding):
    lines = [
        "six>=1  # why",
        "",
        "-e .",
        "--index-url=elsewhere",
        "tool @ file:///tool",
        "tool.tar.gz",
        "old; python_version < '3'",
    ]
    (tmp_path / "requirements.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert requirements.listed(tmp_path) == (["six>=1"], [])


def test_files_are_paired_with_their_tests_by_name_or_by_import(tmp_path):
    root = write(
        tmp_path / "repo",
        {
            **{f"src/pkg/{name}.py": SIGN for name in ("_signs", "other", "alone")},
            "src/pkg/broken.py": "def (",
            "tests/test_signs.py": "",
            "tests/test_misc.py": "from pkg import other\n",
        },
    )
    with sifting(tmp_path) as sieve:
        project = Project(root=str(root), import_roots=("src",))
        pairs = pair_files(Local(str(root)), project, 400, sieve)
    assert {task.module: tests for task, tests in pairs} == {
        "pkg._signs": ("tests/test_signs.py",),
        "pkg.other": ("tests/test_misc.py",),
        "pkg.alone": (),
    }
    assert sieve.funnel.dropped == {"unreadable_file": 1}


def distribution(folder, name, prelude=""):
    setup = f"from setuptools import setup\n{prelude}\n"
    setup += f"setup(name='{name}', packages=['{name}'], install_requires=['six'])\n"
    files = {
        "setup.py": setup,
        f"{name}/__init__.py": "",
        f"{name}/signs.py": "import six\n" + SIGN,
        "tests/test_signs.py": TESTS.format(name) + "def test_stale():\n    assert sign(1) == 2\n",
    }
    return Local(str(write(folder / name, files)))


@pytest.mark.slow
def test_the_stage_builds_confined_skips_failures_and_resumes(runner, scripted, tmp_path):
    escape = tmp_path / "escaped"
    settings = SynthesisSettings(
        repositories=(
            distribution(tmp_path, "good"),
            distribution(tmp_path, "nosy", f"open({str(escape)!r}, 'w')"),
        ),
        held_out=(Local(str(write(tmp_path / "plain", {"signs.py": SIGN}))),),
        loop=LoopSettings(rounds=1, max_mutants=5),
        unseen="default",
    )
    draft = TESTS.format("good")
    replies = (draft, draft + "    assert sign(-1) == sign(0) - 2\n")
    each = partial(run_each, workers=1)
    summary = synthesize(tmp_path / "one", settings, scripted(*replies), each)

    (row,) = read_rows(tmp_path / "one/rows.jsonl", Synthesized)
    assert (row.id, len(row.rounds), row.reference.pass_rate) == ("good:good/signs.py", 2, 0.5)
    assert row.reference.mutation_score == summary.first.mutation_score > 0
    assert summary.last.mutation_score > summary.first.mutation_score
    assert summary.by_round == {"0": summary.first, "1": summary.last}
    assert summary.unseen.last > summary.unseen.first
    dropped = {d.id: d.detail for d in read_rows(tmp_path / "one/dropped.jsonl", Dropped)}
    assert str(escape) in dropped["nosy"]
    assert not escape.exists()

    def never(job, items):
        raise AssertionError("a measurement was repeated")

    synthesize(tmp_path / "two", settings, scripted(*replies), never)
    rows = (tmp_path / "two/rows.jsonl").read_text()
    assert rows == (tmp_path / "one/rows.jsonl").read_text()
    assert str(cache_dir()) not in rows

    (task,) = localize(read_rows(tmp_path / "one/held_out.jsonl", Task), settings)
    assert runner.run_suite(task, TESTS.replace("{}.", "")).reason is None


@pytest.mark.slow
def test_a_file_with_too_few_mutants_gives_way_to_the_next(scripted, tmp_path):
    files = {"a.py": "def one():\n    return 1\n", "signs.py": SIGN}
    settings = SynthesisSettings(
        repositories=(Local(str(write(tmp_path / "plain", files))),),
        files_per_repository=1,
        min_mutants=5,
        loop=LoopSettings(rounds=0),
    )
    teacher = scripted(TESTS.replace("{}.", ""))
    synthesize(tmp_path / "out", settings, teacher, partial(run_each, workers=1))
    assert [row.path for row in read_rows(tmp_path / "out/rows.jsonl", Synthesized)] == ["signs.py"]
    (dropped,) = read_rows(tmp_path / "out/dropped.jsonl", Dropped)
    assert "too few mutants" in dropped.detail


@pytest.mark.slow
def test_a_source_distribution_comes_from_the_index():
    project = prepare(Sdist("inflection==0.5.1"), Sandbox())
    assert "def pluralize" in (cache_dir() / project.root / "inflection/__init__.py").read_text()


def test_a_run_with_no_training_file_scores_zero(scripted, tmp_path):
    settings = SynthesisSettings(repositories=())
    summary = synthesize(tmp_path / "out", settings, scripted(), partial(run_each, workers=1))
    assert summary.last.mutation_score == summary.funnel.kept == 0

import datetime
import json
import os
import subprocess
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.corpus.pool import PoolSettings, families, harvest
from suitesmith.corpus.sources import (
    Repositories,
    Repository,
    Suites,
    TableSource,
    Wheels,
    licences,
)
from suitesmith.errors import InputError, SetupError
from suitesmith.records.funnel import Dropped
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task

MIT = "Copyright\n\nPermission is hereby granted,\nfree of charge, to any person"
BSD = "Redistribution and use in source and binary forms"
BODIES = [
    "return x * 2 + 1 if x > 0 else -x - 3",
    "while x > 9:\n        x = x // 2 - 1\n    return [x, 0, 'a']",
    "return {key: 'v' + key for key in x.split(',') if key != 'k'}",
    "for n in range(1, 5):\n        x += n % 3\n    return x == 7",
]


def function(name, body, parameter="x"):
    body = BODIES[body] if isinstance(body, int) else body
    return f'def {name}({parameter}):\n    """About {name}."""\n    {body}\n\n\n'


def pool(out):
    dev, test = (list(read_rows(out / f"{name}.jsonl", Task)) for name in ("dev", "test"))
    reasons = {row.id: row.reason for row in read_rows(out / "dropped.jsonl", Dropped)}
    return dev, test, {id.rpartition("::")[2]: reason for id, reason in reasons.items()}


def commit(folder, files, day):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{day}T12:00:00Z")
    for command in ["init", "-q"], ["add", "."], [*who, "commit", "-qm", "Change"]:
        subprocess.run(["git", *command], cwd=folder, env=os.environ | dates, check=True)
    return Repository(str(folder))


def test_only_functions_first_committed_after_the_date_are_taken(tmp_path, sieve):
    folder = tmp_path / "owner/project"
    old = function("edited", 0) + function("first_name", 1) + function("moved", 2)
    commit(folder, {"LICENSE": MIT, "a.py": old}, "2026-06-01")
    files = {
        "a.py": function("edited", "return x") + function("renamed", 1) + function("fresh", 3),
        "b é.py": function("moved", 2),
        "tests/c.py": function("helper", 3),
    }
    source = Repositories((commit(folder, files, "2026-06-02"),), datetime.date(2026, 6, 1))
    [task] = source.functions(sieve)
    assert (task.id, task.licence) == ("owner/project:a.py::fresh", "MIT")
    assert len(task.origin.rpartition("@")[2]) == 40
    assert sieve.funnel.dropped == {"too_old": 3}

    commit(folder, {"d.py": function("later", "return -x")}, "2026-07-01")
    assert [task.function for task in source.functions(sieve)] == ["fresh", "later"]
    pinned = Repository(str(folder), task.origin.rpartition("@")[2])
    assert list(Repositories((pinned,), source.after).functions(sieve)) == [task]


def test_a_repository_that_cannot_be_read_is_named(tmp_path, sieve):
    with pytest.raises(InputError, match=f"cannot read {tmp_path}/absent"):
        list(Repositories((Repository(f"{tmp_path}/absent"),)).functions(sieve))
    url = commit(tmp_path / "project", {"a.py": ""}, "2026-01-01").url
    with pytest.raises(InputError, match="at v9: there is no such revision"):
        list(Repositories((Repository(url, "v9"),)).functions(sieve))


def test_a_token_in_an_address_is_not_recorded():
    repository = Repository("https://me:secret@example.com/owner/project.git")
    assert repository.public_url == "https://example.com/owner/project.git"
    assert repository.name == "owner/project"


def test_each_filter_takes_its_own_and_copies_join_families(tmp_path):
    unfit = (
        function("lengthy", "x += 1\n    " * 9 + "return x")
        + function("greek", 0).replace("About", "Σχετικά με")
        + function("needs_object", "return [item.weight * 2 + 1 for item in x]")
        + function("simple", "return x")
        + function("broken", 0, parameter="x=x")
        + function("published", "return sorted(x[1:], key=len)[0] + 'a' + x[-1]")
    )
    projects = {
        "a": (MIT, unfit + function("kept", 0)),
        "b": (BSD, function("copied", 0) + function("own", 1)),
        "c": (MIT, function("short", 3) + function("a_bit_longer", 2)),
        "d": ("GNU General Public License", function("copyleft", 2)),
    }
    repositories = tuple(
        commit(tmp_path / "o" / name, {"LICENSE": terms, "m.py": code}, "2026-01-01")
        for name, (terms, code) in projects.items()
    )
    benchmark = {"source": "def f(y): return sorted(y[2:], key=len)[1] + 'b' + y[-2]"}
    (tmp_path / "benchmark.jsonl").write_text(json.dumps(benchmark))
    settings = PoolSettings(
        sources=(Repositories(repositories),),
        benchmarks=(TableSource(path=f"{tmp_path}/benchmark.jsonl"),),
        max_lines=10,
        min_mutants=5,
        per_repository=1,
        shortest_first=True,
    )
    funnel = harvest(tmp_path / "out", settings)
    dev, test, reasons = pool(tmp_path / "out")
    assert reasons == {
        "lengthy": "length",
        "greek": "ascii_docstring",
        "needs_object": "plain_arguments",
        "simple": "mutants",
        "broken": "importable",
        "published": "contaminated",
        "copied": "duplicate",
        "a_bit_longer": "cap",
        "copyleft": "licence",
    }
    assert sorted([(task.function, task.family) for task in split] for split in (dev, test)) == [
        [("kept", "o/a"), ("own", "o/a")],
        [("short", "o/c")],
    ]
    assert (funnel.read, funnel.kept) == (12, 3)
    assert "| `BSD-2-Clause` | 1 |" in (tmp_path / "out/NOTICE.md").read_text()


def test_files_are_split_by_repository(tmp_path):
    files = [
        Task(id=f"{n}.py", source=function("f", n), family=f"repository {n // 2}") for n in range(4)
    ]
    harvest(tmp_path, PoolSettings(filters=("duplicate", "cap"), reserve=1), files=files)
    dev, test, _ = pool(tmp_path)
    assert sorted([dev, test], key=lambda split: split[0].id) == [files[:2], files[2:]]


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 9), st.integers())
def test_no_family_is_divided(members, reserve, seed):
    tasks = [Task(id=str(n), source="", family=str(family)) for n, family in enumerate(members)]
    dev, test = families.split(tasks, reserve, seed)
    assert sorted(dev + test, key=lambda task: int(task.id)) == tasks
    assert {task.family for task in dev}.isdisjoint(task.family for task in test)
    assert test
    assert bool(dev) == (len(set(members)) > 1)


def test_a_frozen_pool_keeps_its_splits_and_is_cut_across_families(tmp_path):
    rows = [("1", "a", "test"), ("2", "a", "test"), ("3", "b", "Test"), ("4", "c", "dev")]
    rows.append(("5", "d", None))
    source = function("f", 0)
    lines = [json.dumps({"id": i, "family": f, "split": s, "source": source}) for i, f, s in rows]
    lines.append(json.dumps({"id": "6", "split": "test", "source": source, "function": "g"}))
    (tmp_path / "pool.jsonl").write_text("\n".join(lines))
    harvest(tmp_path, PoolSettings(frozen=TableSource(path=f"{tmp_path}/pool.jsonl"), test_size=2))
    dev, test, reasons = pool(tmp_path)
    assert ([task.id for task in dev], [task.id for task in test]) == (["4"], ["1", "3"])
    assert reasons == {"2": "size", "pool.jsonl:5": "malformed", "6": "malformed"}
    assert dev[0].function == "f"


def test_a_frozen_pool_with_no_split_column_is_all_test(tmp_path, shared_file):
    table = TableSource(path=str(shared_file("study_replay.jsonl")), columns={"origin": "repo"})
    harvest(tmp_path, PoolSettings(frozen=table))
    dev, test, _ = pool(tmp_path)
    assert (len(dev), len(test), {task.licence for task in test}) == (0, 66, {"MIT"})


def test_a_wheel_is_downloaded_once_and_never_run(tmp_path, sieve, monkeypatch):
    name = "Suitesmith_Sample-1.0"
    file = tmp_path / f"{name}-py3-none-any.whl"
    with zipfile.ZipFile(file, "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: Suitesmith.Sample\nVersion: 1.0\nLicense: BSD\n"
        wheel.writestr(f"{name}.dist-info/METADATA", metadata)
        wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr(f"{name}.dist-info/LICENSE", BSD)
        code = "# coding: latin-1\nraise SystemExit\n" + function("f", "return 'é'")
        wheel.writestr("sample/__init__.py", code.encode("latin-1"))
        wheel.writestr("sample/old.py", "print 'two'")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    source = Wheels(("suitesmith.sample==1.0",))
    [task] = source.functions(sieve)
    assert (task.origin, task.licence) == ("suitesmith.sample==1.0", "BSD-2-Clause")
    assert "'é'" in task.source
    assert sieve.funnel.dropped == {"unreadable_file": 1}
    file.unlink()
    assert list(source.functions(sieve)) == [task]
    with pytest.raises(SetupError, match=r"sample==2\.0"):
        list(Wheels(("suitesmith.sample==2.0",)).functions(sieve))

    row = {"Wheel": task.origin, "id": task.id, "tests": "def test_f(): ...", "note": 1}
    (path := tmp_path / "suites.jsonl").write_text(f"\ufeff{json.dumps(row)}\r\n\r\n")
    [example] = Suites(str(path)).examples(sieve)
    assert (example.source, example.licence) == (task.source, task.licence)
    assert example.tests == row["tests"]
    path.write_text(json.dumps(row | {"id": "gone"}))
    with pytest.raises(InputError, match="has no pure function gone"):
        list(Suites(str(path)).examples(sieve))


@pytest.mark.parametrize(
    ("text", "name", "permissive"),
    [
        (f"{BSD}. Nor may its name be used to endorse products. {MIT}", "BSD-3-Clause", True),
        ("Apache License\n Version 2.0", "Apache-2.0", True),
        (f"{MIT}. Parts are under the GNU Lesser General Public License", "LicenseRef-GPL", False),
        ("All rights reserved", "NOASSERTION", False),
    ],
)
def test_licences(text, name, permissive):
    assert licences.identify(text) == name
    assert licences.is_permissive(name) == permissive


def test_licence_expressions():
    assert licences.is_permissive("GPL-2.0 OR MIT")
    assert not licences.is_permissive("GPL-2.0 AND MIT")
    assert not licences.is_permissive("GPL-2.0 AND (MIT OR Apache-2.0)")

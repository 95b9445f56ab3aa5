"""What is known to differ on a Mac. `make test-like-macos` runs far more tests that way."""

import mimetypes
import os
from pathlib import Path

from suitesmith.mutants import mutate
from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from tests.like_macos import like_macos

SOURCE = "N = 1\ndef f():\n    return N + 2\n"
SUITE = "import m\ndef test_f(): assert m.f() == 3\n"


def test_mutants_are_still_swapped_into_forks(tmp_path, monkeypatch):
    like_macos(monkeypatch, tmp_path)
    (root := tmp_path / "var" / "shop").mkdir()
    (root / "m.py").write_text(SOURCE)
    (root / "test_m.py").write_text(SUITE)
    task, mutants = task_for(find_project(root / "m.py"), root / "m.py"), mutate(SOURCE, "default")
    with Runner() as runner:
        requests, ask = [], runner.ask
        monkeypatch.setattr(runner, "ask", lambda *job: requests.append(job[-1]) or ask(*job))
        own = runner.run_project_mutants(task, [], mutants)
        graded = runner.run_mutants(task, SUITE, mutants)
    assert {*own.verdicts.values()} == {*graded.verdicts.values()} == {"killed"}
    assert {request["pause"] for request in requests if "pause" in request} == {"tests", "import"}


def test_the_files_of_mimetypes_can_be_read(tmp_path, monkeypatch):
    (known := tmp_path / "mime.types").write_text("text/x-shop shop\n")
    monkeypatch.setattr(mimetypes, "knownfiles", [*mimetypes.knownfiles, str(known)])
    (root := tmp_path / "shop").mkdir()
    (root / "m.py").write_text(f"import mimetypes\nmimetypes.init([{str(known)!r}])\n")
    task = task_for(find_project(root / "m.py"), root / "m.py")
    with Runner() as runner:
        assert runner.run_suite(task, "import m\ndef test_it(): pass").reason is None


def test_a_path_in_another_case_is_spelled_as_on_disk(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "__init__.py").touch()
    (tmp_path / "shop" / "cart.py").write_text(SOURCE)

    def blind(call):
        def with_any_case(path, **options):
            inside = isinstance(path, Path) and path.is_relative_to(tmp_path)
            lower = tmp_path / str(path.relative_to(tmp_path)).lower() if inside else path
            return call(lower, **options)

        return with_any_case

    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, blind(getattr(os, name)))
    typed = tmp_path / "Shop" / "Cart.py"
    project = find_project(typed)
    monkeypatch.setattr("suitesmith.runner.project.read_source", lambda _: SOURCE)
    task = task_for(project, typed)
    assert (task.path, task.module) == ("shop/cart.py", "shop.cart")

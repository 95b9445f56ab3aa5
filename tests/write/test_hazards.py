"""The guard on real files and private data, on pytest files that the search did not write."""

import re

import pytest

from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from suitesmith.sandbox import Sandbox
from suitesmith.suites.hazards import find_hazards

STORE = """
    import functools, os, shutil, tempfile
    from pathlib import Path

    HERE = Path(__file__).parent
    (HERE / "logs").mkdir(exist_ok=True)
    LOG = open(HERE / "logs/app.log", "a", buffering=1)

    def stale(folder):
        return [file for file in folder.iterdir() if file.suffix == ".part"]
    def discard(files):
        for file in files:
            os.remove(file)
    def tidy(folder=HERE / "templates"):
        discard(stale(folder))
    def reset():
        if os.path.exists(path := os.path.expanduser("~/.store")):
            open(path, "w").close()
    def templates():
        return [name.replace(".txt", "") for name in os.listdir(HERE / "templates")]
    def render(out):
        with tempfile.TemporaryDirectory() as folder:
            shutil.move(shutil.copy(HERE / "templates/mail.txt", folder), out)
    @functools.cache
    def token():
        return (HERE / "token.txt").read_text()
    """
SUITE = """
import os, shutil, subprocess, tempfile, pytest, store

@pytest.fixture
def emptied():
    yield
    shutil.rmtree("output", ignore_errors=True)

def test_safe_in_tmp_path(tmp_path):
    (tmp_path / "a.part").touch()
    store.tidy(tmp_path)
    shutil.rmtree(tmp_path)
def test_safe_listing(): assert store.templates() == ["mail"]
def test_safe_copy(tmp_path): store.render(tmp_path / "mail")
def test_safe_though_failing(): assert store.templates() == []
def test_changes_nothing_found(): store.tidy()
def test_changes_home(): store.reset()
def test_changes_temporary(): os.mkdir(tempfile.gettempdir() + "/store")
def test_changes_in_fixture(emptied): pass
def test_changes_open_file(): store.LOG.write("line\\n")
def test_changes_by_process(): subprocess.run(["true"])
def test_changes_through_link(tmp_path):
    (tmp_path / "link").symlink_to(store.HERE / "templates")
    (tmp_path / "link/new").touch()
def test_private_read(): assert store.token()
def test_private_cached(): assert len(store.token()) == 5
def test_private_failing(): assert store.token() == ...
"""


def task_in(root):
    return task_for(find_project(root / "store.py"), root / "store.py")


def test_each_test_is_judged_by_what_it_does(runner, make_project):
    files = {"store.py": STORE, "templates/mail.txt": "Hi", "token.txt": "Zq81x"}
    hazards = find_hazards(runner, task_in(make_project(files | {".gitignore": "/*.txt"})), SUITE)
    kinds = {"changes": "changes files", "private": "private data"}
    named = re.findall(r"def (test_(changes|private)\w+)", SUITE)
    assert {name: hazard.kind for name, hazard in hazards.items()} == {
        n: kinds[k] for n, k in named
    }
    assert hazards["test_changes_home"].reason == "it could change ~/.store, outside its tmp_path"
    assert "token.txt" in hazards["test_private_cached"].reason


def test_data_that_the_import_needs_counts_only_where_it_shows(runner, make_project):
    source = "import json\nSITE = json.load(open('site.json'))\ndef key(): return SITE['key']\n"
    root = make_project({"store.py": source, "site.json": '{"key": "ab"}', ".gitignore": "*.json"})
    suite = """import store
def test_type(): assert type(store.key()) is str
def test_unrelated_failure(): assert 1 + 1 == ...
def test_value(): assert store.key().encode().hex() == "6162"
def test_blank(): assert [0] * 500 + [store.key()] + [0] * 500 == ...
"""
    assert set(find_hazards(runner, task_in(root), suite)) == {"test_value", "test_blank"}


@pytest.mark.parametrize("start", ["open('notes', 'w')", "def test_exit(): os._exit(0)"])
def test_top_level_code_and_a_run_cut_short_count_against_the_rest(runner, make_project, start):
    suite = f"import os\n{start}\ndef test_it(): pass\n"
    assert "test_it" in find_hazards(runner, task_in(make_project({"store.py": ""})), suite)


def test_a_granted_variable_is_private(make_project, monkeypatch):
    monkeypatch.setenv("STORE_KEY", "abc")
    task = task_in(make_project({"store.py": "import os\nSIZE = len(os.environ['STORE_KEY'])"}))
    suite = "import store\ndef test_size(): assert store.SIZE == 3\ndef test_other(): pass\n"
    with Runner(Sandbox(env=("STORE_KEY",))) as runner:
        assert find_hazards(runner, task, suite) == {
            "test_size": ("private data", "it depends on $STORE_KEY")
        }

"""What `write` must never put into a file, and how it reports its own faults."""

import subprocess
import sys

import pytest

from suitesmith.cli import main
from suitesmith.guest.search import supervising
from suitesmith.search import finding
from suitesmith.search.reports import Report

KEY, PASSWORD, URL = (
    "sk-live-4fT9qLx27Bw",
    "hunter2-Zebra-91",
    "postgres://bob:Xy77qpw0@db.corp/main",
)
CLIENT = """
import hashlib
import os
import tomllib
from pathlib import Path

import local_settings

DATABASE = os.environ.get("DATABASE_URL", "")
FINGERPRINT = hashlib.md5(local_settings.API_KEY.encode()).hexdigest()


def header():
    return "Bearer " + local_settings.API_KEY


def password():
    return tomllib.loads(Path(__file__).with_name("secrets.toml").read_text())["password"]


def database():
    return DATABASE, os.environ.get("DATABASE_URL")


def fingerprint():
    return FINGERPRINT
"""


def test_a_binary_key_is_a_secret_too(make_project, monkeypatch):
    vault = """
        from pathlib import Path
        KEY = Path(__file__).with_name("key.bin").read_bytes()
        def on_import(): return KEY.hex()
        def when_called(): return Path(__file__).with_name("key.bin").read_bytes().hex()
        """
    key = bytes(range(130, 162))
    files = {"vault.py": vault, ".gitignore": "key.bin\n", "key.bin": key}
    monkeypatch.chdir(root := make_project(files))
    subprocess.run(["git", "init", "-q"], check=True)
    assert main(["write", "vault.py", "--out", "test_it.py"]) == 0
    suite = (root / "test_it.py").read_text()
    assert key.hex()[:16] not in suite
    assert b"test-key".hex() in suite


def test_no_secret_reaches_the_file_or_the_summary(make_project, monkeypatch, capsys):
    files = {"client.py": CLIENT, ".gitignore": "local_settings.py\nsecrets.toml\n"}
    files |= {"local_settings.py": f'API_KEY = "{KEY}"', "secrets.toml": f'password = "{PASSWORD}"'}
    monkeypatch.chdir(root := make_project(files))
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.setenv("DATABASE_URL", URL)
    assert main(["write", "client.py", "--out", "test_it.py", "--allow-env", "DATABASE_URL"]) == 0
    suite, summary = (root / "test_it.py").read_text(), "".join(capsys.readouterr())
    for secret in (KEY, PASSWORD, "Xy77qpw0", "db.corp"):
        assert secret not in suite + summary
    assert 'header() == "Bearer test-api_key"' in suite
    assert "database()" in suite
    assert "fingerprint() ==" not in suite
    assert "fingerprint: " in summary


CLEANER = """
import os
import shutil
from pathlib import Path

HERE = Path(__file__).parent


def clean_build():
    shutil.rmtree(HERE / "output", ignore_errors=True)


def clean_log():
    if (HERE / "run.log").exists():
        (HERE / "run.log").unlink()


def clean_cache():
    shutil.rmtree(os.path.expanduser("~/cache"), ignore_errors=True)
"""


def test_the_tests_touch_none_of_the_users_files(make_project, monkeypatch, tmp_path):
    monkeypatch.chdir(root := make_project({"cleaner.py": CLEANER}))
    assert main(["write", "cleaner.py", "--out", "test_it.py", "--budget", "2"]) == 0
    precious = [root / "output/kept", root / "run.log", tmp_path / "cache/kept"]
    for file in precious:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    subprocess.run(command, env={"HOME": str(tmp_path)}, check=True, capture_output=True)
    assert all(file.exists() for file in precious)
    suite = (root / "test_it.py").read_text()
    assert all(f"clean_{name}()" in suite for name in ("build", "log", "cache"))


def test_a_fault_in_one_search_is_reported_and_the_others_go_on(tmp_path):
    def faulty(supervision, folder):
        raise IndexError("our own slip")

    first, second = supervising.run_all([faulty, lambda *_: {"cases": []}], str(tmp_path), 2)
    assert "IndexError: our own slip" in first["fault"]
    assert second == {"cases": []}


def test_a_fault_of_ours_is_status_2_once_the_file_is_written(make_project, monkeypatch, capsys):
    def with_a_fault(*arguments):
        return [
            *finding.find_cases(*arguments),
            Report("other", fault="Traceback\nIndexError: slip"),
        ]

    monkeypatch.setattr("suitesmith.write.searching.find_cases", with_a_fault)
    monkeypatch.chdir(root := make_project({"one.py": "def one():\n    return 1\n"}))
    assert main(["write", "one.py", "--out", "test_one.py"]) == 2
    assert "one() == 1" in (root / "test_one.py").read_text()
    summary, error = capsys.readouterr()
    assert "one.py: no score" in summary
    assert "mutation score" not in summary
    assert "a fault of ours stopped the search of other: IndexError: slip" in error
    assert "Traceback" not in error


@pytest.mark.slow
def test_a_new_file_never_takes_a_name_that_stops_collection(make_project, monkeypatch, capsys):
    files = {"shop/__init__.py": "", "shop/cart.py": "def one():\n    return 1\n"}
    monkeypatch.chdir(root := make_project(files | {"tests/test_cart.py": "def test_it(): pass"}))
    assert main(["write", "shop/cart.py", "--out", "tests/new/test_cart.py"]) == 2
    assert "another test file of that name" in capsys.readouterr().err
    assert main(["write", "shop", "--out", "tests/new"]) == 0
    assert [file.name for file in (root / "tests/new").iterdir()] == ["test_cart_generated.py"]

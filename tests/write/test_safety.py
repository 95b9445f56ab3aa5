"""What `write` must never put into a file, and how it reports its own faults."""

import os
import re
import subprocess

import pytest

from suitesmith.cli import main
from suitesmith.guest.search.run import supervising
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
    assert 'fingerprint() == "test-fingerprint"' in suite


CLEANER = """
import glob
import logging
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
SPOOL = os.path.join(tempfile.gettempdir(), "spool")
STATE = Path.home() / "cache"
LOG = logging.getLogger("cleaner")
LOG.addHandler(logging.FileHandler(HERE / "cleaner.txt"))
DATABASE = sqlite3.connect(HERE / "made.db")
DATABASE.execute("create table if not exists jobs (id)")


def clean_build():
    LOG.warning("cleaning")
    shutil.rmtree(HERE / "output", ignore_errors=True)

def clean_log():
    if (HERE / "run.log").exists():
        (HERE / "run.log").unlink()

def clean_cache():
    shutil.rmtree(os.path.expanduser("~/cache"), ignore_errors=True)

def clean_state():
    for file in STATE.glob("*"):
        file.write_text("")

def clean_old(folder=HERE / "uploads"):
    for entry in os.scandir(folder):
        if time.time() - entry.stat().st_mtime > 10**9:
            os.rename(entry.path, entry.path + ".old")

def clean_beside():
    for file in Path(__file__).parent.glob("*.log"):
        file.unlink()

def clean_here():
    for name in glob.glob("*.log"):
        os.truncate(name, 0)

def clean_spool():
    shutil.rmtree(SPOOL, ignore_errors=True)

def clean_temporary():
    shutil.rmtree(Path(tempfile.gettempdir(), "spool"), ignore_errors=True)

def clean_by_process():
    subprocess.run(["rm", "-rf", str(HERE / "output")])

def forget_jobs():
    with DATABASE:
        return DATABASE.execute("delete from jobs").rowcount
"""


def test_the_tests_touch_none_of_the_users_files(written, passes, tmp_path, capsys):
    root, suite = written({"m.py": CLEANER, "uploads/.keep": ""})
    precious = [root / name for name in ("output/kept", "run.log", "uploads/photo")]
    precious += [tmp_path / "cache/kept", tmp_path / "spool/kept"]
    for file in precious:
        file.parent.mkdir(exist_ok=True)
        file.write_text("precious")
        os.utime(file, (0, 0))
    passes(root, HOME=str(tmp_path), TMPDIR=str(tmp_path))
    assert {file.read_text() for file in precious} == {"precious"}
    untested = {name for name in re.findall(r"def (\w+)", CLEANER) if f" {name}(" not in suite}
    assert untested.isdisjoint({"clean_cache", "clean_here", "clean_spool", "clean_temporary"})
    assert "it could change made.db, outside its tmp_path" in capsys.readouterr().out


def test_ignored_data_is_made_up_or_left_out_wherever_it_lies(written, capsys):
    source = """
        import functools, json, sqlite3
        from pathlib import Path
        HERE = Path(__file__).parent
        SITE = json.loads((HERE / "build/app.json").read_text())
        class Table:
            def __init__(self):
                self.__rows = iter((HERE / "people.csv").read_text().split()[::-1])
                self.peek = lambda row=next(self.__rows): row
        TABLE = Table()
        def pin(): return SITE["pin"], SITE["users"]
        def newest(): return TABLE.peek()
        def double(n: int): return n * 2
        """
    rows = "".join(f"user{n},x\n" for n in range(9000)) + "zoe,Qm3x\n"
    files = {"m.py": source, ".gitignore": "build/\n*.csv\n", "people.csv": rows}
    _, suite = written(files | {"build/app.json": '{"pin": 7391, "users": {"zoe": "Qm3x"}}'})
    assert not re.search("zoe|Qm3x|7391", suite + "".join(capsys.readouterr()))
    assert "pin()" in suite
    assert "double(" in suite


def test_what_existing_tests_read_from_ignored_files_is_no_argument(written):
    test = """
        from pathlib import Path
        from m import is_member
        def test_it():
            assert is_member(Path("people.txt").read_text().split()[-1])
        """
    source = "def is_member(code):\n    return sum(code.encode()) == 627 and code.upper()\n"
    people = "filler\n" * 9000 + "qzvkx/\n"
    files = {"m.py": source, ".gitignore": "*.txt", "people.txt": people}
    assert "qzvkx" not in written(files | {"test_old.py": test})[1]


def test_values_read_on_import_are_the_same_on_every_machine(written, passes, tmp_path):
    settings = """
        import configparser, os
        def _flag(name): return os.getenv(name) == "yes"
        DEBUG = _flag("APP_DEBUG")
        RC = configparser.ConfigParser()
        RC.read(os.path.expanduser("~/.apprc"))
        WIDTH = RC.getint("app", "width", fallback=80)
        """
    source = """
        import dataclasses, os
        import settings
        from settings import WIDTH
        RULE = "-" * (WIDTH // 20)
        if os.environ.get("TERM", "").startswith("xterm"):
            def bold(text: str): return f"*{text}*"
        else:
            def bold(text: str): return text + "!"
        class Config:
            REGION = os.environ.get("APP_REGION", "eu")
        @dataclasses.dataclass
        class Job:
            queue: str = os.getenv("APP_QUEUE", "main")
        def rule(): return RULE
        def mode(): return "debug" if settings.DEBUG else "quiet"
        def host(): return Config.REGION + ".example.com"
        def queue(): return Job().queue
        def greet(name=os.getenv("APP_NAME", "you")): return "hi " + name
        """
    root, suite = written({"m.py": source, "settings.py": settings})
    (tmp_path / ".apprc").write_text("[app]\nwidth = 200\n")
    variables = {f"APP_{name}": "yes" for name in ("DEBUG", "REGION", "QUEUE", "NAME")}
    passes(root, HOME=str(tmp_path), TERM="xterm", **variables)
    assert all(f"{name}(" in suite for name in ("rule", "mode", "host", "queue", "greet"))


@pytest.mark.parametrize(
    "listing", ["os.listdir()", "[e.name for e in os.scandir()]", "next(os.walk('.'))[2]"]
)
def test_the_order_of_a_listing_is_never_pinned(written, listing):
    source = f"""
        import os
        def names():
            for name in "bca":
                open(name, "w").close()
            return {listing}
        """
    assert 'assert sorted(names()) == ["a", "b", "c"]' in written({"m.py": source})[1]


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

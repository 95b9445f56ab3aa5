import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import psutil
import pytest

from suitesmith.mutants import mutate

SHOP = {
    "pyproject.toml": "[project]\nname = 'shop'\n",
    "src/shop/__init__.py": "",
    "src/shop/prices.py": """
        def is_free(total):
            return total >= 50

        def tax(net):
            return net / 5

        def unused():
            return 1

        def debug():  # pragma: no mutate
            return 2
        """,
    "tests/test_prices.py": """
        from shop.prices import is_free, tax

        def test_free():
            assert is_free(51) and not is_free(1)

        def test_tax():
            assert tax(10) == 2
        """,
}


@pytest.fixture
def score(suitesmith, files):
    files(SHOP)
    return lambda *words: suitesmith("score", "src/shop", "--workers", 1, *words)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def tree():
    return {path: path.stat().st_ctime_ns for path in Path().rglob("*")}


def test_survivors_totals_and_an_untouched_tree(score):
    before = tree()
    assert score("--tests", "tests")[:2] == (
        0,
        "src/shop/prices.py:2: survived (compare)\n"
        "  -     return total >= 50\n"
        "  +     return total > 50\n\n"
        "src/shop/prices.py:2: survived (boundary)\n"
        "  -     return total >= 50\n"
        "  +     return total >= 51\n\n"
        "src/shop/prices.py: not covered, no test runs line 8\n"
        "src/shop/prices.py: skipped by pragma, line 11\n"
        "8 mutants: 4 killed, 2 survived, 2 not covered, 0 timed out, 0 crashed\n"
        "Mutation score: 50.0%\n",
    )
    assert tree() == before


def test_the_json_report_locates_each_mutant(score):
    edit("src/shop/prices.py", "return 1", "return ('é', 1 +\n 1)")
    score("--json", "report.json")
    file = json.loads(Path("report.json").read_text())["files"]["src/shop/prices.py"]
    lines = file["source"].splitlines(keepends=True)

    def offset(at):
        return len("".join(lines[: at["line"] - 1])) + at["column"] - 1

    def applied(mutant):
        start, end = (offset(mutant["location"][edge]) for edge in ("start", "end"))
        return file["source"][:start] + mutant["replacement"] + file["source"][end:]

    expected = {mutant.apply(file["source"]) for mutant in mutate(file["source"], "default")}
    assert set(map(applied, file["mutants"])) == expected
    statuses = {mutant["status"] for mutant in file["mutants"]}
    assert statuses == {"Killed", "Survived", "NoCoverage", "Ignored"}


def test_the_json_report_follows_the_published_schema(score, tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("the schema is published on npm, which is not installed")
    folder = tmp_path_factory.mktemp("schema")
    fetch = ["npm", "pack", "mutation-testing-report-schema@3.9.0", "--ignore-scripts"]
    subprocess.run(fetch, cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        schema = json.load(package.extractfile("package/src/mutation-testing-report-schema.json"))
    score("--json", "report.json")
    pytest.importorskip("jsonschema").validate(json.loads(Path("report.json").read_text()), schema)


def kept(ran):
    return int((re.search(r"(\d+) verdicts kept", ran.out) or [0, 0])[1])


def test_a_rerun_redoes_only_what_an_edit_affects(score):
    assert [kept(score()), kept(score())] == [0, 8]
    edit("src/shop/prices.py", "def is_free", "# Delivery.\ndef is_free")
    edit("src/shop/prices.py", "net / 5", "net * 0.2")
    assert kept(score()) == 5
    edit("tests/test_prices.py", "is_free(51)", "is_free(50)")
    ran = score()
    assert (kept(ran), "0 survived" in ran.out) == (5, True)


def test_an_edit_to_code_that_only_a_mutant_runs_counts(suitesmith, files):
    source = "def f(n):\n    return g() if n > 0 else n\ndef g():\n    return int()\n"
    files({"m.py": source, "test_m.py": "from m import f\ndef test_f(): assert f(0) == 0\n"})
    assert "n >= 0" in suitesmith("score", "m.py", "--workers", 1).out
    edit("m.py", "int()", "str()")
    assert "n >= 0" not in suitesmith("score", "m.py", "--workers", 1).out


def test_settings_and_thresholds(score):
    edit("pyproject.toml", "[project]", "[tool.suitesmith]\nfail_under = 51\n[project]")
    assert (score().status, score("--fail-under", 50).status) == (1, 0)
    edit("pyproject.toml", "fail_under", "fail_over")
    assert score()[::2] == (
        2,
        f"suitesmith: {Path.cwd()}/pyproject.toml: [tool.suitesmith]: "
        "Object contains unknown field `fail-over`\n",
    )


def test_since(score):
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    assert score("--since", "HEAD", "--fail-under", 90)[:2] == (0, "No mutants, so no score.\n")
    edit("src/shop/prices.py", "net / 5", "net * 0.2")
    assert "3 mutants: 3 killed" in score("--since", "HEAD").out
    assert score("--since", "nowhere").status == 2


@pytest.mark.parametrize(
    ("tests", "status", "message"),
    [
        ("def test_a(): pass\ndef test_b(): 1 / 0", 1, "test_prices.py::test_b: ZeroDivisionError"),
        ("import numpy_of_mine", 1, "No module named 'numpy_of_mine'"),
        ("", 1, "collects no tests"),
        ("def test_a(): pass", 2, "never import src/shop"),
        ("import socket\ndef test_a(): socket.socket()", 1, "--allow-port"),
    ],
)
def test_no_score_without_passing_tests(score, files, tests, status, message):
    files({"tests/test_prices.py": tests})
    ran = score()
    assert (ran.status, ran.out, message in ran.err) == (status, "", True)


def test_declared_encodings_and_windows_line_ends(suitesmith):
    Path("m.py").write_bytes(b"# coding: latin-1\r\ndef f():\r\n    return '\xe9'\r\n")
    Path("test_m.py").write_bytes("\ufeffimport m\r\ndef test_f(): assert m.f() == 'é'".encode())
    assert "2 mutants: 2 killed" in suitesmith("score", "m.py", "--tests", "test_m.py").out


def test_the_projects_own_environment_and_not_its_installed_copy(score, files):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    [packages] = Path(".venv").glob("lib/*/site-packages")
    files({packages / "only_here.py": "", packages / "shop/__init__.py": "raise SystemExit"})
    edit("tests/test_prices.py", "from shop", "import only_here\nfrom shop")
    assert "4 killed" in score().out


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_leaves_nothing_behind(suitesmith, files, tmp_path_factory, how):
    scratch = tmp_path_factory.mktemp("scratch")
    stall = (
        "import time, m\ndef test_f():\n    m.f() == 1 or (open('stalled', 'w'), time.sleep(99))"
    )
    files({"m.py": "def f():\n    return 1\n", "test_m.py": stall})
    before = tree()
    command = [sys.executable, "-m", "suitesmith", "score", "m.py", "--workers", "2"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while not any("stalled" in names for _, _, names in os.walk(scratch)):
            assert process.poll() is None
            time.sleep(0.02)
        started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
    _, alive = psutil.wait_procs(started, timeout=20)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert (list(scratch.iterdir()), tree()) == ([], before)

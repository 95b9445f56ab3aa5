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
from suitesmith.sandbox import Sandbox
from suitesmith.score.settings import workers_for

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
        "src/shop/prices.py:2: survived (compare, boundary)\n"
        "  -     return total >= 50\n"
        "  +     return total > 50\n"
        "  id: src/shop/prices.py:compare:2:11-2:22:GtE\n"
        "  +     return total >= 51\n"
        "  id: src/shop/prices.py:boundary:2:20-2:22:plus1\n"
        "  run by: tests/test_prices.py::test_free\n\n"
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


def test_a_verdict_stands_only_while_nothing_that_tests_can_read_changes(score, tmp_path_factory):
    granted = tmp_path_factory.mktemp("granted")

    def again():
        return kept(score("--allow-read", granted, "--json", "report.json"))

    assert [again(), again()] == [0, 8]
    for new in (Path("only_a_mutant_opens_this.txt"), granted / "data.txt"):
        new.touch()
        assert again() == 0


def test_words_after_two_dashes_go_to_pytest_and_the_refusal_says_so(score, files):
    files({"tests/test_bad.py": "def test_bad():\n    assert [1] == [2]\n"})
    refusal = score()
    assert (refusal.status, "E       assert [1] == [2]" in refusal.err) == (1, True)
    advice = refusal.err.rpartition("add: ")[2].split()
    assert advice == ["--", "--deselect", "tests/test_bad.py::test_bad"]
    assert "4 killed" in score(*advice).out


def test_nothing_under_the_source_is_left_out_in_silence(score, files):
    code = "def g(x):\n    return x > 5\n"
    names = ["ab_test.py", "setup.py", "test/client.py", "old.py", "vendor/lib.py"]
    files({f"src/shop/{name}": code for name in names})
    files({"src/shop/tests/test_a.py": "def test_a(): pass", "src/shop/tests/helper.py": code})
    settings = "[tool.suitesmith]\nomit = '*/old.py'\nexclude = 'vendor'\n"
    edit("pyproject.toml", "[project]", f"{settings}[project]")
    said = dict(re.findall(r"(?m)^src/shop/(\S+): (not \w+)", score().out))
    assert said == {
        **dict.fromkeys(["ab_test.py", "prices.py", "setup.py", "test/client.py"], "not covered"),
        **dict.fromkeys(["old.py", "tests", "vendor"], "not mutated"),
    }


def test_no_secret_reaches_a_report_the_terminal_or_the_cache(suitesmith, files):
    key = "sk-9fQ2xLw7TzB4hJv8"
    tests = """
        import pytest, local_settings as s
        @pytest.mark.parametrize("key", [s.KEY])
        def test_header(key):
            if not s.header().startswith("Bear"):
                raise ValueError(s.header()[::-1] + key)
        """
    source = f"KEY = '{key}'\ndef header():\n    return 'Bearer ' + KEY[0:]\n"
    files({".gitignore": "local_*", "app/local_settings.py": source, "test_app.py": tests})
    ran = suitesmith("score", "app", "--tests", ".", "--json", "r.json", "--markdown", "r.md")
    assert "survived (" in ran.out
    files({"test_more.py": "import local_settings as s\ndef test_key(): assert s.KEY == ''"})
    refusal = suitesmith("score", "app", "--tests", ".")
    assert refusal.status == 1
    stored = [Path("r.json"), Path("r.md"), *Path(os.environ["SUITESMITH_CACHE"]).glob("judge*")]
    said = ran.out + ran.err + refusal.err + "".join(str(file.read_bytes()) for file in stored)
    assert [text for text in (key[3:12], key[12:3:-1], "Bearer") if text in said] == []


def test_a_report_replaces_only_an_earlier_one(score):
    refused = [score("--json", "pyproject.toml"), score("--html", "src/shop/prices.py", "--force")]
    assert [ran.status for ran in refused] == [2, 2]
    Path("notes.md").write_text("mine")
    assert score("--markdown", "notes.md").status == 2
    assert [score("--markdown", "notes.md", *force).status for force in (["--force"], [])] == [0, 0]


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


def test_settings_hold_the_sources_and_pytests_words(suitesmith, files, monkeypatch):
    files(SHOP | {"tests/test_bad.py": "def test_bad(): assert 0"})
    settings = "sources = 'src/shop/prices.py::tax'\npytest-args = '-k \"not bad\"'"
    edit("pyproject.toml", "[project]", f"[tool.suitesmith]\n{settings}\n[project]")
    monkeypatch.chdir("tests")
    assert "3 mutants: 3 killed" in suitesmith("score").out


def test_a_granted_service_gets_one_notice_and_one_worker(suitesmith, files):
    files(SHOP)
    assert suitesmith("accept", "--all", "--allow-sockets").err.count("will write to") == 1
    assert [workers_for(asked, Sandbox(sockets=True)) for asked in (None, 3)] == [1, 3]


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
        (
            "import socket\ndef test_a(): socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
            1,
            "--allow-port",
        ),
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

"""From a survivor to a test: `write --since`, `--mutant` and `--append`, on a real git history."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.cli import main
from suitesmith.write.appending import appended, keeps_every_line

RATES = """\
def postage(grams: int) -> int:
    return 85 if grams <= 100 else 155


def untested(n: int) -> int:
    return n * 3
"""
BONUS = """

def bonus(years: int) -> int:
    return 50 if years > 4 else 10
"""
OLD = """\
\ufeff# Keep   this layout.
from rates import postage
def test_postage( ):
    assert postage(20)==85
def bonus(): 'A helper with the name of the new function.'""".replace("\n", "\r\n").encode()


@pytest.fixture
def root(make_project, monkeypatch):
    monkeypatch.chdir(root := make_project({"rates.py": RATES, "tests/test_rates.py": OLD}))
    for words in (
        "init -qb main",
        "add .",
        "-c user.name=A -c user.email=a@example.com commit -qm a",
    ):
        subprocess.run(["git", *words.split()], check=True)
    return root


@pytest.mark.slow
def test_since_appends_tests_for_just_the_change(root, capsys):
    (root / "rates.py").write_text(RATES + BONUS)
    command = ["write", "rates.py", "--since", "main", "--out", "tests", "--append"]
    assert main(command) == 0
    grown = (root / "tests/test_rates.py").read_bytes()
    added = b"import pytest\r\nfrom rates import bonus as bonus_\r\n"
    assert grown.replace(added, b"").startswith(OLD)
    assert grown.index(added) < grown.index(b"def test_postage")
    assert b"noqa" not in grown
    assert grown.count(b"\n") == grown.count(b"\r\n")
    assert b"untested" not in grown
    assert b"postage" not in grown.replace(added, b"").removeprefix(OLD)
    assert re.search(r"Added \d cases to tests/test_rates.py", capsys.readouterr().out)
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True)
    assert main(["score", "rates.py", "--since", "main", "--max-survivors", "0"]) == 0
    assert main(command) == 0
    assert (root / "tests/test_rates.py").read_bytes() == grown


@pytest.mark.slow
def test_since_gives_pytest_its_arguments_when_it_looks_for_lost_checks(root, capsys):
    weaker = "import rates\ndef test_postage(): rates.postage(20)\ndef test_broken(): 1 / 0\n"
    (root / "tests/test_rates.py").write_text(weaker)
    command = ["write", "rates.py", "--since", "main", "--out", "tests/test_more.py"]
    assert main([*command, "--", "-k", "not broken"]) == 0
    assert "postage(" in (root / "tests/test_more.py").read_text()


def test_a_survivors_id_gets_a_test_that_kills_it(root, capsys):
    main(["score", "rates.py:2"])
    name = re.search(r"rates\.py:\w+:\S+", capsys.readouterr().out)[0]
    assert main(["write", "--mutant", name, "--out", "tests/test_more.py"]) == 0
    assert re.search(r"(?s)\(1 of 1\).*Wrote 1 case", capsys.readouterr().out)
    assert main(["score", "--mutant", name, "--max-survivors", "0"]) == 0


def test_no_change_writes_nothing(root, capsys):
    assert main(["write", ".", "--since", "main", "--out", "tests", "--append"]) == 0
    assert "no mutant in what has changed since main" in capsys.readouterr().out
    assert (root / "tests/test_rates.py").read_bytes() == OLD


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out tests/test_a.py", "name a SOURCE"),
        ("--mutant rates.py:gone:1:1 --out tests/test_a.py", "there is no mutant"),
        ("rates.py --since nowhere --out tests/test_a.py", "--since nowhere"),
        ("rates.py --out rates.py --append", "would replace the input"),
        ("rates.py --out tests/test_torn.py --append", "test_torn.py:1: "),
    ],
)
def test_bad_requests_are_named(root, capsys, arguments, message):
    (root / "tests/test_torn.py").write_text("def (")
    assert main(["write", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert (root / "rates.py").read_text() == RATES


BINDINGS = [
    "import datetime",
    "from datetime import datetime",
    "from datetime import date as datetime",
    "import os.path",
    "import os",
    "from posixpath import join as os",
    "os = 3",
    "def datetime(): pass",
    "from math import pow",
    "kept = pow",
]


@given(*[st.lists(st.sampled_from(BINDINGS), min_size=1, max_size=3)] * 2)
def test_every_name_keeps_its_meaning_in_both_parts(old, new):
    def module(lines, reader):
        exec(text := "\n".join(sorted(lines, key=lambda line: "import" not in line)), names := {})
        seen = ", ".join(
            name for name in ("datetime", "os", "pow") if name in names or name == "pow"
        )
        return f"{text}\ndef {reader}():\n    return [{seen}]\n"

    def meanings(text, reader):
        exec(text, names := {})
        return [re.sub(r"_+ at 0x\w+| at 0x\w+", "", repr(each)) for each in names[reader]()]

    existing, suite = module(old, "before"), module(new, "after")
    whole = appended(existing, suite)
    assert keeps_every_line(existing, whole)
    assert meanings(whole, "before") == meanings(existing, "before")
    assert meanings(whole, "after") == meanings(suite, "after")

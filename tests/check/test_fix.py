"""`check --fix` fills blanks and adds imports, and changes nothing else."""

import subprocess
from pathlib import Path

import pytest

FEE = ("--source", "shop/cart.py::fee")
BEFORE = '''\
"""Caf\xe9."""
import os


def test_fee( ):  # odd layout
    assert fee(10)==...
    assert (lines({"\xe9": 1})) == ...
    assert validate(1) == ...
    assert Decimal(fee(1)) == 5 or os
def test_stated():
    assert fee(10) == 4
    assert fee(11) == ...
def test_changing():
    if fee(1) == ...:
        return
    assert year() == ...
def test_lazy():
    assert iter([fee(1) + 2]) == ...

'''
IMPORTS = "from decimal import Decimal\nfrom shop.cart import fee, lines, validate, year\n"
AFTER = (
    BEFORE.replace("==...", "==5")
    .replace("1})) == ...", '1})) == ["\xe9: 1"]')
    .replace("validate(1) == ...", "validate(1) is None")
    .replace(
        "iter([fee(1) + 2]) == ...",
        "list(iter([fee(1) + 2])) == [7]",
    )
    .replace("import os\n", f"import os\n{IMPORTS}")
)


@pytest.mark.parametrize(
    "stored",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
    ids=["mark and CRLF", "latin-1"],
)
def test_only_blanks_and_imports_change(project, check, stored):
    Path("test_cart.py").write_bytes(stored(BEFORE))
    status, found = check("test_cart.py", *FEE, "--fix", "--json")
    assert Path("test_cart.py").read_bytes() == stored(AFTER)
    assert status == 1
    assert "left `fee(11) == ...`: no test gets this far" in found["fixed"]
    assert "left `year() == ...`: its value differs between cases or runs" in found["fixed"]


def test_nothing_changes_without_fix(project, check):
    text = "from shop.cart import fee\ndef test_a():\n    assert fee(1) == ...\n"
    project({"test_cart.py": text})
    status, out = check("test_cart.py", *FEE)
    assert (status, Path("test_cart.py").read_text()) == (1, text)
    assert "a blank, which --fix fills; got 5" in out


def test_a_secret_is_neither_filled_in_nor_shown(project, check, monkeypatch):
    monkeypatch.setenv("API_KEY", "made-up-Zq81xKey47" * 9)
    tests = "import os\ndef test_a():\n    assert os.environ['API_KEY'] == ...\n"
    project({"test_key.py": tests + "def test_b():\n    assert not os.environ['API_KEY']\n"})
    _, out = check("test_key.py", "--fix", "--allow-env", "API_KEY")
    assert "made-up" not in out + Path("test_key.py").read_text()
    assert "$API_KEY" in out


def test_no_blank_is_filled_from_ignored_data_or_in_a_test_that_changes_real_files(project, check):
    subprocess.run(["git", "init", "-q"], check=True)
    text = """\
from pathlib import Path
def test_private():
    assert Path("clients.txt").read_text()[::-1] == ...
def test_harmful():
    assert len("a") == ...
    Path("log.txt").unlink(missing_ok=True)
"""
    project({"test_files.py": text, ".gitignore": "clients.txt", "clients.txt": "mallory"})
    _, out = check("test_files.py", "--fix")
    assert Path("test_files.py").read_text() == text
    assert "yrollam" not in out
    assert "could change log.txt" in out

"""Each mend of a suite's text, apart from any run: what it changes, and what it leaves alone."""

import pytest

from suitesmith.grade.repair import imports, structure
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.records.task import Task
from suitesmith.suites.interface import read_interface
from suitesmith.suites.script import Script

SOURCE = """\
from collections import ChainMap
class Box: ...
def to_text(n): ...
def floor(n): ...
def _hidden(): ...
"""
INTERFACE = read_interface(Task(id="t", source=SOURCE, function="to_text"))
CHECK = "assert to_text(1)"


def mended(mend, text):
    script = Script(text + "\n")
    mend(script, INTERFACE)
    return script.edited().strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from mine import to_text, Box", "from solution import to_text, Box"),
        ("from mine import *", "from solution import *"),
        ("from .mine import Box", "from solution import Box"),
        ("from solution import made_up, Box", "from solution import Box"),
        ("from solution import made_up\nx = 1", "x = 1"),
        ("from json import dumps, to_text", "from json import dumps\nfrom solution import to_text"),
        ("if 1: from a import b, Box", "if 1: from a import b; from solution import Box"),
        ("import mine\nmine.floor(1)", "import solution as mine\nmine.floor(1)"),
        ("import os, Box", "import os\nfrom solution import Box"),
        ("import json\njson.to_text(1)", "import solution as json\njson.to_text(1)"),
        ("from solution import *", None),
        ("from math import floor", None),
        ("from math import *", None),
        ("import math\nmath.floor(1)", None),
        ("import mine\nmine.other(1)", None),
    ],
)
def test_imports_lead_to_the_real_module(text, expected):
    assert mended(imports.redirect_imports, text) == (expected or text)


@pytest.mark.parametrize(
    ("use", "statement"),
    [
        ("Box(to_text)", "from solution import Box, to_text"),
        ("solution.Box", "import solution"),
        ("mine.Box", "import solution as mine"),
        ("toText(1)", "from solution import to_text as toText"),
        ("ChainMap()", "from collections import ChainMap"),
        ("datetime(2020, 1, 2)", "from datetime import datetime"),
        ("datetime.date.today()", "import datetime"),
        ("np.zeros(1)", "import numpy as np"),
        ("json.dumps(1)", "import json"),
        ("from solution import *\n_hidden(Box)", "from solution import _hidden"),
        ("string + mine.other + len", None),
    ],
)
def test_missing_imports_are_added(use, statement):
    added = set(mended(imports.add_imports, use).split("\n")) - {*use.split("\n"), ""}
    assert added == ({statement} if statement else set())


def test_every_usual_import_works():
    for name in " ".join(imports._USUAL_NAMES.values()).split():
        exec(imports._USUAL[name], scope := {})
        assert name in scope


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("remove_copies", "class Box: ...\ndef floor(x): ...\nx = 1", "x = 1"),
        ("remove_copies", "def floor(a, b): ...", None),
        ("remove_copies", "def Box(): ...", None),
        ("remove_copies", "def to_text(n): return solution.to_text(n).strip()", None),
        ("remove_copies", "@pytest.fixture\ndef floor(): ...", None),
        ("remove_copies", "def test_a():\n    def floor(): ...", None),
        ("remove_copies", "class Stub:\n    def to_text(self): ...", None),
        ("remove_top_level_runs", "print(1)\nunittest.main()\nprepare()", "prepare()"),
        ("wrap_loose_checks", f"n = 1\n{CHECK}", f"def test_to_text():\n    n = 1\n    {CHECK}"),
        (
            "wrap_loose_checks",
            f"n = 1\n{CHECK}\ndef test_a(): n",
            f"n = 1\ndef test_to_text():\n    {CHECK}\ndef test_a(): n",
        ),
        ("wrap_loose_checks", f"if __name__ == '__main__':\n    {CHECK}", None),
        ("expose_tests", f"def _check(): {CHECK}", f"def test_check(): {CHECK}"),
        ("expose_tests", f"def check(n): {CHECK}", None),
        ("expose_tests", f"def check(): {CHECK}\ndef test_a(): check()", None),
        ("expose_tests", f"def teardown(): {CHECK}", None),
        ("expose_tests", "class A(Base):\n    def test_a(self): ...", None),
        ("expose_tests", "class TestA:\n    def test_a(self): ...\n    def help(): ...", None),
        (
            "expose_tests",
            "def test_a(self): self.assertTrue(1)",
            "def test_a(): unittest.TestCase().assertTrue(1)",
        ),
        (
            "expose_tests",
            "class A():\n    def test_a(self): self.assertTrue(1)",
            "class A(unittest.TestCase):\n    def test_a(self): self.assertTrue(1)",
        ),
        (
            "rename_duplicates",
            "class TestA:\n    def test_a(self): 1\n    def test_a(self): 2",
            "class TestA:\n    def test_a(self): 1\n    def test_a_2(self): 2",
        ),
        ("rename_duplicates", "def test_a(): 1\ndef test_a(): 1", "def test_a(): 1"),
        ("one_statement_per_line", "def test_a(): a; b", "def test_a():\n    a\n    b"),
    ],
)
def test_layout(name, text, expected):
    assert mended(getattr(structure, name), text) == (expected or text)


GOOD = "def test_good():\n    assert f(1)\n"


def test_a_broken_test_takes_its_decorators_along_and_no_other_test():
    broken = "@a\n@b\ndef test_bad():\n    assert f(1)\n    x = (1 2)\n    assert f(2)\n"
    code = extract_code(f"```python\n{broken}{GOOD}```", whole_tests=True)
    assert (code.text, code.discarded, code.intact) == (GOOD, broken.splitlines(), False)


def test_unfenced_code_that_breaks_off_is_cut_off_and_prose_is_not():
    assert extract_code(f"{GOOD}    assert f(")[1:] == (True, ["    assert f("], False)
    assert extract_code(f"{GOOD}That is all.")[1:] == (False, ["That is all."], True)


def test_a_draft_counts_when_no_test_follows_the_thinking():
    assert extract_code(f"<think>\n```python\n{GOOD}```\n</think>\nDone.").text == GOOD

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.analysis.demo.choosing import find, most_instructive
from suitesmith.analysis.demo.screen import Screen
from suitesmith.analysis.demo.walk import walk
from suitesmith.cli import main
from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.records.task import Task

TASKS = [
    Task(id=f"{module}::{name}", function=name, source="")
    for module, name in [("text", "slugify"), ("text", "wrap"), ("numbers", "wrap")]
]

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["numpy", "scipy", "torch", "jinja2", "dvc", "tabulate", "yaml"]))
from suitesmith.cli import main
sys.exit(main(["demo"]))
"""


def test_it_works_in_an_empty_folder_on_the_base_install(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "x     assert parking_fee(15) == 20" in done.stdout
    assert "      assert parking_fee(10) == 0" in done.stdout
    assert "filled   20 → 0" in done.stdout
    assert re.search(r"^survived +survived +\d", done.stdout, re.MULTILINE)
    assert re.search(r"^search +\d+ of \d+ +\d+ of \d+$", done.stdout, re.MULTILINE)


def test_every_listed_id_can_be_found_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    assert main(["demo", "--list"]) == 0
    assert "example::initials" in capsys.readouterr().out.splitlines()
    assert main(["demo", "intials"]) == 2
    assert "Did you mean:\n  example::initials" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["slugify", "text::slugify"])
def test_a_function_is_found_by_name_or_id(name):
    assert find(name, TASKS) is TASKS[0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Slugfy", "Did you mean:\n  text::slugify$"),
        ("wrap", "several functions .*\n  text::wrap\n  numbers::wrap"),
        ("numb", "Did you mean:\n  numbers::wrap$"),
        ("zzz", "--list"),
    ],
)
def test_other_names_get_suggestions(name, words):
    with pytest.raises(InputError, match=words):
        find(name, TASKS)


def test_the_pick_has_something_to_show(make_results):
    results = make_results({"zero": [None, 0, 2, None]})

    assert most_instructive(results) is results.subjects[2].task


def test_arms_stand_side_by_side_and_survivors_come_last(make_results):
    [subject] = make_results({"zero": [1], "tuned": [3], "broken": [None]}).subjects

    text = walk(subject, "repair", Screen(160, printable))

    assert re.search(r"^zero +\| tuned +\| broken$", text, re.MULTILINE)
    assert "killed    killed    -       2     x > 9 → x >= 9" in text
    assert "survived  survived  -       4     x + 1 → x - 1\n\n" in text
    assert "repair   1 of 4  3 of 4  invalid" in text


def test_no_control_code_of_a_reply_reaches_the_terminal(make_results):
    hostile = "\x1b]0;title\x07\x9b2J"
    [subject] = make_results({hostile: [1]}, reply=hostile, suite=hostile, name=hostile).subjects

    text = walk(subject, "repair", Screen(80, printable))

    assert text.replace("\n", "").isprintable()
    assert r"\x1b]0;title\x07" in text


@given(st.lists(st.lists(st.text()), min_size=1, max_size=5), st.integers(1, 200))
def test_columns_fit_the_screen(columns, width):
    text = Screen(width, printable).side_by_side(
        {str(index): lines for index, lines in enumerate(columns)}
    )

    assert max(map(len, text.split("\n"))) <= width

import re
from pathlib import Path

import pytest

from suitesmith import api

DOCS = Path(__file__).parents[1] / "docs"


def test_the_documented_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", (DOCS / "api.md").read_text())
    exec("\n".join(examples), {})
    assert "sizes.py 2 > killed" in capsys.readouterr().out


def test_grade_reads_text_as_the_command_does():
    source, reply = "def f(x):\n    return x + 1\n", "def test_f():\n    assert f(1) == 3\n"
    saved = ["\ufeff" + text.replace("\n", "\r\n") for text in (source, reply)]
    assert api.grade(*saved, function="f") == api.grade(source, reply, function="f")


@pytest.mark.parametrize(
    "wrong", [{"level": "Search"}, {"mutants": "cosmic_ray"}, {"function": "missing"}]
)
def test_grade_refuses_what_it_does_not_know(wrong):
    with pytest.raises(api.InputError, match=next(iter(wrong.values()))):
        api.grade("def f(x):\n    return x\n", "", **wrong)


def test_score_takes_one_path_for_its_tests_and_refuses_an_unknown_catalogue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.py").write_text("def f(x):\n    return x + 1\n")
    Path("test_m.py").write_text("from m import f\n\ndef test_f():\n    assert f(1) == 2\n")
    assert api.score("m.py", "test_m.py", workers=1).percent == 100
    with pytest.raises(api.InputError, match="cosmic_ray"):
        api.score("m.py", mutants="cosmic_ray")

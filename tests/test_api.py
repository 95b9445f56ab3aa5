import re
from pathlib import Path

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

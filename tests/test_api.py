import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_documented_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", (DOCS / "api.md").read_text())
    exec("\n".join(examples), {})
    assert "sizes.py 2 > killed" in capsys.readouterr().out

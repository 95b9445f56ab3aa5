import re
import sys

import pytest

from suitesmith.lm.prompts import load_prompt
from suitesmith.pipeline import params

SUITESMITH = [sys.executable, "-m", "suitesmith"]


def snippet(folder):
    return re.search(r"(?ms)^```python\n(.*?)^```", (folder / "README.md").read_text())[1]


def test_an_exported_adapter_loads_as_its_card_says(smoke, tmp_path, workspace_at):
    smoke.run(*SUITESMITH, "export", "lora", folder := tmp_path / "hub" / "adapter")

    trained = "print(any(p.any() for n, p in model.named_parameters() if 'lora_B' in n))"
    said = workspace_at(folder).run(sys.executable, "-c", snippet(folder) + trained)

    assert said.endswith("True\n")
    card = (folder / "README.md").read_text()
    keys = re.findall(r"(?m)^([\w.]+): ", card.partition("## Settings")[2])
    assert "train.lora.rank" in keys
    prefill = params.read_params(smoke / "params.yaml")["prefill"]
    used = load_prompt(smoke / "conf/prompts/zero.toml", prefill=prefill)
    assert load_prompt(folder / "prompt.toml") == used
    assert len(keys) == len(set(keys))
    assert sys.executable not in card + (folder / "manifest.json").read_text()


def test_exported_rows_load_as_their_card_says(smoke, tmp_path, workspace_at):
    smoke.run(*SUITESMITH, "export", "curated", folder := tmp_path / "rows")

    code = snippet(folder) + "print(sum(rows.num_rows.values()), *rows['train'].column_names)"
    said = workspace_at(folder).run(sys.executable, "-c", code)

    count = len(smoke.rows("data/curate_stageC/rows.jsonl"))
    assert said.endswith(f"{count} id source target origin licence family\n")


@pytest.mark.parametrize(
    ("name", "folder", "words"),
    [("lorra", "new", "it has: lora, curated"), ("lora", "", "not empty")],
)
def test_export_names_what_is_wrong(smoke, tmp_path, name, folder, words):
    (tmp_path / "notes.txt").write_text("mine")
    assert words in smoke.run(*SUITESMITH, "export", name, tmp_path / folder, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

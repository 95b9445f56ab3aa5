"""docs/extending.md, run as it is written."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
COMMAND = shlex.split(re.search(r"```sh\npython (.*)", PAGE)[1])


@pytest.fixture
def extended(checkout):
    for name, text in re.findall(r'(?ms)^```\w+ title="(.*?)"\n(.*?)^```', PAGE):
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(text)
    return checkout


def test_the_pages_settings_are_valid_and_its_files_are_dependencies(extended):
    extended.run(sys.executable, *COMMAND, "--compose")
    assert "  prompts: conf/prompts\n  training: mine\n" in (extended / "params.yaml").read_text()


def test_a_table_of_functions_with_no_tests_reaches_training(checkout):
    source = 'def clamp(x):\n    """Clamp."""\n    return 0 if x < 0 else 9 if x > 9 else x + 1\n'
    (checkout / "functions.jsonl").write_text(json.dumps({"source": source}))
    table = "[{kind:table,path:functions.jsonl}]"
    checkout.pipeline("--compose", f"corpus.sources={table}", "corpus.untested=[]")
    assert "goes under `corpus.untested`" in checkout.dvc("repro", "corpus", status=255)

    checkout.pipeline("--compose", "corpus.sources=[]", f"corpus.untested={table}")
    checkout.dvc("repro", "curate_stageB")
    [row] = checkout.rows("data/curate_stageB/rows.jsonl")
    assert (row["function"], row["untested"], row["split"]) == ("clamp", True, "train")


@pytest.mark.slow
def test_the_page_runs_and_an_edit_retrains_only_the_adapters_that_use_it(extended):
    extended.run(sys.executable, *COMMAND)

    assert list(extended.json("metrics/summary.json")) == ["zero", "short", "terse", "best"]
    assert min(row["weight"] for row in extended.rows("data/targets/short/targets.jsonl")) < 1
    card = (extended / "data/report/cards/adapters/best/README.md").read_text()
    for line in 'prompt: "calls"', 'train.method: "best_calls"', "decoding.max_new_tokens: 40":
        assert f"\n{line}\n" in card
    assert not extended.stale()

    with (extended / "mine/ideas.py").open("a") as file:
        file.write("# An edit.\n")
    extended.dvc("repro", "prepare")
    retrained = {stage for stage in extended.stale() if stage.startswith("train_lora")}
    assert retrained == {"train_lora@short", "train_lora@terse"}

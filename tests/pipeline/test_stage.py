import json
import signal
import sys

import pytest

SCRIPT = """
import sys, time
from suitesmith.errors import InputError
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import run
from suitesmith.records.jsonl import write_rows

def main(stage):
    write_rows(stage.out(layout.MUTANTS) / "{name}.jsonl", [{{}}])
    print("half done", flush=True)
    {ending}

run(main)
"""


def start(checkout, ending, name="first"):
    (checkout / "data/pool").mkdir(parents=True, exist_ok=True)
    (checkout / "data/pool/test.jsonl").touch()
    (checkout / "stages/mutate.py").write_text(SCRIPT.format(ending=ending, name=name))
    checkout.run(sys.executable, "stages/hash_code.py")
    return checkout.start(sys.executable, "stages/mutate.py")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_stage_leaves_no_output(checkout, stop):
    with start(checkout, "time.sleep(600)") as process:
        assert process.stdout.readline() == "half done\n"
        process.send_signal(stop)
        assert "Traceback" not in process.stdout.read()
    left = {path.name for path in (checkout / "data").iterdir()} - {
        "code",
        "hash_code.manifest.json",
    }
    assert left == ({"pool", ".mutants.partial"} if stop == signal.SIGKILL else {"pool"})

    with start(checkout, "pass", name="second") as process:
        assert process.wait() == 0
    assert [path.name for path in (checkout / "data/mutants").iterdir()] == ["second.jsonl"]
    assert checkout.json("data/manifests/mutate.json")["dirty"]


def test_a_stage_left_with_no_rows_names_the_filter(checkout, tmp_path):
    row = {"id": "a", "source": "def f():\n    return 1\n", "tests": "def test_f():\n    f()\n"}
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    checkout.pipeline(
        "--compose", f"corpus.sources=[{{kind:table,path:{path}}}]", "corpus.untested=[]"
    )
    output = checkout.dvc("repro", "filter_vacuous", status=255)
    assert "no rows are left" in output
    assert "no_assert: 1" in output
    assert not (checkout / "data/filter_vacuous").exists()

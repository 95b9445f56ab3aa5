import json
import subprocess
import sys
from pathlib import Path

import pytest

ROW = {
    "id": 7,
    "function": "f",
    "source": "def f(n):\n    return n + 1\n",
    "reply": "```python\nfrom solution import f\ndef test_f():\n    assert f(1) == 3\n```",
}


def grade(suitesmith, content, *options):
    Path("rows.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return suitesmith("grade", "rows.jsonl", "--out", "out.jsonl", "--workers", 1, *options)


@pytest.mark.parametrize("level", ["study", "repair"])
def test_rows_are_graded_in_order(suitesmith, level):
    rows = f"{json.dumps(ROW)}\n{json.dumps(ROW | {'id': 'b', 'reply': 'No!'})}\n"
    assert grade(suitesmith, rows, "--harness", level).status == 0
    good, bad = map(json.loads, Path("out.jsonl").read_text().splitlines())
    keys = ("id", "valid", "grounded_valid", "mutants", "killed", "score", "reason")
    assert [good[key] for key in keys] == [7, False, True, 3, 3, 1.0, None]
    assert [bad[key] for key in keys] == ["b", False, False, 3, 0, 0.0, "unparsed"]
    assert "f(1) == 2" in good["suite"]


def test_a_file_as_people_save_it(suitesmith):
    row = {key.upper(): value for key, value in ROW.items()} | {"note": None, "loss": float("nan")}
    row["SOURCE"] = "\ufeff" + row["SOURCE"].replace("\n", "\r\n")
    ran = grade(suitesmith, f"\ufeff\r\n{json.dumps(row)}\r\n\r\n", "--harness", "study")
    assert "mean score 1.000" in ran.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{", "one JSON object"),
        (b"[1]", "one JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"id": 1}', "missing required field `function`"),
        (b'{"id": "\xe9"}', "not UTF-8"),
        (rb'{"id": "\ud800"}', "not UTF-8"),
        (json.dumps(ROW | {"source": "def f(:"}).encode(), "`source` is not Python"),
        (json.dumps(ROW | {"function": "g"}).encode(), "does not define `g`"),
        (json.dumps(ROW | {"reply": "x" * 2**21}).encode(), "`reply` may hold"),
    ],
    ids=range(9),
)
def test_a_bad_row_is_named_and_nothing_is_lost(suitesmith, line, message):
    Path("out.jsonl").write_text("earlier")
    ran = grade(suitesmith, json.dumps(ROW).encode() + b"\n" + line, "--force")
    assert ran.status == 2
    assert "rows.jsonl:2: " in ran.err
    assert message in ran.err
    assert Path("out.jsonl").read_text() == "earlier"


def test_the_input_is_never_replaced(suitesmith):
    assert grade(suitesmith, json.dumps(ROW), "--out", "rows.jsonl").status == 2


def test_help_imports_next_to_nothing():
    script = "import sys; from suitesmith.cli import main\ntry: main(['--help'])\n"
    script += "finally: print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.split()
    assert b"argparse" in loaded
    assert not {b"msgspec", b"pytest", b"torch", b"suitesmith.runner"} & set(loaded)


def test_an_empty_input_leaves_the_earlier_grades(suitesmith):
    assert grade(suitesmith, json.dumps(ROW), "--harness", "study").status == 0
    earlier = Path("out.jsonl").read_text()
    assert grade(suitesmith, "\n") == (2, "", "suitesmith: rows.jsonl has no rows\n")
    assert Path("out.jsonl").read_text() == earlier


def test_a_function_with_no_mutants_is_left_out_of_the_mean(suitesmith):
    plain = json.dumps(ROW | {"source": "def f(n):\n    print(n)\n"})
    ran = grade(suitesmith, f"{json.dumps(ROW)}\n{plain}", "--harness", "study")
    assert ran.out.endswith("mean score 1.000 (1 with no mutants left out)\n")
    assert "no score" in grade(suitesmith, plain, "--harness", "study").out

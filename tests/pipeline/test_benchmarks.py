"""The benchmarks' profiles, on rows of our own in each one's published layout."""

import json
import subprocess

import pytest

from suitesmith.corpus.pool import harvest
from suitesmith.corpus.pool.frozen import benchmark_lines
from suitesmith.corpus.sources import sdists
from suitesmith.pipeline import params
from suitesmith.pipeline.steps.filling import apply_benchmark_rules
from suitesmith.pipeline.steps.mutation import known_bug
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task

PROGRAM = """import math

class Helper:
  def sign(self, n):
    return 1 if n > 0 else -1

class Solution:
  def classify(self, n: int) -> str:
    if n % 2:
      return "odd"
    return "even"
"""
BUG = {
    "task_id": "Python/0",
    "entry_point": "clamp",
    "prompt": 'def clamp(n):\n    """At most nine."""\n',
    "canonical_solution": "    return min(n, 9)\n",
    "buggy_solution": "    return min(n, 8)\n",
}


@pytest.fixture
def pool_of(checkout, monkeypatch, tmp_path):
    def read(profile, text):
        monkeypatch.chdir(checkout.root)
        (path := tmp_path / "rows.jsonl").write_text(text)
        settings = params.choose([f"profile={profile}", f"pool.frozen.path={path}"])
        funnel = harvest(tmp_path / "pool", settings.pool)
        return list(read_rows(tmp_path / "pool/test.jsonl", Task)), funnel

    return read


def recorded(checkout, replies):
    rows = [{"id": id, "reply": reply} for id, reply in replies.items()]
    (checkout / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "models.base=null", "arms.model.weights=replies.jsonl"


def test_a_method_is_tested_through_one_call_that_coverage_leaves_out(pool_of):
    row = {"task_num": 7, "func_name": "classify", "python_solution": PROGRAM}

    [task], _ = pool_of("testeval", json.dumps(row))

    assert task.source == f"{PROGRAM}\n\ndef classify(n: int):\n    return Solution().classify(n)\n"
    assert benchmark_lines(task) == {3, 4, 5, 7, 8, 9, 10, 11}


def test_ult_gets_its_imports_and_names_the_rows_that_still_lack_one(pool_of, capsys):
    rows = [
        {"task_id": "1", "func_name": "f", "code": "def f(x):\n    return math.floor(x)\n"},
        {"task_id": "2", "func_name": "g", "code": "def g(x):\n    return bisect.bisect(x, 1)\n"},
    ]

    tasks, funnel = pool_of("ult", json.dumps(rows, indent=4))

    assert tasks[0].source.startswith("import math\n\ndef f")
    assert funnel.counts["with_undefined_names"] == 1
    assert "2 (bisect)" in capsys.readouterr().err


def test_a_reply_is_capped_and_gets_the_imports_that_it_uses():
    reply = "".join(f"def test_{n}():\n    assert f({n}) == math.pi\n\n" for n in range(7))

    text = apply_benchmark_rules(
        Task(id="", source="", function="f"), reply, ["import re", "import math"], 5
    )

    assert text.startswith("```python\nimport math\nfrom solution import f\n")
    assert text.count("def test_") == 5


def test_a_known_bug_is_a_mutant(pool_of):
    [task], _ = pool_of("bugs", json.dumps(BUG))
    [bug] = known_bug(task)
    assert (bug.line, bug.replacement, bug.apply(task.source)) == (3, "8", task.buggy_source)


@pytest.mark.slow
def test_testeval_puts_search_beside_the_published_figures(checkout):
    row = {"task_num": 7, "func_name": "classify", "python_solution": PROGRAM}
    (checkout / "rows.jsonl").write_text(json.dumps(row))

    said = checkout.pipeline("testeval", "pool.frozen.path=rows.jsonl", "models.base=null")

    # Of eight statements, no call of the method reaches the helper's one.
    assert "| search_5 | level search | 87.50% | 100.00% |" in " ".join(said.split())
    assert "98.76%" in (checkout / "data/report/index.html").read_text()


@pytest.mark.slow
def test_bugs_and_alarms_count_what_a_reply_notices(checkout):
    (checkout / "rows.jsonl").write_text(json.dumps(BUG))
    reply = (
        "from solution import clamp\n\ndef test_high():\n    assert clamp(20) == 9\n\n"
        "def test_low():\n    assert clamp(1) == 0\n"
    )
    overrides = "pool.frozen.path=rows.jsonl", *recorded(checkout, {"Python/0": reply})

    checkout.pipeline("bugs", *overrides)
    assert checkout.json("metrics/summary.json")["model"]["bugs_caught"] == 1
    checkout.pipeline("alarms", *overrides)
    figures = checkout.json("metrics/summary.json")["model"]
    assert (figures["true_alarms_per_suite"], figures["false_alarms_per_suite"]) == (1, 1)


@pytest.mark.slow
def test_testgeneval_builds_each_rows_repository(checkout, tmp_path):
    files = {"toolz==0.12.1": "toolz/recipes.py", "w3lib==2.1.2": "w3lib/util.py"}
    rows = []
    for pin, file in files.items():
        name = pin.partition("==")[0]
        root = sdists.unpack(sdists.download(pin, tmp_path), tmp_path / "unpacked" / name)
        (tmp_path / "host/org").mkdir(parents=True, exist_ok=True)
        root = root.rename(tmp_path / "host/org" / name)
        for words in ["init"], ["add", "--all", "--force"], ["commit", "--message", "Release"]:
            checkout.run("git", "-C", root, *words)
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=root, text=True).strip()
        source = (root / file).read_text()
        rows.append(
            {"id": name, "repo": f"org/{name}", "base_commit": commit}
            | {"code_file": file, "code_src": source, "test_src": "", "version": "1"}
        )
    rows.append(rows[0] | {"id": "gone", "base_commit": "0" * 40})
    (tmp_path / "hub/data").mkdir(parents=True)
    (tmp_path / "hub/data/test-00000-of-00001.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replies = {
        "toolz": "from toolz.recipes import countby\ndef test_it():\n"
        "    assert countby(len, ['a', 'b']) == {1: 2}\ndef test_wrong():\n    assert False\n",
        "w3lib": "No idea.",
    }

    checkout.pipeline(
        "testgeneval",
        f"pool.frozen.path={tmp_path / 'hub'}",
        f"pool.frozen.host={tmp_path / 'host'}/",
        *recorded(checkout, replies),
    )

    assert checkout.json("metrics/funnel/harvest.json")["dropped"] == {"no_environment": 1}
    figures = checkout.json("metrics/summary.json")["model"]
    assert (figures["pass_rate"], figures["any_pass"]) == (0.25, 0.5)
    assert 0 < figures["line_coverage"] < 0.5

"""`score` as a team's gate, with `accept` and `merge`."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
SHOP = {
    "pyproject.toml": "[project]\nname = 'shop'\n",
    ".gitignore": "*.json\n*.md\n",
    "src/shop/__init__.py": "",
    "src/shop/prices.py": """
        def is_free(total):
            return total >= 50

        class Bill:
            def tax(self, net):
                return net / 5
        """,
    "tests/test_prices.py": """
        from shop.prices import Bill, is_free

        def test_free():
            assert is_free(51) and not is_free(1)

        def test_tax():
            assert Bill().tax(10) == 2
        """,
}
PRICES, TESTS = "src/shop/prices.py", "tests/test_prices.py"
SURVIVOR = f"{PRICES}:compare:2:11-2:22:GtE"


def git(words):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *words.split()], check=True, capture_output=True)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def totals(ran):
    return re.search(r"\d+ mutants: \d+ killed, \d+ survived, \d+ not covered|No mutants", ran.out)[
        0
    ]


@pytest.fixture
def run(suitesmith, files, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    files(SHOP)
    for words in ("init -q -b main", "add .", "commit -qm first"):
        git(words)
    return lambda line: suitesmith(*shlex.split(line))


def test_parts_of_files(run):
    assert totals(run(f"score {PRICES}::Bill.tax")).startswith("3 mutants: 3 killed")
    assert totals(run(f"score {PRICES}:2 {PRICES}::Bill")).startswith("6 mutants: 4 killed")
    for missing in ("::Bil", ":99"):
        assert run(f"score {PRICES}{missing}").status == 2


def test_from_a_survivor_to_a_test(run):
    run("score src --json r.json")
    mutants = {
        m["id"]: m for m in json.loads(Path("r.json").read_text())["files"][PRICES]["mutants"]
    }
    assert mutants[SURVIVOR]["coveredBy"] == [f"{TESTS}::test_free"]
    [killed] = [mutant for name, mutant in mutants.items() if ":return:6" in name]
    assert (killed["killedBy"], killed["statusReason"]) == (
        [f"{TESTS}::test_tax"],
        "AssertionError",
    )
    edit(TESTS, "is_free(51)", "is_free(50)")
    ran = run(f"score --mutant {SURVIVOR} --max-survivors 0")
    assert (ran.status, f"why: {TESTS}::test_free: AssertionError" in ran.out) == (0, True)
    assert run(f"score --mutant {SURVIVOR}x").status == 2


def test_an_accepted_mutant_outlives_reformatting_and_lapses_with_its_code(run):
    assert run(f"accept {SURVIVOR}").status == 2
    assert run(f"accept {SURVIVOR} --reason 'never 50'").status == 0
    edit(
        PRICES, "    return total >= 50", "    # Delivery.\n    return (\n        total>=50\n    )"
    )
    assert totals(run("score src")).startswith("5 mutants: 4 killed, 1 survived")
    edit(TESTS, "is_free(51)", "is_free(50)")
    assert "accepted, but now killed" in run("score src").out
    edit(PRICES, "50", "40")
    ran = run("score src")
    assert ("stale" in ran.out, "accepted," in ran.out) == (True, False)


def test_a_baseline_fails_only_new_survivors(run):
    assert run("score src --max-survivors 1").status == 1
    assert run("accept --all").out == "2 accepted in suitesmith-accepted.jsonl\n"
    assert run("score src --max-survivors 0 --fail-under 100").status == 0
    edit(PRICES, "class Bill", "def new():\n    return is_free\nclass Bill")
    assert run("score src --max-survivors 0").status == 1


def test_settings_skip_calls_and_categories(run):
    edit(PRICES, "    return total", "    repr.__call__(total + 1)\n    return total")
    settings = "[tool.suitesmith]\nskip-calls = 'repr.*'\nskip-categories = 'boundary'\n"
    edit("pyproject.toml", "[project]", f"{settings}[project]")
    ran = run("score src")
    assert totals(ran).startswith("4 mutants")
    assert "skipped by the settings, lines 2-3, 7" in ran.out


def test_since_does_not_take_an_id_that_holds_the_time_for_a_lost_test(run):
    timed = "@__import__('pytest').mark.parametrize('now', [__import__('time').time()])\n"
    edit(TESTS, "def test_tax():", timed + "def test_tax(now):")
    edit(TESTS, "def test_free", "def test_spare(): pass\ndef test_free")
    git("commit -q -a -m timed")
    edit(TESTS, "def test_spare(): pass\n", "")
    assert totals(run("score src --since HEAD")).startswith("No mutants")


def test_a_shallow_clone_gets_a_hint(run, tmp_path, monkeypatch):
    git("commit -q --allow-empty -m second")
    git(f"clone -q --depth 1 file://{tmp_path} clone")
    monkeypatch.chdir("clone")
    assert "fetch-depth: 0" in run("score src --since HEAD~1").err


def test_shards_merge_into_the_whole_run(run):
    run(f"accept {SURVIVOR} --reason 'never 50'")
    whole = run("score src --json whole.json")
    for index in (1, 2):
        run(f"score src --no-cache --shard {index}/2 --json {index}.json")
    assert run("merge 2.json 1.json --json merged.json --fail-under 90")[:2] == (1, whole.out)
    assert Path("merged.json").read_text() == Path("whole.json").read_text()
    assert [run(f"merge {files}").status for files in ("1.json", "1.json 1.json", TESTS)] == [2] * 3


@pytest.mark.parametrize(
    ("options", "change", "difference"),
    [
        ("--mutants study", None, "catalogue"),
        (f"--mutant {SURVIVOR}", None, "scope"),
        ("-- -k free", None, "choice of tests"),
        ("", (TESTS, "is_free(51)", "is_free(50)"), "tests or other files"),
        (
            "",
            ("pyproject.toml", "[project]", "tool.suitesmith.skip-calls='f'\n[project]"),
            "settings",
        ),
    ],
)
def test_merge_refuses_shards_of_different_runs(run, options, change, difference):
    run("score src --max-time 0.01 --shard 1/2 --json 1.json")
    if change:
        edit(*change)
    run(f"score src --max-time 0.01 --shard 2/2 --json 2.json {options}")
    ran = run("merge 1.json 2.json")
    assert (ran.status, f"they differ in their {difference}" in ran.err) == (2, True)


def test_shards_of_a_change_merge_with_its_losses_and_old_gaps(run):
    edit(TESTS, " and not is_free(1)", "")
    edit(TESTS, " == 2", "")
    whole = run("score src --since main")
    for index in (1, 2):
        run(f"score src --since main --shard {index}/2 --json {index}.json")
    assert run("merge 1.json 2.json").out == whole.out
    assert all(words in whole.out for words in ("caught before", "old gaps"))


def test_ten_annotations_are_spread_over_functions_and_the_summary_is_added_to(run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    Path("summary.md").write_text("Tests passed.")
    long = "".join(f"    if n > {n}: n -= 1\n" for n in range(12))
    edit(PRICES, "def is_free", f"def long(n):\n{long}def short():\n    print()\ndef is_free")
    out = run("score src --since main --markdown summary.md").out
    lines = re.findall(r"(?m)^::warning .*?line=(\d+)", out)
    assert (len(lines), "15" in lines) == (10, True)
    assert re.search("(?m)^::notice .*10 of 25 statements.*summary", out)
    assert Path("summary.md").read_text().startswith("Tests passed.\n\n<!-- suitesmith score -->")


def test_code_stays_text_in_markdown_and_annotations(run, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    edit(PRICES, ">= 50", ">= 49  # ``` <img src=x> 100%")
    lines = run("score src --since main --markdown r.md").out.splitlines()
    assert lines[-1].startswith(f"::warning file={PRICES},line=2,title=Mutant survived::-")
    assert "100%25%0A+" in lines[-1]
    assert lines[-2] == lines[0].replace("::stop-commands", "") + "::"
    assert "<img" not in re.sub(r"(?ms)^````diff\n.*?^````$", "", Path("r.md").read_text())


def test_a_partial_run_fails_a_gate(run):
    edit(TESTS, "def test_tax():", "def test_tax():\n    __import__('time').sleep(600)")
    ran = run("score src --max-time 0.5 --max-survivors 9 --json r.json")
    assert (ran.status, "Partial: 6 mutants not judged" in ran.out) == (1, True)
    assert json.loads(Path("r.json").read_text())["config"]["partial"]


@pytest.mark.parametrize("options", ["", "--since main"])
def test_a_run_that_judged_nothing_says_why_and_fails(run, options):
    edit(TESTS, "def test_tax():", "def test_tax():\n    __import__('time').sleep(600)")
    ran = run(f"score src --max-time 0.2 {options}")
    assert (ran.status, "ran out while it was running the tests" in ran.err) == (1, True)


def test_the_commands_of_the_ci_page(run):
    git("update-ref refs/remotes/origin/main HEAD")
    edit(PRICES, "net / 5", "net * 0.2")
    run(f"accept {SURVIVOR} --reason 'never 50'")
    page = (DOCS / "ci.md").read_text()
    commands = re.findall(r"- run: suitesmith (.*)", page)
    assert len(commands) == 3
    for command in commands:
        line = command.replace("${{ github.base_ref }}", "main")
        line = line.replace('"$GITHUB_STEP_SUMMARY"', "summary.md")
        line = line.replace("shard-*.json", "shard-1.json shard-2.json")
        for shard in "12" if "matrix" in line else "1":
            ran = run(line.replace("${{ matrix.shard }}", shard))
            assert ran.status == 0, (line, ran)

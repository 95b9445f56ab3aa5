"""`write --model`: the model's file comes first, and what it states is never changed."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from suitesmith.check.findings import Failing
from suitesmith.cli import main
from suitesmith.lm.chat import Completion
from suitesmith.records.task import Task
from suitesmith.synthesis.authoring import SuiteDraft, questions
from suitesmith.synthesis.authoring.excerpts import outline_around
from suitesmith.synthesis.authoring.settling import settle

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n",
    "rates.py": "BASE = 5\nUNUSED = 1\n",
    "post.py": '''
        from rates import BASE


        def fee(total):
            """Free from 50."""
            return 0 if total > 50 else BASE  # Not rounded.


        def label(name):
            """In capitals."""
            return name.upper() + "!"[:1]
        ''',
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef town():\n    return 'Ely'\n",
    "tests/test_rates.py": "import rates\n\ndef test_base():\n    assert rates.BASE == 5\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch, capsys):
    """Runs `write` with a model that gives these replies. Returns the file, output and prompts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def run(*replies, options=("--budget", "0"), files=FILES):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(dedent(text).lstrip("\n"))
        prompts, left = [], [*map(dedent, replies)]

        class Model:
            def complete(self, requests, decoding):
                prompts.extend(request.prompt[-1].content for request in requests)
                reply = left.pop(0) if left else ""
                is_cut = reply.endswith("…")
                return [Completion(reply.rstrip("…"), finish="length" if is_cut else "stop")]

        monkeypatch.setattr("suitesmith.lm.models.open_model", lambda *_, **__: Model())
        words = ["post.py", "--out", "tests/test_post.py", "--model", "m", "--workers", "1"]
        assert main(["write", *words, *options]) == 0
        passing = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True)
        assert passing.returncode == 0, passing.stdout
        return Path("tests/test_post.py").read_text(), capsys.readouterr().out, prompts

    return run


DRAFT = """
    ```python
    from post import fee, label

    # The boundary is what the shop promises.
    def test_free_from_fifty():
        assert fee(50) == 0

    def test_small_orders_pay():
        assert fee(1) == 6

    def test_small_orders_pay_too():
        assert fee(2) == 5

    def test_runs():
        assert fee(3) == fee(3)

    def test_fifty_pays():
        assert fee(50) == 5
    ```
"""
ANSWER = """
    BUG test_free_from_fifty: the docstring says "free from 50"

    ```python
    def test_small_orders_pay():
        assert fee(1) == 5
    ```
"""
MORE = """
    ```python
    from post import label

    # Towns shout.
    def test_label(town):
        assert label(town) == ...

    def test_large_orders_are_free():
        assert fee(51) == 0
    ```
"""


def test_a_mistake_is_corrected_and_a_bug_is_kept(write):
    file, out, (first, failures, survivors) = write(DRAFT, ANSWER, MORE)
    assert dedent(FILES["post.py"]).strip() in first
    assert all(part in first for part in ("BASE = 5", "def town():", "def test_base():"))
    assert "UNUSED" not in first
    assert "test_free_from_fifty at `assert fee(50) == 0`: expected 0, got 5" in failures
    assert "name.upper()" not in failures
    assert "test_runs" not in failures
    assert "no test runs `return name.upper()" in survivors
    assert "total >= 50" not in survivors  # That is the fix.
    assert [line[4 : line.index("(")] for line in file.splitlines() if line.startswith("def ")] == [
        *("test_free_from_fifty", "test_small_orders_pay", "test_small_orders_pay_too"),
        *("test_label", "test_large_orders_are_free"),
    ]
    mark = """@pytest.mark.xfail(strict=True, reason='the docstring says "free from 50"')"""
    assert f"promises.\n{mark}\ndef test_free_from_fifty():\n    assert fee(50) == 0\n" in file
    assert '# Towns shout.\ndef test_label(town):\n    assert label(town) == "ELY!"' in file
    assert out.startswith("Suspected bugs, kept as strict expected failures:\n  test_free_from")
    assert "test_fifty_pays: it asserts what test_free_from_fifty holds to be a bug" in out
    assert "test_runs: it compares a result with itself" in out


@pytest.mark.slow
def test_a_claim_that_is_not_asked_about_stays_and_the_search_keeps_off(write):
    reply = "BUG: 50 should be free.\n```python\ndef test_fifty():\n    assert fee(50) == 0\n```"
    file, out, _ = write(reply, options=("--rounds", "0"))
    assert 'reason="50 should be free."' in file
    assert file.count("def test") == 1
    assert "The search added nothing" in out


@pytest.mark.slow
def test_survivors_go_back_once_and_the_search_adds_what_is_left(write):
    draft = "```python\ndef test_label():\n    assert label('a') == 'A!'\n```"
    file, out, prompts = write(
        draft, "EQUIVALENT 1, 2: it's one character", options=("--budget", "60")
    )
    assert len(prompts) == 2
    assert "label:\n  return name" in prompts[1]
    assert re.search(r"""accept .*post.py:\S+ --reason 'it'"'"'s one character'""", out)
    assert file.index("def test_label():") < file.index("def test_fee")
    assert "record what the code does" in out


def test_tests_that_touch_real_files_or_ignored_data_are_dropped_unquoted(write):
    subprocess.run(["git", "init", "-q"], check=True)
    files = FILES | {".gitignore": "clients.txt\n", "clients.txt": "mallory\n"}
    files["pyproject.toml"] += "python_functions = ['should_*']\n"
    draft = """
        ```python
        from pathlib import Path
        def should_read():
            assert label(Path("clients.txt").read_text()) == "X"
        def test_writes():
            Path("label.txt").write_text(label("a"))
            assert Path("label.txt").read_text() == "A!"
        def test_shouts():
            assert label("a") == "A!"
        ```
    """
    file, out, prompts = write(draft, files=files, options=("--budget", "0", "--rounds", "1"))
    assert [line for line in file.splitlines() if "def " in line] == ["def should_shouts():"]
    assert "mallory" not in (out + "".join(prompts)).lower()
    assert "outside its tmp_path" in prompts[1]


def settled(failing, *, asked=(), tests=8):
    suite = "".join(f"def test_{n}():\n    assert f({n}) == 1\n" for n in range(tests))
    problems = [Failing(f"test_{n}", 2, "AssertionError", "1", "2") for n in failing]
    draft = SuiteDraft(task=Task(id="", source=""), mutants=[], suite=suite)
    draft.asked = {found.test: found for found in problems if int(found.test[5:]) in asked}
    names = [f"test_{n}" for n in range(tests)]
    settle(draft, problems, names, repeated=names)
    return draft.suite.count("xfail"), len(draft.dropped)


def test_a_model_that_is_often_wrong_gets_no_xfail_without_a_reason():
    assert settled([0, 1]) == (2, 0)
    assert settled([0], asked=[0]) == (1, 0)
    assert settled([0, 1, 2, 3]) == (0, 4)
    assert settled([0, 1, 2], asked=[0, 1]) == (0, 3)


@pytest.mark.parametrize(("earlier", "marks"), [(["test_a"], 1), (["test_a", "test_b"], 0)])
def test_failures_left_standing_in_an_earlier_round_count_against_the_model(earlier, marks):
    suite = "def test_f():\n    assert f() == 1\ndef test_g():\n    assert g()\n"
    draft = SuiteDraft(task=Task(id="", source=""), mutants=[], suite=suite)
    draft.asked = {name: Failing(name, 2, "AssertionError") for name in earlier}
    draft.dropped = dict.fromkeys(earlier, "expected 1, got 2")
    settle(draft, [Failing("test_f", 2, "AssertionError", "1", "2")], ["test_f", "test_g"], ())
    assert draft.suite.count("xfail") == marks


@pytest.mark.parametrize(("error", "marks"), [("RuntimeError: changed size", 1), ("NameError", 0)])
def test_an_error_outside_the_source_is_a_bug_if_the_model_says_so_and_it_is_no_slip(error, marks):
    for reasons in {"test_f": "it should work"}, {}:
        suite = "def test_f():\n    assert dict(f())\ndef test_g():\n    assert g()\n"
        draft = SuiteDraft(task=Task(id="", source=""), mutants=[], suite=suite, reasons=reasons)
        settle(draft, [Failing("test_f", 2, error)], ["test_f", "test_g"], ["test_f"])
        assert draft.suite.count("xfail") == (marks if reasons else 0)


def test_only_the_failing_row_of_a_table_is_marked():
    suite = '@pytest.mark.parametrize("a, b", [(1, 2), (3, 4)])\ndef test_f(a, b):\n    assert a\n'
    draft = SuiteDraft(
        task=Task(id="", source=""), mutants=[], suite=suite, reasons={"test_f": 'a "b"'}
    )
    settle(draft, [Failing("test_f[3-4]", 3, "AssertionError")], ["test_f[1-2]", "test_f[3-4]"], ())
    marked = """pytest.param(3, 4, marks=pytest.mark.xfail(strict=True, reason='a "b"'))"""
    assert f"[(1, 2), {marked}]" in draft.suite


@pytest.mark.parametrize(
    "line",
    [
        "BUG test_a: wrong",
        "- **BUG** `TestB::test_a[1]`: wrong",
        "1. BUG test_a - wrong",
        "# BUG test_a: wrong",
    ],
)
def test_a_verdict_is_read_through_markdown(line):
    assert questions.bugs_in(f"No BUG here: fine\n{line}\n") == {"test_a": "wrong"}


def test_only_mutants_that_were_shown_can_be_called_equivalent():
    reply = "**EQUIVALENT [1], 3 and 9:** same\nEQUIVALENT 0: no"
    assert questions.mutant_reasons("EQUIVALENT", reply, ["a", "b", "c"]) == {
        "a": "same",
        "c": "same",
    }


def test_an_excerpt_keeps_callers_and_callees_verbatim():
    kept = "def _a():\n    x = b()  # Why.\n    return x\ndef b():\n    pass\n    pass\n"
    kept += "def c():\n    pass\n    _a()\n"
    other = 'def d():\n    """One.\n\n    Two."""\n    return 1\n'
    assert outline_around(kept + other, [2]) == f'{kept}def d():\n    """One."""; ...\n'


@pytest.mark.slow
def test_an_xfail_whose_test_cannot_even_start_is_no_suspected_bug(write):
    reply = """
        ```python
        import pytest
        from post import fee

        @pytest.fixture
        async def order():
            return 50

        @pytest.mark.xfail(reason="free from 50")
        async def test_free_from_fifty(order):
            assert fee(order) == 0

        def test_small_orders_pay():
            assert fee(1) == 5
        ```
    """
    text, output, _ = write(reply, options=("--budget", "0", "--rounds", "0"))
    assert "test_free_from_fifty" not in text
    assert "Suspected bugs" not in output


@pytest.mark.slow
def test_wording_is_not_asked_about_and_the_search_keeps_off_what_the_model_skips(write):
    source = 'def fee(total):\n    print("Counting")\n    return 0 if total > 50 else 5\n'
    draft = "```python\nfrom post import fee\ndef test_small():\n    assert fee(1) == 5\n```"
    skip = "SKIP 1, 2, 3, 4, 5, 6, 7, 8, 9: the limit is still being discussed"
    text, output, prompts = write(draft, skip, options=(), files=FILES | {"post.py": source})
    assert "50 -> 51" in prompts[1]
    assert "XXCounting" not in prompts[1]
    assert text.count("def test") == 1
    assert "suitesmith accept" not in output


@pytest.mark.slow
def test_with_no_test_of_the_models_the_file_is_the_one_that_no_model_gives(write):
    written, _, _ = write("I would rather not.", options=())
    Path("tests/test_post.py").unlink()
    assert main(["write", "post.py", "--out", "tests/test_post.py", "--workers", "1"]) == 0
    assert written == Path("tests/test_post.py").read_text()
    assert "fee(" in written


@pytest.mark.slow
def test_a_reason_that_was_cut_off_says_so(write):
    written, _, _ = write(DRAFT, "BUG test_free_from_fifty: it charges at fifty, although the…")
    assert "it charges at fifty, although the [cut off]" in written

"""Level `search`, in the real sandbox."""

import subprocess
import sys

import pytest
from msgspec.structs import replace

from suitesmith.grade.grading import grade
from suitesmith.records.task import Task

GRADES = """
def f(score: int) -> str:
    if score >= 9000:
        return "gold"
    if score > 613:
        return "silver"
    return "none"
"""

HARD_TO_GUESS = {
    "a grid of a fixed size": """
        def f(rows: list[list[int]]) -> int:
            corners = [rows[y][x] for y in range(7) for x in range(7)]
            return 1 if corners[-1] else 0
        """,
    "code that is slow on any input": """
        def f(n: int) -> bool:
            squares = {k * k for k in range(9000) if k}
            return True if n in squares else False
        """,
    "boundaries": GRADES,
    "nested dicts without hints": """
        def f(order):
            total = 0
            for line in order["lines"]:
                if line["item"]["kind"] == "book" and line["count"] > 17:
                    total += line["count"]
            return total
        """,
    "records in a filtered list": """
        def f(rows):
            first = [row for row in rows if row[0] == "main"]
            return first[0][1]["width"] - 7
        """,
    "spread arguments": """
        def f(*parts, **options):
            if parts is None or options is None or isinstance(parts, str):
                raise TypeError
            return len(parts) + options.get("extra", 5)
        """,
    "a date": """
        def f(dt):
            return dt.replace(year=1996).isoformat()[:7]
        """,
    "attributes of an unknown object": """
        def f(user):
            return user.profile.name.upper() if user.role == "admin" else "guest"
        """,
    "structured text": """
        def f(text):
            for field in text.split(";"):
                key, _, value = field.partition("=")
                if key == "port" and int(value) > 1023:
                    return int(value)
            return -5
        """,
    "a regular expression": r"""
        import re

        def f(text: str):
            if match := re.fullmatch(r"#(\d{2})-(\d+)", text):
                return int(match[1]) + int(match[2])
            return "no"
        """,
    "a relation between arguments": """
        def f(a, b):
            return "hit" if a + 4000 == b * 3 else "miss"
        """,
    "a function as a result": """
        def f(step: int):
            def shifted(text):
                return text.upper()[step:]

            return shifted
        """,
    "a function as an argument": """
        def f(fetch):
            code, body = fetch("home")
            return body.lower() if code == 200 else code
        """,
}
OUT_OF_REACH = {
    "code that is slow on any input": 1,
    "spread arguments": 1,  # The check can never hold.
    "structured text": 1,  # Only an accidental ValueError tells `rpartition` from `partition`.
}


@pytest.mark.parametrize("kind", HARD_TO_GUESS)
def test_finds_inputs_with_no_reply(searched, kind):
    result = searched(HARD_TO_GUESS[kind], effort=20_000).grade
    survivors = [id for id, verdict in result.verdicts.items() if not verdict.caught]
    assert len(survivors) <= OUT_OF_REACH.get(kind, 0), survivors
    assert result.killed > 2
    assert result.tests < 15


def test_a_seed_fixes_the_suite(searched):
    source = HARD_TO_GUESS["nested dicts without hints"]
    first = searched(source).suite
    assert searched(source).suite == first
    assert searched(source, seed=1).suite != first


def test_the_suite_needs_only_pytest(searched, tmp_path):
    (tmp_path / "solution.py").write_text(GRADES)
    (tmp_path / "test_it.py").write_text(suite := searched(GRADES).suite)
    (tmp_path / "suitesmith.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert 'pytest.param(9000, "gold", id="score == 9000")' in suite


def test_an_argument_changed_in_place_is_a_result(searched):
    result = searched("def f(items: list[int]) -> None:\n    items.append(len(items) + 5)\n")
    assert result.grade.score == 1
    assert "def test_f_changes_items_in_place" in result.suite


def test_pins_deliberate_errors_and_no_accidents(searched):
    result = searched("""
        def f(items: list[int], size: int):
            if size < 1:
                raise ValueError("size (in items) can't be less")
            return items[0] // size
        """)
    assert result.grade.score == 1
    assert result.suite.count("pytest.raises") == result.suite.count("pytest.raises(ValueError") > 0


def test_respects_hints_even_when_the_reply_does_not(searched):
    reply = "from solution import f\ndef test_text():\n    assert f('wrong') == 'wrongwrong'\n"
    result = searched("def f(n: int):\n    return n * 2\n", reply)
    assert result.grade.score == 1
    assert "wrong" not in result.suite


def test_starts_from_the_reply_and_the_docstring(searched):
    source = '''
        import zlib

        def f(word: str):
            """
            >>> f("mulberry")
            'first'
            """
            known = {zlib.crc32(b"mulberry"): "first", zlib.crc32(b"quince"): "second"}
            return known.get(zlib.crc32(word.encode()))
        '''
    reply = """
        import pytest
        from solution import f

        @pytest.mark.parametrize("word, name", [("quince", "second")])
        def test_a_rare_fruit(word, name):
            assert f(word) == name
        """
    result = searched(source, reply)
    assert result.grade.score == 1
    assert 'pytest.param("mulberry", "first", id="docstring example")' in result.suite
    assert 'pytest.param("quince", "second", id="a rare fruit")' in result.suite


def test_keeps_only_those_of_the_replys_tests_that_kill_more(searched):
    source = """
        def f(thing):
            return "odd" if type(thing).__name__[::-1] == "ytiddO" else "plain"
        """
    reply = """
        from solution import f

        class Oddity:
            pass

        def test_plain():
            assert f(1) == "plain"

        def test_odd():
            # Search can't invent a class.
            assert f(Oddity()) == "odd"
        """
    result = searched(source, reply)
    assert result.grade.score == 1
    assert "can't invent" in result.suite
    assert [c.test for c in result.grade.changes if c.kind == "trimmed"] == ["test_plain"]


def test_a_limit_on_cases_packs_more_into_each(searched):
    tests = "".join(f'    if "{w}" in words:\n        found.append("{w}!")\n' for w in "pqrstu")
    result = searched(f"def f(words):\n    found = []\n{tests}    return found\n", max_cases=1)
    assert (result.grade.tests, result.grade.score) == (1, 1)


def test_a_sets_order_is_never_pinned(searched, runner):
    result = searched("def f(words: list[str]):\n    return list({w + '!' for w in words})\n")
    assert "sorted(f(" in result.suite
    assert result.grade.score == 1
    for seed in (1, 2, 3):
        assert runner.run_suite(result.task, result.suite, hash_seed=seed).reason is None


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import os; os.abort()", "ends the process"),
        ("while True: pass", "takes too long"),
        ("return missing + 1", "NameError"),
    ],
)
def test_says_why_it_wrote_nothing(searched, body, reason):
    result = searched(f"def f():\n    {body}\n", effort=500)
    assert not result.grade.grounded_valid
    assert reason in result.skipped


def test_code_that_leaves_a_thread_running_is_skipped_before_the_memory_is_full(searched):
    source = """\
from threading import Event, Thread

def f(n: int):
    class Monitor(Thread):
        def run(self):
            Event().wait()

    Monitor(daemon=True).start()
    return n * n > 50
"""
    assert "leaves threads running" in searched(source).skipped


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("while n < 3:\n        n += 2", id="loop"),
        pytest.param("n += len(bytes(0 * 2**40))", id="allocate"),
        pytest.param("n += 2 if True else os._exit(1)", id="exit"),
        pytest.param("n += sum(range(0 * 10**13))", id="loop in C", marks=pytest.mark.slow),
    ],
)
def test_survives_mutants_that(runner, body):
    from suitesmith.guest.protocol import Options
    from suitesmith.mutants import mutate
    from suitesmith.search.finding import find_cases
    from suitesmith.search.suite_runner import SuiteRunner

    task = Task(id="task", source=f"import os\ndef f(n: int):\n    {body}\n    return n\n")
    mutants = mutate(task.source, "study")
    [report] = find_cases(SuiteRunner(runner, task), mutants, Options(effort=1000))
    assert report.cases
    assert report.skipped is None


def test_text_in_the_code_stays_text(searched):
    result = searched(r"""
        def f(request: str, expected: int):
            if request == "{0}\x00{}\"\"\"'\\":
                raise KeyError("a \"b\" 'c' \\ {d}\n")
            return "\x01\x02{self}" * (expected > 2)
        """)
    assert result.grade.score == 1


def test_a_function_named_like_a_test_is_not_collected(searched):
    assert searched("def test_it(n: int):\n    return n + 3\n", function="test_it").grade.score == 1


def test_a_module_that_cannot_be_imported_is_a_result(runner):
    task = Task(id="task", source="import absent\ndef f(n):\n    return n + 1\n", function="f")
    result = grade(runner, task, "", "search", "study")
    assert (result.level, result.score) == ("search", 0)
    assert "absent" in result.changes[-1].after


def test_catches_a_bug_that_is_no_mutant(searched, runner):
    result = searched("def f(items: list[int]):\n    return sorted(set(items))\n")
    buggy = replace(result.task, source=result.task.source.replace("set(items)", "items"))
    assert runner.run_suite(buggy, result.suite).reason == "false_failure"


@pytest.mark.slow
def test_beats_the_replies_on_recorded_rows(runner, shared_rows):
    scores = []
    for row in shared_rows("study_replay.jsonl")[::6]:
        task = Task(id=row["id"], source=row["source"], function=row["function"])
        before, after = (
            grade(runner, task, row["reply"], at, "study") for at in ("repair", "search")
        )
        assert after.killed >= before.killed
        scores.append(after.score)
    assert sum(scores) / len(scores) > 0.93

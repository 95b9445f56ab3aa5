import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.grade.repair.extraction import MAX_REPLY, extract_code
from suitesmith.grade.repair.observations import _read
from suitesmith.records.task import Task
from suitesmith.suites.script import parse

TEST = "def test_a():\n    assert f(1) == 2\n"
TASK = Task(id="f", source="def f(n):\n    return n + 1\n", function="f")


@pytest.mark.parametrize(
    "reply",
    [
        TEST,
        f"Here you go:\n\n{TEST}\nThat's all, isn't it?",
        f"Sure! ```python\n{TEST}```\nRun:\n```bash\npytest -q\n```",
        f"\ufeff```Python\n{TEST}```".replace("\n", "\r\n"),
        f"~~~py\n{TEST}~~~<|im_end|>",
        f"```python\n{TEST.rstrip()}```",
        f"{TEST}```\nThe reply began inside its block.",
        f"<think>\n```python\ndef test_draft():\n    assert 0\n```\n</think>\n```\n{TEST}```",
        f"<think>\nOut of tokens while thinking:\n```python\n{TEST}```\nHmm, wait",
        "1. First:\n   ```python\n   def test_a():\n       assert f(1) == 2\n   ```",
        f"```python\n{TEST}    assert f(",
        f"```python\n{TEST}    text = '''open\nstring",
        f"```python\n{TEST}\n@pytest.mark.parametrize('n', [\n    1,\n    2",
        f"```python\n{TEST}\ndef test_b():\n",
        f"```python\ndef test_b(:\n    assert f(2) == 3\n\n{TEST}```",
        f"```python\n{TEST}    assert f([1, 2) == 3\n```",
    ],
)
def test_the_code_is_found(reply):
    assert extract_code(reply).text == TEST


def test_fences_and_tags_inside_strings_are_text():
    code = (
        'def test_a():\n    text = """\n```python\nx\n```\n</think>\n"""\n    assert f(text)\n\n\n'
    )
    assert extract_code(f"```python\n{code}{TEST}```").text == code + TEST


def test_a_cut_off_reply_is_flagged():
    assert extract_code(f"```python\n{TEST}    assert f(").truncated
    assert not extract_code(f"```python\n{TEST}```\nDone").truncated


PIECES = [
    *TEST.splitlines(True),
    "```",
    "\n",
    "(",
    '"""',
    "  ",
    "class A:",
    "@x",
    "\0",
    "\x0c",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_whatever_is_extracted_parses(reply):
    assert parse(extract_code(reply).text) is not None


@pytest.mark.parametrize(
    "reply",
    [
        TEST,
        f"from your_module import f\n{TEST}",
        f"from .solution import f\n{TEST}",
        f"from solution import f, invented\nimport not_installed\n{TEST}",
        f"import f\n{TEST}",
        f"def f(n):\n    return 2\n{TEST}",
        f"f = lambda n: 2\n{TEST}",
        "def test_a():\n    def f(n):\n        return 2\n    assert f(1) == 2",
        "import mine\ndef test_a():\n    assert mine.f(1) == 2",
        "def test_a():\n    assert solution.f(1) == math.floor(Decimal('2.5'))",
        "m = pytest.importorskip('solution')\ndef test_a():\n    assert m.f(1) == 3",
        "n = 1\nassert f(n) == 3\nprint('ok')",
        f"{TEST}test_a()\nunittest.main()\nvalue = f(None)",
        "def check_f():\n    assert f(1) == 2",
        "def test_a(self):\n    self.assertEqual(f(1), 2)",
        "class Checks:\n    def test_a():\n        assert f(1) == 2",
        "class TestF:\n    def test_a(self):\n        self.assertEqual(f(1), 2)",
        f"{TEST}def test_b(unknown_fixture):\n    assert f(1) == 2",
        f"{TEST}@pytest.mark.parametrize('m', [1])\ndef test_b(n):\n    assert f(n) == 2",
        f"```python\ndef f(n):\n    return 2\n```\nAnd tests:\n```python\n{TEST}```",
        "def test_a():\n    try:\n        f(None)\n        assert False\n"
        "    except TypeError:\n        pass\n"
        "    if f(1) != 2:\n        pytest.fail()",
    ],
)
def test_the_mended_suite_tests_the_real_function(runner, mend, reply):
    result = mend(reply, TASK)
    assert result.grounded_valid
    broken = Task(id="f", source="def f(n):\n    return n - 1\n")
    assert runner.run_suite(broken, result.suite).reason == "false_failure"


def test_namesakes_are_renamed_and_repeats_removed(mend):
    result = mend(TEST + TEST + TEST.replace("f(1)", "f(5)"), TASK)
    assert result.tests == 2
    assert "def test_a_2():\n    assert f(5) == 6" in result.suite


@pytest.mark.parametrize(
    "body",
    [
        "f(1)",
        "f(1); assert True",
        "assert 1 + 1 == 3",
        "assert callable(f) and f.__name__ == 'f'",
        "assert f(1) == f(1)",
        "expected = f(1); assert f(1) == expected",
        "assert f(1) == 2 or True",
        "pytest.skip(); assert f(1) == 2",
        "for n in []: assert f(n) == 2",
        "try: assert f(1) == 3\n    except Exception: pass",
        "assert 'n + 1' in inspect.getsource(f)",
        "assert getattr(f, '__co' + 'de__').co_consts == ()",
        "assert '+' in open(solution.__file__).read()",
        "assert len(list(dis.get_instructions(f))) == 0",
    ],
)
def test_a_suite_with_no_real_check_is_not_valid(mend, body):
    assert not mend(f"def test_a():\n    {body}\n", TASK).grounded_valid


def test_a_module_that_cannot_be_imported_is_a_crash(mend):
    broken = Task(id="f", source=f"import not_installed\n{TASK.source}", function="f")
    assert mend(TEST, broken).reason == "reference_crash"


def test_expected_failures_alone_are_not_a_suite(mend):
    result = mend("@pytest.mark.xfail\ndef test_a():\n    assert f('a') == 1\n", TASK)
    assert result.reason == "no_tests"


@pytest.mark.parametrize(
    "reply",
    ["", "I cannot help.", TEST * MAX_REPLY, f"def test_a():\n    assert f({'1+' * 900}1)"],
    ids=["empty", "prose", "huge", "deep"],
)
def test_unusable_replies_are_unparsed(mend, reply):
    assert mend(reply, TASK).reason == "unparsed"


@pytest.mark.parametrize(
    "forged",
    [
        {"text": "1\nimport os"},
        {"text": "1] + [2"},
        {"text": "1 # hidden"},
        {"text": "os.system('true')"},
        {"text": "Point(__import__)"},
        {"imports": ["import os; os.remove('x')"]},
        {"view": "exec({})"},
        {"number": "exec(1)"},
        {"text": "a.__class__"},
    ],
)
def test_code_from_the_sandbox_is_never_written_into_a_suite(forged):
    value = {"text": "1", "imports": [], "view": "{}", "operator": "==", "number": None}
    assert _read({"event": "saw", "step": 0, "value": value}).value
    event = _read({"event": "saw", "step": 0, "value": value | forged})
    assert event.value is None
    assert event.problem


ANSWER = "def test_a():\n    assert f(1) == 2"
DRAFT = "Let's try:\n```python\ndef test_draft():\n    assert f(0)\n```\nNo, that isn't it."


@pytest.mark.parametrize("after", ["", "\nThat is all.", " That's all.", " # One `test`.\nBye"])
def test_a_closing_fence_may_share_its_line(after):
    assert extract_code(f"```python\n{ANSWER}```{after}") == (f"{ANSWER}\n", False, [], True)


@pytest.mark.parametrize("before", ["", "\n", " "])
@pytest.mark.parametrize(
    "after", ["\n\n{}", "{}", "```python\n{}\n```", " Here's one:\n```\n{}\n```"]
)
def test_thinking_that_only_closes_is_not_the_answer(before, after):
    assert extract_code(f"{DRAFT}{before}</think>{after.format(ANSWER)}").text == f"{ANSWER}\n"


@pytest.mark.parametrize(
    "line", ["f('```')", 'f("</think>")', "f(1)  # After </think>", "1  # ```"]
)
def test_fences_and_tags_in_the_code_are_code(line):
    code = f"def test_b():\n    assert {line}\n\n\n{ANSWER}\n"
    assert extract_code(f"```python\n{code}```").text == code

from functools import partial

import pytest
from msgspec.structs import replace

from suitesmith.corpus.executed import ExecutedSettings, execute
from suitesmith.corpus.load import CorpusSettings, load_corpus
from suitesmith.corpus.selection import SelectionSettings, select
from suitesmith.corpus.sources import TableSource
from suitesmith.corpus.static import StaticSettings, check_statically
from suitesmith.errors import InputError
from suitesmith.records.example import Example
from suitesmith.records.task import Task
from suitesmith.runner import run_each

SOURCE = 'def f(x):\n    """Doc."""\n    return x + 1 if x > 0 and x != 5 else -2\n'
IMPORT = "from solution import f\n\n\n"
TEST = "def test_f():\n    assert f(1) == 2\n"
STUDY = ("pure_function", "has_tests", "test_imports", "mutants")


def row(id, source=SOURCE, tests=IMPORT + TEST, **fields):
    return Example(id=id, source=source, tests=tests, **fields)


def test_each_static_filter_takes_its_own(stage):
    rows = [
        row("good", "import os\r\n" + SOURCE),
        row("no import", SOURCE.replace("+", "-"), TEST),
        row("renamed", SOURCE.replace("x", "y")),
        row("two", SOURCE + "def g(): pass"),
        row("impure", SOURCE.replace("-2", "print(x)")),
        row("uncompilable", SOURCE + "    break\n"),
        row("in a class", tests="class TestF:\n    def test_f(self): pass"),
        row("unparsed", tests="def test_f(:"),
        row("os", tests=IMPORT + TEST + "    import os.path\n"),
        row("pasted", tests=SOURCE + TEST),
        row("simple", 'def f(x):\n    "Doc."\n    return x'),
        row("spared", "not Python", split="test"),
    ]
    settings = StaticSettings(filters=(*STUDY, "tests_solution", "duplicate"))
    result = stage(check_statically, rows, settings, workers=1)
    assert result.reasons == {
        "renamed": "duplicate",
        "two": "pure_function",
        "impure": "pure_function",
        "uncompilable": "mutants",
        "in a class": "has_tests",
        "unparsed": "has_tests",
        "os": "test_imports",
        "pasted": "tests_solution",
        "simple": "mutants",
    }
    good, mended, spared = result.kept
    assert good == row("good", function="f", test_count=1)
    assert mended.tests == IMPORT + TEST
    assert spared == rows[-1]


def test_tests_past_the_limit_are_cut_with_their_comments_and_decorators(stage):
    tests = f"{IMPORT}{TEST}\n# More.\n@mark\ndef test_b(): pass\nHELP = 1\ndef test_c():\n    pass"
    settings = StaticSettings(filters=("has_tests",), max_tests=1)
    [kept] = stage(check_statically, [row("a", tests=tests)], settings, workers=1).kept
    assert kept.tests == f"{IMPORT}{TEST}HELP = 1\n"


def test_file_level_filters(stage):
    tests = "from shop import cart\nclass TestCart:\n    def test_it(self): pass\n"
    file = partial(row, source="class Cart: pass\n", tests=tests, module="shop.cart")
    rows = [
        file("good"),
        file("broken", source="class"),
        file("long", source="x = 1\n" * 401),
        file("no cases", tests="import shop"),
        file("elsewhere", tests=tests.replace("shop", "other")),
    ]
    settings = StaticSettings(filters=("parses", "length", "has_cases", "imports_module"))
    result = stage(check_statically, rows, settings, workers=1)
    assert list(result.reasons.values()) == list(settings.filters)


def test_order_and_duplicates_do_not_depend_on_the_workers(stage):
    rows = [row(str(n), f"x = {n % 450}") for n in range(500)]
    result = stage(check_statically, rows, StaticSettings(filters=("duplicate",)), workers=2)
    assert result.kept == rows[:450]


EXECUTED = ExecutedSettings(filters=("valid", "kills"))


class Counting:
    """The local executor, which notes the rows that it finishes and may be interrupted."""

    def __init__(self, stop_after=None):
        self.done, self.stop_after = 0, stop_after

    def __call__(self, job, items):
        for result in run_each(job, items, workers=1):
            if self.done == self.stop_after:
                raise KeyboardInterrupt
            self.done += 1
            yield result


def test_suites_are_run_confined_and_scored(stage, tmp_path):
    rows = [
        row("good", "def f(x):\n    return x + 1 + 0 * 0\n", IMPORT + TEST),
        row("weak", "def f(x):\n    return x + 1 if x else 7\n"),
        row("wrong", tests=IMPORT + TEST.replace("2", "3")),
        row("own copy", tests=SOURCE + TEST),
        row("escapes", tests=f"{IMPORT}{TEST}    open('{tmp_path}/escaped', 'w')\n"),
        row("uncompilable", "def f(:"),
    ]
    result = stage(execute, rows, EXECUTED, each=Counting())
    # Of `weak`'s mutants, without the held-out `+`: None, 1 + 1, else, and not `if` or 7 + 1.
    assert [(kept.id, kept.mutation_score) for kept in result.kept][1] == ("weak", 3 / 5)
    assert result.reasons == {
        "wrong": "valid",
        "own copy": "kills",
        "escapes": "valid",
        "uncompilable": "valid",
    }
    assert result.dropped["wrong"].detail == "false_failure in test_f"
    assert not (tmp_path / "escaped").exists()


def test_an_interrupted_or_extended_run_redoes_nothing(stage, tmp_path):
    rows = [row(str(n), f"def f(x):\n    return x + 1  # Resumed {n}.\n") for n in range(6)]
    with pytest.raises(KeyboardInterrupt):
        stage(execute, rows, replace(EXECUTED, sample=4), each=Counting(stop_after=3))
    assert not list((tmp_path / "out").iterdir())

    def run(rows, **settings):
        each = Counting()
        kept = stage(execute, rows, replace(EXECUTED, **settings), each=each).kept
        return each.done, len(kept)

    assert run(rows, sample=4) == (1, 4)
    assert run(rows, sample=5) == (1, 5)
    assert run([*rows, replace(rows[0], id="twin")]) == (1, 7)
    assert run([replace(rows[0], tests=rows[0].tests + "\n")]) == (1, 1)


def choose(stage, rows, held_out=(), **settings):
    settings = SelectionSettings(**{"validation_share": 0} | settings)
    return stage(select, rows, settings, held_out=held_out, count_tokens=lambda r: len(r.source))


def test_each_selecting_filter_takes_its_own(stage):
    rows = [
        row("relative", "x = 0", family="held"),
        row("<b>|copy", SOURCE.replace("x", "y")),
        row("low", "x = 1", mutation_score=0.1),
        row("same", "y = 1"),
        row("alike", "x = 2"),
        row("long", "x = [" + "1, " * 40 + "]"),
        row("more tests", "f(x)", mutation_score=0.9, test_count=3),
        row("b", "x + y", mutation_score=0.9, test_count=2),
        row("a", "x - y", mutation_score=0.9, test_count=2),
        row("spared", split="validation"),
    ]
    filters = ("held_out_family", "contaminated", "duplicate", "near_duplicate", "tokens", "top_k")
    held_out = [Task(id="test one", source=SOURCE, family="held")]
    result = choose(stage, rows, held_out, filters=filters, max_tokens=100, top_k=3)
    assert list(result.reasons.values()) == list(filters)
    assert [kept.id for kept in result.kept] == ["a", "b", "more tests", "spared"]
    assert result.kept[0].tokens == 5
    report = (result.out / "decontamination.md").read_text()
    assert "| `<b>\\|copy` | `test one` | ast_hash, ast_jaccard |" in report


def test_validation_takes_whole_families(stage):
    rows = [row(str(n), family=str(n // 3)) for n in range(120)]
    kept = choose(stage, rows, validation_share=0.05).kept
    reserved = [kept.family for kept in kept if kept.split == "validation"]
    assert (len(reserved), len(set(reserved))) == (6, 2)


def test_an_emptied_stage_says_which_filter_took_the_rows(stage):
    with pytest.raises(InputError, match="tokens: 2, such as a: 70 tokens"):
        choose(stage, [row("a"), row("b")], filters=("tokens",), max_tokens=5)


def test_an_empty_corpus_passes_through_every_stage(stage):
    assert not stage(check_statically, [], StaticSettings(filters=STUDY)).kept
    assert not stage(execute, [], EXECUTED).kept
    assert not choose(stage, [], filters=("contaminated", "top_k")).kept


@pytest.mark.slow
def test_the_studys_data_stages_on_the_kodcode_sample(tmp_path, shared_file):
    table = TableSource(
        path=str(shared_file("kodcode.jsonl")),
        columns={"id": "question_id", "source": "solution", "tests": "test"},
        family_suffix="_[IVXLC]+",
        licence="CC-BY-NC-4.0",
    )
    load_corpus(tmp_path / "0", CorpusSettings(sources=(table,)))
    a = check_statically(tmp_path / "0/rows.jsonl", tmp_path / "A", StaticSettings(filters=STUDY))
    b = execute(tmp_path / "A/rows.jsonl", tmp_path / "B", EXECUTED)
    settings = SelectionSettings(filters=("near_duplicate",))
    c = select(tmp_path / "B/rows.jsonl", tmp_path / "C", settings, held_out=[], count_tokens=len)
    assert (a.read, a.kept, b.kept, c.kept) == (232, 115, 73, 36)
    assert (tmp_path / "C/rows.jsonl").read_text().count("CC-BY-NC-4.0") == c.kept

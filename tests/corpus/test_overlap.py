import ast
import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.corpus.overlap.fingerprints import exact_hash, shapes
from suitesmith.corpus.overlap.index import Embedding, Index, Overlap
from suitesmith.corpus.sources import TableSource, read_benchmarks
from suitesmith.records.task import Task

ORIGINAL = '''def total(values: list, start=0) -> int:
    """Add up the positive values."""
    for value in values:
        if value.real > 0:
            start = start + abs(value)
    return start
'''
RENAMED = """def add(xs, n = 0):  # A copy.
  for x in xs:
    if (x.real > 0): n = n + abs(x)
  return n
"""


def exact(source):
    return exact_hash(ast.parse(source))


def layers(source, protected=ORIGINAL, **settings):
    index = Index([Task(id="held out", source=protected)], Overlap(**settings))
    return [match.layer for match in index.search([source])[0]]


def test_spelling_does_not_make_a_different_function():
    assert exact(ORIGINAL) == exact(RENAMED)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" > ", " >= "),
        ("> 0", "> 1"),
        ("> 0", "> 0.0"),
        ("> 0", "> False"),
        ("abs", "round"),
        (".real", ".imag"),
        ("start + abs(value)", "value + abs(start)"),
        ("\n    return", "\n        return"),
    ],
)
def test_anything_else_does(old, new):
    assert exact(ORIGINAL.replace(old, new)) != exact(ORIGINAL)


def test_a_parameter_is_not_confused_with_the_builtin_that_an_inner_one_shadows():
    source = "def f(x):\n    return {0}(x), lambda {0}: 1\n"
    assert exact(source.format("min")) != exact(source.format("max"))


def test_each_layer_sees_its_own_kind_of_copy():
    assert layers(RENAMED.replace("0", "7").replace("abs", "len")) == ["ast_hash", "ast_jaccard"]
    assert layers("Notes: the positive values, for value in values if value.real") == ["ngram"]
    assert layers(RENAMED.replace("abs(x)", "abs(x, 1)"), jaccard=0.7) == ["ast_jaccard"]
    assert "ast_hash" in layers(f"import re\n\ndef other(): pass\n\n{RENAMED}")
    assert layers("def total(values):\n    return sum(values)\n") == []


def disguised(source):
    """Reformatted, with a new docstring and with every variable and function renamed."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in {"id", "arg", "name"}.intersection(node._fields):
            if getattr(node, field):
                setattr(node, field, f"my_{getattr(node, field)}")
        if isinstance(node, ast.FunctionDef) and not ast.get_docstring(node):
            node.body.insert(0, ast.Expr(ast.Constant("Mine.")))
    return ast.unparse(tree)


@pytest.mark.filterwarnings("ignore:.*invalid escape")
def test_planted_copies_of_a_public_benchmark_are_caught(shared_file, shared_rows):
    table = TableSource(
        path=str(shared_file("mbpp.jsonl")), columns={"id": "task_id", "source": "code"}
    )
    benchmark = read_benchmarks([table])
    index = Index(benchmark, Overlap())
    planted = benchmark[::5]
    found = index.search([disguised(task.source) for task in planted])
    caught = [task.id in {m.id for m in ms} for task, ms in zip(planted, found, strict=True)]
    assert sum(caught) >= 0.95 * len(planted)
    assert not any(index.search([row["source"] for row in shared_rows("study_replay.jsonl")]))


STATEMENTS = ["x = y + 1", "f(x)", "if x: y", "return [x]", "x.a -= 2", "while x: pass", "del x"]


@given(st.integers(), st.sampled_from([0.3, 0.5, 0.85, 1.0]))
def test_the_index_finds_what_comparing_all_pairs_would(seed, threshold):
    pick = random.Random(seed).choices
    sources = ["def f():\n " + "\n ".join(pick(STATEMENTS[:4], k=4)) for _ in range(8)]
    sources += ["def f():\n " + "\n ".join(pick(STATEMENTS, k=6)) for _ in range(4)]
    tasks = [Task(id=str(place), source=source) for place, source in enumerate(sources)]
    found = {
        (place, int(match.id))
        for place, matches in enumerate(Index(tasks, Overlap(jaccard=threshold)).search(sources))
        for match in matches
        if match.layer == "ast_jaccard"
    }
    runs = [shapes(source)[0].ngrams for source in sources]
    assert found == {
        (a, b)
        for a, b in itertools.product(range(len(runs)), repeat=2)
        if len(runs[a] & runs[b]) / len(runs[a] | runs[b]) >= threshold
    }


def test_the_embedding_finds_a_rewrite_that_shares_no_run_of_words_or_nodes():
    rewritten = '''def total(values, start=0):
    """Add up positive values."""
    return start + sum(abs(value) for value in values if value.real > 0)
'''
    unrelated = "def shout(text):\n    return text.upper() + '!'\n"
    index = Index([Task(id="held out", source=ORIGINAL)], Overlap(embedding=Embedding()))
    near, far = index.search([rewritten, unrelated])
    assert [match.layer for match in near] == ["embedding"]
    assert far == []

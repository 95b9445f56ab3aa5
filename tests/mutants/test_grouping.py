import pytest

from suitesmith.mutants import mutate
from suitesmith.mutants.defaults import equivalent_mutants
from suitesmith.mutants.grouping import group_by_statement

SOURCE = """\
@click.option(
    "--all", help="Everything.")
def show(items):
    print("é"); total = 0
    class Row:
        def check(self):
            if any(map(lambda a: a[1:], items)):  # why: so
                raise Empty
    match items:
        case [a] if a: del a
        case _: return 1
"""


def test_each_statement_is_a_group_with_its_function_and_header():
    groups = group_by_statement(SOURCE, mutate(SOURCE, "default"))
    assert sorted((g.line, g.last_line, g.function, g.statement) for g in groups) == [
        (1, 2, "show", '@click.option(\n    "--all", help="Everything.")'),
        (4, 4, "show", 'print("é")'),
        (4, 4, "show", "total = 0"),
        (7, 7, "show.Row.check", "if any(map(lambda a: a[1:], items)):"),
        (8, 8, "show.Row.check", "raise Empty"),
        (9, 9, "show", "match items:"),
        (10, 10, "show", "case [a] if a:"),
        (10, 10, "show", "del a"),
        (11, 11, "show", "case _:"),
        (11, 11, "show", "return 1"),
    ]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_line_endings_make_no_difference(newline):
    def outline(source):
        groups = group_by_statement(source, mutate(source, "default"))
        return [(g.line, g.last_line, [m.id for m in g.mutants]) for g in groups]

    assert outline(SOURCE.replace("\n", newline)) == outline(SOURCE)


def test_logic_comes_before_wording_and_nothing_is_hidden():
    mutants = mutate(SOURCE, "default")
    groups = group_by_statement(SOURCE, mutants)
    by_start = {group.statement[:5]: group for group in groups}
    order = [groups.index(by_start[start]) for start in ("raise", "@clic", "print")]
    assert order == sorted(order)
    assert by_start["@clic"].mutants[-2].id.endswith("kw0_drop")
    assert by_start["@clic"].mutants[-1].replacement == '"XXEverything.XX"'
    assert sum(len(group.mutants) for group in groups) == len(mutants)


@pytest.mark.parametrize(
    "source",
    [
        "def f(a, k=1): ...\nf(a, k=1)",
        "def f(*, j, k=None): ...\nf(k=None, j=2)",
        "class C:\n def __init__(self, k='a'): ...\nC(k='a')",
        "sorted(a, reverse=False)",
        "zip(a, b, strict=False)",
        "import subprocess as sp\nsp.run(\n  a,\n  check=False,\n)",
        "from json import dumps\ndumps(a, indent=2, sort_keys=False)",
    ],
)
def test_a_keyword_that_repeats_the_default_is_known(source):
    mutants = mutate(source, "default")
    [(name, reason)] = equivalent_mutants(source, mutants).items()
    [mutant] = [mutant for mutant in mutants if mutant.id == name]
    assert reason.split("`")[1] == source[mutant.start : mutant.end].strip(", \n")


@pytest.mark.parametrize(
    "source",
    [
        "def f(k=1): ...\nf(k=2)",
        "def f(k=1): ...\nf(k=True)",
        "def f(k=1): ...\nf(k=1, **more)",
        "def f(k=1, /, **more): ...\nf(k=1)",
        "@wrap\ndef f(k=1): ...\nf(k=1)",
        "def f(k=1): ...\ndef g(f): f(k=1)",
        "def f(k=1): ...\nfrom other import *\nf(k=1)",
        "class C(Base):\n def __init__(self, k=1): ...\nC(k=1)",
        "from other import sorted\nsorted(a, reverse=False)",
        "from . import json\njson.dumps(a, sort_keys=False)",
        "import json\njson.dumps = other\njson.dumps(a, sort_keys=False)",
        "import click\nclick.echo(a, err=False)",
    ],
)
def test_where_there_is_doubt_nothing_is_equivalent(source):
    assert equivalent_mutants(source, mutate(source, "default")) == {}

import ast
import inspect
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.errors import InputError
from suitesmith.guest.budget import instrument
from suitesmith.mutants import ignored_lines, mutate, operators
from suitesmith.mutants.catalogues import CATEGORIES


def mutated(source, catalogue, category=None):
    mutants = mutate(source, catalogue)
    return [m.apply(source) for m in mutants if category in (None, m.category)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a < b", ["a <= b"]),
        ("a < b < c", []),
        ("(a) is  not (b)", ["(a) is (b)"]),
        ("f(-1)", ["f(+1)", "f(-2)"]),
        ("not a", ["+a"]),
        ("a or b and c", ["a and (b and c)", "a or (b or c)"]),
        ("a if b else c", ["a if b and False else c", "a if b or True else c"]),
        ("c / a ** b", ["c * a ** b", "c / (a * b)"]),
        ("a += b", ["a -= b", "a = b"]),
        ("a = None", ["a = ''"]),
        ('f("é", "Ab")', None),
        (r"f('\\d')", [r"f('XX\\dXX')"]),
        ("a.split(b)", []),
        ("a.split(b, c)", ["a.rsplit(b, c)"]),
        ("f'a{b}'", ["f'XXaXX{b}'", "f'A{b}'"]),
        ("for a in b: break", ["for a in []: break", "for a in b: continue"]),
        ("def f():\n  'Doc.'\n  return None", []),
        ("def f():\n  return-a", ["def f():\n  return None", "def f():\n  return+a"]),
        ("@a\n@b  # why\ndef f(): ...", ["@b  # why\ndef f(): ...", "@a\ndef f(): ..."]),
        ("def f(a: b or c): ...", ["def f(a: b and c): ..."]),
        ("def f():\n  a: b or c", []),
    ],
)
def test_study(source, expected):
    if expected is None:  # Columns count bytes.
        assert mutated(source, "study")[-1] == 'f("é", "AB")'
    else:
        assert mutated(source, "study") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "a and not (b or c)",
            ["pass", "a or not (b or c)", "a and (b or c)", "a and not (b and c)"],
        ),
        ("a < b <= c", ["pass", "a <= b <= c", "a < b < c"]),
        ("def f(a: b or c) -> 'd': ...", []),
        (
            "f(a, b, c=d)",
            ["pass", "f(None, b, c=d)", "f(a, None, c=d)", "f(a, b)", "f(a, b, c=None)"],
        ),
        ("a.append(b)", ["pass"]),
        ("if a: pass", ["if not a: pass"]),
        ("raise E(f'bad {a + b}')", ["pass"]),
        ("logger.info('a', b)", []),
        ("__all__ = ['a']", []),
        ("TYPE_CHECKING = False", []),
        ("TYPE_CHECKING: bool = False", []),
        ("if __name__ == '__main__': main(1)", []),
        ("@functools.cache\ndef f(): ...", []),
    ],
)
def test_default(source, expected):
    assert mutated(source, "default") == expected


def test_a_case_is_dropped_whole():
    first, second = "  case (a,):\n    b\n", "  case _: c\n"
    source = "match a:\n" + first + second
    assert mutated(source, "study", "match") == ["match a:\n" + second, "match a:\n" + first]


def test_cosmic_ray_makes_its_own():
    assert {"a - b", "a ** b", "a | b"} < set(mutated("a + b", "cosmic-ray"))


def test_cosmic_ray_finds_the_published_count(shared_rows):
    rows = sorted(shared_rows("ult_lite.jsonl"), key=lambda row: len(row["source"]))
    from cosmic_ray.ast import ast_nodes, get_ast
    from cosmic_ray.mutating import mutate_code
    from cosmic_ray.plugins import get_operator, operator_names

    source, theirs = rows[0]["source"], []
    for kind in map(get_operator, operator_names()):
        if not kind.arguments():
            places = sum(len([*kind().mutation_positions(n)]) for n in ast_nodes(get_ast(source)))
            theirs += [mutate_code(source, kind(), place) for place in range(places)]
    assert sorted(mutated(source, "cosmic-ray")) == sorted(theirs)


def test_a_function_narrows_the_mutants():
    source = "def f(): return 1\ndef g(): return 2\n"
    assert {mutant.line for mutant in mutate(source, "default", function="g")} == {2}
    with pytest.raises(InputError, match="no function or class named `h`"):
        mutate(source, "default", function="h")


def test_pragmas():
    source = "a = '# pragma: no mutate'\nb = 1  # pragma: no mutate\n"
    assert ignored_lines(source + "def f():  # pragma: no mutate\n    pass\nc = 1\n") == {2, 3, 4}


def joined(parts):
    symbols = st.sampled_from(["+", "**", "%", "&", "|", "^", "<", " in ", " and ", " or "])
    return st.one_of(
        st.builds("{}{}{}".format, parts, symbols, parts),
        st.builds("({} #,or\n)".format, parts),
        st.builds("(not {})".format, parts),
        st.builds("-{}".format, parts),
        st.builds("({} if {} else {})".format, parts, parts, parts),
        st.builds("f({}, {}, k={})".format, parts, parts, parts),
    )


def changed_places(old, new):
    """The number of subtrees in which two trees differ, going as deep as their shapes agree."""
    before, after = list(ast.iter_child_nodes(old)), list(ast.iter_child_nodes(new))
    if type(old) is not type(new) or len(before) != len(after) or not before:
        return int(ast.dump(old) != ast.dump(new))
    return sum(map(changed_places, before, after))


@given(
    st.recursive(st.sampled_from(["a", "1", "'é'", "f'{a}b'"]), joined, max_leaves=8),
    st.sampled_from(["study", "default"]),
)
def test_each_mutant_makes_one_change_and_has_its_own_id(expression, catalogue):
    source = f"x = [{expression}]"
    mutants = mutate(source, catalogue)
    assert len({mutant.id for mutant in mutants}) == len(mutants)
    for mutant in mutants:
        places = changed_places(ast.parse(source), ast.parse(mutant.apply(source)))
        assert places == 1 or (places and mutant.id.split(":")[-1].startswith(RESHAPING))


RESHAPING = ("remove", "force")


def test_every_mutant_of_real_code_compiles_with_its_loops_bounded():
    source = inspect.getsource(textwrap)
    for mutant in mutate(source, "default")[::5]:
        assert compile(instrument(mutant.apply(source)), "", "exec")


@pytest.mark.parametrize("catalogue", ["default", "study", "cosmic-ray"])
@pytest.mark.parametrize(
    "source",
    [
        "match v:\n  case {1: a, 2: _, -1: -3}: pass\n",
        "def f(v):\n  match v:\n    case [a]: pass\n    case _: pass\n  def g():\n    nonlocal a\n",
        "def f():\n  b = (a := 1)\n  def g():\n    nonlocal a\n",
        "def f():\n  a = 0\n  import b.c\n  def g():\n    nonlocal a, b\n",
        "f(*a, **b)\nx = f'''{a['k']} {\"q\"}'''\n",
    ],
)
def test_every_mutant_compiles(source, catalogue):
    mutants = mutate(source, catalogue, as_published=False)
    assert mutants or catalogue == "cosmic-ray"
    for mutant in mutants:
        compile(mutant.apply(source), "", "exec")


def test_calls_and_categories_can_be_skipped():
    source = (
        "self.metrics.labels(1).add(a + b)\nawait metrics.f()\nc = metrics.g(2) < my_metrics.h(3)"
    )
    every = mutate(source, "default")
    kept = mutate(source, "default", skip_calls=["metrics.*"], skip_categories=["assign"])
    assert [mutant.replacement for mutant in kept] == ["<=", "4"]
    assert set(kept) < set(every)
    with pytest.raises(InputError, match="'strings' is not a category"):
        mutate(source, "default", skip_categories=["strings"])


def test_every_category_is_listed():
    found = {mutant.category for mutant in mutate(inspect.getsource(operators), "default")}
    assert found <= set(CATEGORIES)

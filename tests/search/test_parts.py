"""The probe's pure parts. They run only code that is written here."""

import ast
import random
import re
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.guest import budget
from suitesmith.guest.search import strings
from suitesmith.guest.search.cases import build, replaced, source, walk
from suitesmith.guest.search.inputs import Inputs
from suitesmith.guest.search.operations import Operations
from suitesmith.guest.search.shapes import Shape
from suitesmith.guest.search.tracing import Tracer
from suitesmith.guest.search.variants import Mutant, Variants, load
from suitesmith.mutants import mutate

atoms = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
data = st.recursive(
    atoms | st.sets(atoms).filter(bool),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner),
    max_leaves=8,
)


def parameter_of(text):
    module = types.ModuleType("example")
    exec("from typing import *\n" + text, vars(module))
    return Operations(module, ast.parse(text)).function("f", module.f).parameters[0]


@given(data)
def test_an_argument_is_written_as_it_is_built(value):
    assert eval(source(value)) == build(value, {}) == value


@given(data)
def test_replacing_a_part_leaves_the_original_alone(value):
    before = repr(value)
    for path, part in walk(value):
        assert replaced(value, path, part) == value
        assert dict(walk(replaced(value, path, ...)))[path] is ...
    assert repr(value) == before


@pytest.mark.parametrize(
    "pattern", [r"\d{2}:\d\d(\.\d+)?", r"(a|bc)+[^\w]\1", r"[A-F\s]*x\W\S", r"(?P<k>\w+)=.*?;"]
)
@given(st.integers())
def test_sampled_text_matches_its_pattern(pattern, seed):
    assert re.fullmatch(pattern, strings.matching(pattern, random.Random(seed)))


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("def f(v): return v.strip()", "str"),
        ("def f(v): return v % 2", "int"),
        ("def f(v): return v['key']", "dict"),
        ("def f(v): return [x * x for x in v]", "list"),
        ("def f(v): return [c for c in v if c == '(']", "str"),
        ("def f(v): a, b = v", "tuple"),
        ("def f(v): return v(1)", "callable"),
        ("def f(v): return 1 if v else 2", "bool"),
        ("def f(v): return v.colour", "object"),
        ("def f(v): return v.weekday()", "made"),
        ("def g(w): return w.upper()\ndef f(v): return g(v)", "str"),
        ("def f(v: 'Optional[Sequence[int]]'): return v.strip()", "list"),
    ],
)
def test_the_likeliest_kind_follows_from_the_code(code, kind):
    kinds = Shape([parameter_of(code).usage]).kinds
    assert max(kinds, key=kinds.get) == kind


@pytest.mark.parametrize(
    ("hint", "declared"),
    [
        ("int | None", {"int", "none"}),
        ("'str | None'", {"str", "none"}),
        ("Optional[Any]", set()),
        ("Annotated[bytes, 'raw']", {"bytes"}),
        ("Alias", {"int", "list"}),
        ("'Undefined'", set()),
    ],
)
def test_a_hint_declares(hint, declared):
    code = f"Alias = Union[int, List['Alias']]\ndef f(v: {hint}): pass"
    assert set(Shape([parameter_of(code).usage]).declared) == declared


@given(st.integers())
def test_varied_arguments_keep_to_their_hints(seed):
    hint = "dict[str, list[tuple[int, Literal['on', 'off']]]]"
    inputs = Inputs(random.Random(seed), [])
    shape = inputs.shape_of(parameter_of(f"def f(v: {hint}): pass"))
    value = inputs.new(shape, 0)
    for _ in range(20):
        value = inputs.vary(value, shape, 0)
        assert all(type(key) is str and type(rows) is list for key, rows in value.items())
        assert all(type(n) is int and on in ("on", "off") for r in value.values() for n, on in r)


MODULE = '''
from __future__ import annotations
LIMIT = 3

class Base:
    def size(self): return 1

class Box(Base):
    """Holds things."""
    __secret = 4

    @property
    def twice(self):
        def inner(n: Undefined = 2):
            return n * self.__secret
        return inner() + super().size()

def run(n=2):
    seen = [k for k in range(n + LIMIT) if 0 < k <= 3 or not k]
    while seen and seen[-1] > 1:
        n += seen.pop()
    return n, seen, Box().twice, "é" in "café" and n
'''


def outcome(code, names=None):
    budget.start(100)
    try:
        return repr(load(code, types.ModuleType("example"), names)["run"]())
    except (Exception, budget.Exhausted) as error:
        return type(error)


def test_compiling_one_function_gives_the_same_mutant_as_compiling_all():
    tree = ast.parse(MODULE)
    variants = Variants(MODULE, tree, Tracer(tree).sites)
    outcomes = set()
    for mutant in mutate(MODULE, "default"):
        whole = compile(budget.instrument(mutant.apply(MODULE)), "whole", "exec")
        quick = variants.code(Mutant(mutant.start, mutant.end, mutant.replacement, 1))
        if "method" not in (expected := str(outcome(whole))):
            assert str(outcome(quick)) == expected, mutant.id
        outcomes.add(expected)
    assert len(outcomes) > 10


def test_tracing_changes_no_result():
    tracer = Tracer(ast.parse(MODULE))
    traced = outcome(compile(tracer.tree, "traced", "exec"), tracer.hooks())
    assert traced == outcome(compile(MODULE, "plain", "exec")) == "(7, [0, 1], 9, 7)"
    assert tracer.features

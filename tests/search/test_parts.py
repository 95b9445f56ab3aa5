"""The search's pure parts. They run only code that is written here."""

import ast
import random
import re
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.guest import budget
from suitesmith.guest.search.contradictions import _rounds_to
from suitesmith.guest.search.explore.inputs import Inputs
from suitesmith.guest.search.generators import kind_of, patterns
from suitesmith.guest.search.infer.classes import Classes
from suitesmith.guest.search.infer.guessing import guess
from suitesmith.guest.search.infer.members import _SYNTAX, _by_position
from suitesmith.guest.search.infer.reading import ProjectFacts
from suitesmith.guest.search.infer.testables import Catalogue
from suitesmith.guest.search.model.cases import Builder, Operation, replaced, walk
from suitesmith.guest.search.model.project import LoadedProject
from suitesmith.guest.search.model.shapes import Shape
from suitesmith.guest.search.model.spans import Spans
from suitesmith.guest.search.run.script import CaseScript
from suitesmith.guest.search.run.tracing import Tracer
from suitesmith.guest.search.run.variants import SourceEdit, Variants
from suitesmith.mutants import mutate

atoms = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
data = st.recursive(
    atoms | st.sets(atoms).filter(bool),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner),
    max_leaves=8,
)


def module_of(text):
    module = types.ModuleType("example")
    exec(compile(text, "<module>", "exec"), vars(module))
    return module


def parameter_of(text):
    text = "from typing import *\n" + text
    project, tree = LoadedProject(module_of(text), "/nowhere"), ast.parse(text)
    catalogue = Catalogue(Classes(project, ProjectFacts(project, tree)), tree)
    return catalogue.testables("f")[0].plan.openers[0].parameters[0]


@given(data)
def test_an_argument_is_written_as_it_is_built(value):
    assert eval(CaseScript("/nowhere", None, []).source(value)) == Builder({}).build(value) == value


@given(data)
def test_shrinking_keeps_the_kind_and_changes_the_value(value):
    for simpler in kind_of(value).shrink(value, []):
        assert type(simpler) is type(value)
        assert simpler != value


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
    assert re.fullmatch(pattern, patterns.matching(pattern, random.Random(seed)))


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
        ("def f(v): return v.weekday()", "instance"),
        ("def g(w): return w.upper()\ndef f(v): return g(v)", "str"),
        ("def f(v: 'Optional[Sequence[int]]'): return v.strip()", "list"),
    ],
)
def test_the_likeliest_kind_follows_from_the_code(code, kind):
    kinds = guess(Shape([parameter_of(code).usage])).kinds
    assert max(kinds, key=kinds.get) == kind


def test_text_is_not_tried_where_each_item_has_parts():
    usage = parameter_of("def f(v): return [row[1] for row in v]").usage
    assert "str" not in guess(Shape([usage])).kinds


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


@given(st.integers(), st.sampled_from([10**400, -(10**400), 7]))
def test_numbers_too_large_for_a_float_can_be_varied(seed, value):
    inputs = Inputs(random.Random(seed), [10**400])
    shape = inputs.shape_of(parameter_of("def f(v: int | float): pass"))
    varied = [inputs.vary(value, shape, 0) for _ in range(20)]
    assert all(abs(each) <= inputs.largest for each in varied if type(each) in (int, float))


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


def outcome(module):
    budget.start(100)
    try:
        return repr(module.run())
    except (Exception, budget.Exhausted) as error:
        return type(error)


def test_a_mutant_in_place_acts_as_the_mutated_module_and_leaves_no_trace():
    module, tree = module_of(MODULE), ast.parse(MODULE)
    variants, original = Variants(module, MODULE, tree, Spans(MODULE)), outcome(module)
    outcomes = set()
    for mutant in mutate(MODULE, "default"):
        expected = str(outcome(module_of(budget.instrument(mutant.apply(MODULE)))))
        with variants.load(SourceEdit(mutant.start, mutant.end, mutant.replacement)):
            assert "method" in expected or str(outcome(module)) == expected, mutant.id
        assert outcome(module) == original
        outcomes.add(expected)
    assert len(outcomes) > 10


def test_tracing_changes_no_result():
    module, tracer = module_of(MODULE), Tracer(MODULE)
    vars(module).update(tracer.hooks(lambda callee: callee))
    variants = Variants(module, MODULE, ast.parse(MODULE), Spans(MODULE))
    variants.install(tracer.tree)
    with variants.real:
        assert (outcome(module), tracer.features) == ("(7, [0, 1], 9, 7)", set())
    assert outcome(module) == "(7, [0, 1], 9, 7)"
    assert tracer.features


@pytest.mark.parametrize(
    ("result", "text", "is_rounded"),
    [
        (3.14159, "3.14", True),
        (3.2, "3.14", False),
        (9e-06, "1.50e-07", False),
        (1.504e-07, "1.50e-07", True),
        (1.2345e20, "1.23e+20", True),
        (2.54, "2.5", False),
    ],
)
def test_a_documented_float_may_be_rounded_at_its_last_digit(result, text, is_rounded):
    assert _rounds_to(result, float(text), text) == is_rounded


@pytest.mark.parametrize("name", ["iadd", "ifloordiv", "ilshift", "irshift", "le", "ge"])
def test_only_an_augmented_assignment_has_no_result(name):
    operation = _by_position(Operation(name, _SYNTAX[f"__{name}__"]))
    assert operation.returns == (name in ("le", "ge"))

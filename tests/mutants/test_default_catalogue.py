"""The ids and edits of the `default` catalogue, and what it leaves alone."""

import warnings

import pytest

from suitesmith.errors import InputError
from suitesmith.mutants import mutate, operators

EDITS = [
    ("a < b < c", "compare:1:0-1:9:Lt0", "a <= b < c"),
    ("a < b < c", "compare:1:0-1:9:Lt1", "a < b <= c"),
    ("a >= b", "compare:1:0-1:6:GtE", "a > b"),
    ("a == b", "compare:1:0-1:6:Eq", "a != b"),
    ("a not in b", "compare:1:0-1:10:NotIn", "a in b"),
    ("a is b", "compare:1:0-1:6:Is", "a is not b"),
    ("f(True)", "boolean:1:2-1:6:flip", "f(False)"),
    ("f(2)", "boundary:1:2-1:3:plus1", "f(3)"),
    ("f(2j)", "boundary:1:2-1:4:plus1", "f(3j)"),
    ("f('a')", "string:1:2-1:5:xx", "f('XXaXX')"),
    ("a . lower()", "string:1:0-1:11:lower_to_upper", "a . upper()"),
    ("a.lstrip()", "string:1:0-1:10:lstrip_to_rstrip", "a.rstrip()"),
    ("a.split(maxsplit=n)", "string:1:0-1:19:split_to_rsplit", "a.rsplit(maxsplit=n)"),
    ("a or b", "boolean:1:0-1:6:Or", "a and b"),
    ("if a: pass", "boolean:1:0-1:10:negate", "if not a: pass"),
    ("not a", "boolean:1:0-1:5:remove_Not", "a"),
    ("~a", "unary:1:0-1:2:remove_Invert", "a"),
    ("a  -  b", "arith:1:0-1:7:Sub", "a  +  b"),
    ("a  >>=  b", "bitwise:1:0-1:9:RShift", "a  <<=  b"),
    ("a << b", "bitwise:1:0-1:6:LShift", "a >> b"),
    ("a | b", "bitwise:1:0-1:5:BitOr", "a & b"),
    ("a & b", "bitwise:1:0-1:5:BitAnd", "a | b"),
    ("a = b", "assign:1:0-1:5:to_none", "a = None"),
    ("a = None", "assign:1:0-1:8:none_to_empty", "a = ''"),
    ("a += b", "assign:1:0-1:6:drop_aug", "a = b"),
    ("for a in b: pass", "loop:1:0-1:16:zero_iter", "for a in []: pass"),
    ("while a: continue", "loop:1:9-1:17:continue", "while a: break"),
    ("f()", "call:1:0-1:3:drop", "pass"),
    ("f(a, b)", "call:1:0-1:7:arg1_none", "f(a, None)"),
    ("f(a, b=c)", "call:1:0-1:9:kw0_drop", "f(a)"),
    ("lambda: a", "lambda:1:0-1:9:body_none", "lambda: None"),
    ("try: a\nexcept E: b", "exception:2:0-2:11:never", "try: a\nexcept (): b"),
]


@pytest.mark.parametrize(("source", "id", "edited"), EDITS)
def test_an_id_names_its_edit(source, id, edited):
    mutants = {mutant.id: mutant for mutant in mutate(source, "default")}
    assert mutants[id].apply(source) == edited
    assert mutants[id].category == id.partition(":")[0]
    assert mutants[id].category in operators.CATEGORIES


@pytest.mark.parametrize(
    "source",
    [
        "T = typing.TypeVar('T')",
        "UserId = NewType('UserId', int)",
        "log = logging.getLogger('shop')",
        "__version__ = '1.0'",
        "__slots__ = ('a',)",
        "Pair: TypeAlias = tuple[int, 2]",
        "Row = dict[str, int]",
        "_Place = Path | str",
        "Mode = typing.Literal['r', 'w']",
        "if typing.TYPE_CHECKING:\n    size = 1",
        "class A:\n    'Prose.'\n    'More prose.'",
        "@typing.overload\ndef f(a=1): ...",
        "@abc.abstractmethod\ndef f(): ...",
        "@functools.lru_cache()\ndef f(): ...",
        "assert a, 'why'",
        "raise E('no ' + a)",
        "raise E('no {}'.format(a))",
    ],
)
def test_what_no_test_should_observe_has_no_mutant(source):
    assert mutate(source, "default") == []


@pytest.mark.parametrize(
    ("source", "edited"),
    [
        ("raise E(a + b)", ["raise E(a - b)"]),
        ("warnings.warn('old')", ["pass"]),
        ("size: int = a", ["size: int = None"]),
        ("[-0]", ["[-1]"]),
    ],
)
def test_what_stands_beside_it_has(source, edited):
    assert [mutant.apply(source) for mutant in mutate(source, "default")] == edited


def test_ids_differ_where_nodes_share_a_place():
    mutants = mutate("f'a{b}a{b}a'", "default")
    assert len({mutant.id for mutant in mutants}) == len(mutants) == 3


def test_a_warning_of_the_compiler_is_not_passed_on():
    with warnings.catch_warnings(action="error"):
        assert mutate(r"a = '\d' is 1", "study")


def test_source_that_is_nested_too_deeply_is_refused():
    with pytest.raises(InputError, match="deep"):
        mutate("a = " + "+".join(["b"] * 20_000), "default")


@pytest.mark.parametrize("source", ["first = list[0]", "BOTH = READ | WRITE", "Kind = KINDS[0]"])
def test_what_only_looks_like_a_type_alias_is_mutated(source):
    assert mutate(source, "default")

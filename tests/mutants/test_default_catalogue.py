"""The ids and edits of the `default` catalogue, and what it leaves alone."""

import ast
import warnings

import pytest

from suitesmith.errors import InputError
from suitesmith.mutants import mutate
from suitesmith.mutants.catalogues import CATEGORIES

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
    ("raise E from e", "statement:1:0-1:14:drop", "pass"),
    ("del a[b]", "statement:1:0-1:8:drop", "pass"),
    ("await a", "statement:1:0-1:7:drop", "pass"),
    ("def f(): import a", "statement:1:9-1:17:drop", "def f(): pass"),
    ("def f(): return; a", "statement:1:9-1:15:drop", "def f(): pass; a"),
    ("def f(): return None", "statement:1:9-1:20:not_none", "def f(): return 'XX'"),
    ("yield a", "statement:1:0-1:7:yield_none", "yield None"),
    ("yield from a", "statement:1:0-1:12:yield_nothing", "yield from ()"),
    ("yield", "statement:1:0-1:5:yield_nothing", "False and (yield)"),
    ("with (a, # :\n b[:]): c", "statement:1:0-2:9:drop_with", "if True: c"),
    ("with a as b: c", "statement:1:0-1:14:none", "with None as b: c"),
    ("with a.lock: c", "statement:1:0-1:14:none", "with None: c"),
    ("async for a in b: c", "statement:1:0-1:19:none", "async for a in None: c"),
    ("try: a\nexcept: b", "statement:2:0-2:9:never", "try: a\nexcept (): b"),
    ("if a or b: c", "condition:1:0-1:12:never", "if (a or b) and False: c"),
    ("if a := b: c", "condition:1:0-1:12:always", "if (a := b) or True: c"),
    ("while a: b", "condition:1:0-1:10:never", "while a and False: b"),
    ("[a for a in b if c]", "condition:1:0-1:19:always_filter0", "[a for a in b if c or True]"),
    (
        "match a:\n case b if c: d",
        "condition:1:0-2:15:always_guard0",
        "match a:\n case b if c or True: d",
    ),
    ("get(email=name)", "keyword:1:0-1:15:kw0_none", "get(email=None)"),
    ("min(a, b)", "builtin:1:0-1:9:min_to_max", "max(a, b)"),
    ("all(a)", "builtin:1:0-1:6:all_to_any", "any(a)"),
    ("a.endswith(b)", "builtin:1:0-1:13:endswith_to_startswith", "a.startswith(b)"),
    ("sorted(a, key=b)", "builtin:1:0-1:16:drop_sorted", "list(a)"),
    ("c * abs(a - b)", "builtin:1:4-1:14:drop_abs", "c * (a - b)"),
    ("(a or b).strip().c", "builtin:1:0-1:16:drop_strip", "(a or b).c"),
    ("{**(a or b).copy()}", "builtin:1:3-1:18:drop_copy", "{**(a or b)}"),
    ("copy.deepcopy(a)", "builtin:1:0-1:16:drop_deepcopy", "a"),
    ("if (a < # {b}\n 0o7): c", "condition:1:0-2:8:never", "if (a < # {b}\n 0o7 and False): c"),
    ("assert a or b", "statement:1:0-1:13:negate", "assert not (a or b)"),
    (
        "match a:\n case 1: b\n case _: c",
        "statement:1:0-3:10:none",
        "match None:\n case 1: b\n case _: c",
    ),
    ("a[0]", "index:1:0-1:4:last", "a[-1]"),
    ("a[-1]", "index:1:0-1:5:first", "a[0]"),
    ("a[b:c]", "index:1:0-1:6:drop_upper", "a[b:]"),
    ("def f(a): a += 1", "update:1:10-1:16:drop", "def f(a): pass"),
    ("def f(a):\n a = b", "update:2:1-2:6:drop", "def f(a):\n pass"),
    ("def f(): a.b = c", "update:1:9-1:16:drop", "def f(): pass"),
]


@pytest.mark.parametrize(("source", "id", "edited"), EDITS)
def test_an_id_names_its_edit(source, id, edited):
    mutants = {mutant.id: mutant for mutant in mutate(source, "default")}
    assert mutants[id].apply(source) == edited
    assert mutants[id].category == id.partition(":")[0]
    assert mutants[id].category in CATEGORIES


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
        "import os",
        "def f():\n    return",
        "@abc.abstractmethod\ndef f():\n    raise NotImplementedError",
    ],
)
def test_what_no_test_should_observe_has_no_mutant(source):
    assert mutate(source, "default") == []


@pytest.mark.parametrize(
    ("source", "edited"),
    [
        ("raise E(a + b)", ["pass", "raise E(a - b)"]),
        ("raise E('no ' + a)", ["pass"]),
        ("raise E('no {}'.format(a))", ["pass"]),
        ("assert a, 'why'", ["assert not a, 'why'"]),
        ("if a: log.info(b)", ["if not a: log.info(b)"]),
        ("warnings.warn('old')", ["pass"]),
        ("size: int = a", ["size: int = None"]),
        ("f(-0)", ["pass", "f(-1)"]),
    ],
)
def test_what_stands_beside_it_has(source, edited):
    assert [mutant.apply(source) for mutant in mutate(source, "default")] == edited


def test_ids_differ_where_nodes_share_a_place():
    mutants = mutate("f'a{b}a{b}a'", "default")
    assert len({mutant.id for mutant in mutants}) == len(mutants) == 4


def test_a_warning_of_the_compiler_is_not_passed_on():
    with warnings.catch_warnings(action="error"):
        assert mutate(r"a = '\d' is 1", "study")


def test_source_that_is_nested_too_deeply_is_refused():
    with pytest.raises(InputError, match="deep"):
        mutate("a = " + "+".join(["b"] * 20_000), "default")


@pytest.mark.parametrize("source", ["first = list[0]", "BOTH = READ | WRITE", "Kind = KINDS[0]"])
def test_what_only_looks_like_a_type_alias_is_mutated(source):
    assert mutate(source, "default")


@pytest.mark.parametrize(
    "source", ["def f():\n a = b", "def __init__(self):\n self.a = b", "a = b\na = c"]
)
def test_only_an_assignment_that_replaces_a_value_in_a_function_is_dropped(source):
    assert {mutant.category for mutant in mutate(source, "default")} == {"assign"}


@pytest.mark.parametrize(
    ("body", "is_dropped"),
    [
        ("if a:\n  return\n b", True),
        ("for a in b:\n  return", True),
        ("try: return\n except E: a\n else: b", True),
        ("try: a\n finally: return", True),
        ("if a:\n  return\n else:\n  b", False),
        ("try: a\n except E: return", False),
        ("with a: return", False),
    ],
)
def test_a_bare_return_is_dropped_where_that_changes_what_runs(body, is_dropped):
    source = f"def f():\n {body}"
    changed = [source[mutant.start : mutant.end] for mutant in mutate(source, "default")]
    assert ("return" in changed) == is_dropped


@pytest.mark.parametrize("catalogue", ["default", "study", "cosmic-ray"])
@pytest.mark.parametrize(
    "source", ["f(1e30, 1e999, 1e30j)", "for a in []: b", "try: a\nexcept (): b", "f'{1e30}'"]
)
def test_no_mutant_equals_its_original(source, catalogue):
    for mutant in mutate(source, catalogue, as_published=False):
        assert ast.dump(ast.parse(mutant.apply(source))) != ast.dump(ast.parse(source))

import ast
import sys

import pytest

from suitesmith.errors import InputError
from suitesmith.mutants import ignored_lines, mutate, parse


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "head",
    [
        "def f[T: (int, str), *Ts, **P](a: T): ",
        "class Né[É = dict[str, int],  # ]'\n\n  U](B): ",
        "type Pair[T] = tuple[\n  T, 'é']; ",
        "type A = int  # c\n",
        'f"é{d["k"]:>{w}} {{ {"\\n".join(x)!r:#x} {f"{"a"}"}"; ',
        "f'{\n  a  # }'\n}'; ",
        't"{a}" rt"""\n\\{b}"""; ',
        "try: pass\nexcept A, b.B, C: ",
    ],
)
def test_code_beside_newer_syntax_is_mutated_in_the_right_place(head, newline):
    head = head.replace("\n", newline)
    source = f"{head}x < y  # pragma: no mutate"
    compared = [m.apply(source) for m in mutate(source, "default") if m.category == "compare"]
    assert compared == [f"{head}x <= y  # pragma: no mutate"]
    assert head.count("\n") + 1 in ignored_lines(source)


def test_no_mutant_writes_a_mask_into_the_code():
    source = 'if g(t"{a}"): x = t"b"\ntry: pass\nexcept A, B: pass\n'
    for mutant in mutate(source, "default"):
        assert 'f"' not in mutant.replacement.replace("'", '"')
    assert "except (): pass" in mutate(source, "default")[-1].apply(source)


def test_a_condition_keeps_the_newer_strings_in_it():
    source = """if g(t"{a}", t"{b}", f"{c["k"]}"): d"""
    forced = [m.apply(source) for m in mutate(source, "default") if m.category == "condition"]
    expected = [source.replace("):", f") {outcome}:") for outcome in ("and False", "or True")]
    assert forced == expected


TEMPLATES = [
    't"{x > 6}"',
    't"a{x + 1!r:>{w - 1}}b{y = }"',
    """t"{f'a{x > 6}'}" t'{t"{not x}"}'""",
    """f"{t'{x or y}'.values}" """,
    't"{set({1})}{g(a, k=lambda: b)}"',
    'rt"""\\d{\n x if y else "z" # why\n}"""',
]


@pytest.mark.parametrize("catalogue", ["default", "study"])
@pytest.mark.parametrize("template", TEMPLATES)
def test_each_mutant_of_a_template_string_is_a_change_of_its_own(template, catalogue):
    source = f"def f(x):\n    return {template}\n"
    programs = [source, *(mutant.apply(source) for mutant in mutate(source, catalogue))]
    if sys.version_info >= (3, 14):
        assert len(programs) > 2
        programs = [ast.dump(ast.parse(program)) for program in programs]
    assert len(set(programs)) == len(programs) > 1


@pytest.mark.skipif(sys.version_info < (3, 14), reason="an older parser masks t-strings")
def test_an_expression_in_a_template_string_is_edited_in_place():
    source = 'f(t"{x > 6}")'
    edited = [mutant.apply(source) for mutant in mutate(source, "default")]
    assert edited == ["pass", 'f(t"{x >= 6}")', 'f(t"{x > 7}")']


def test_a_real_error_is_found_past_newer_syntax():
    with pytest.raises(InputError, match=r"m\.py:2: .*\(read by Python 3\.\d+\)"):
        parse("type A = int\nx = = 1\n", "m.py")


def test_a_mutant_of_older_syntax_suits_an_older_python():
    source = """abs(f"a{d['k']}")"""
    edited = {mutant.apply(source) for mutant in mutate(source, "default")}
    assert edited == {
        "pass",
        """f"a{d['k']}\"""",
        """abs(f"XXaXX{d['k']}")""",
        """abs(f"a{d['XXkXX']}")""",
    }

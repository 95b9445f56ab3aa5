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


def test_a_real_error_is_found_past_newer_syntax():
    with pytest.raises(InputError, match=r"m\.py:2: .*\(read by Python 3\.\d+\)"):
        parse("type A = int\nx = = 1\n", "m.py")

import ast

import pytest

from suitesmith.corpus.doctests import from_doctests
from suitesmith.corpus.purity import LiftableModule
from suitesmith.errors import Reject
from suitesmith.records.task import Task
from suitesmith.suites.syntax import parse, walk


def lift(text):
    module = LiftableModule(text)
    return module.lift(module.functions[-1])


def test_a_lifted_function_has_its_imports_and_no_decorators():
    text = (
        "\ufeffimport re\r\nimport os\r\nfrom math import pi, e\r\n\x0c\r\n@cached\r\n"
        "def f(x):\r\n    'Doc.'\r\n    return re.escape(x) * pi  # Why.\r\n"
    )
    assert lift(text) == (
        "from math import pi, e\nimport re\n\n\n"
        "def f(x):\n    'Doc.'\n    return re.escape(x) * pi  # Why.\n"
    )


@pytest.mark.parametrize(
    ("above", "body", "reason"),
    [
        ("LIMIT = 3", "return x + LIMIT", "reads LIMIT"),
        ("def max(*_): ...", "return max(x)", "reads max"),
        ("import re\nre = None", "return re.escape(x)", "reads re"),
        ("", "return __name__", "reads __name__"),
        ("import os", "return os.sep", "imports os"),
        ("from .math import pi", "return pi", "imports .math"),
        ("", "import random", "imports random"),
        ("", "print(x)", "uses print"),
        ("", "id = x; return id", "uses id"),
        ("", "global y", "uses Global"),
        ("", "async def g(): pass", "uses AsyncFunctionDef"),
    ],
)
def test_impurity_is_named(above, body, reason):
    with pytest.raises(Reject, match=reason):
        lift(f"{above}\ndef f(x):\n    'Doc.'\n    {body}\n")


def test_every_way_of_binding_a_name_counts():
    text = """def f(x, *rest):
    "Doc."
    import heapq as heap
    def inner(y): return f(y)
    try:
        match x:
            case {"a": a, **more}: return a, more
    except ValueError as error:
        return error, inner, heap, [z for z in rest if (w := z)], w
"""
    assert lift(text) == text


def test_a_docstring_is_required():
    with pytest.raises(Reject, match="no docstring"):
        lift("def f(x):\n    return x\n")


@pytest.mark.parametrize("text", ["def f(:", "x\0", "(" * 500, "-" * 100_000 + "1", "#" * 300_000])
def test_text_that_cannot_be_parsed_is_rejected(text):
    with pytest.raises(Reject):
        parse(text)


def test_walk_visits_what_the_standard_one_does():
    tree = ast.parse("def f(a, *, b):\n    global g\n    return {**a, 1: b[1:]}")
    assert walk(tree) == list(ast.walk(tree))


DOCUMENTED = '''from fractions import Fraction


def share(parts, whole=4):
    """A share.

    Examples:
        >>> from somewhere import share
        >>> parts = [1, 2]
        >>> share(parts)
        Fraction(3, 4)
        >>> print(share([1]))
        1/4

        >>> share([]) == 0
        True
        >>> float(share([2]))
        0.5
        >>> share([1], 0)
        Traceback (most recent call last):
        ZeroDivisionError: Fraction(1, 0)
        >>> share([9])  # doctest: +SKIP
        'never'
    """
    return Fraction(sum(parts), whole)
'''


def test_doctests_become_a_passing_suite_and_leave_the_docstring(runner):
    example = from_doctests(Task(id="x", source=DOCUMENTED, function="share", licence="MIT"))
    assert 'whole=4):\n    """A share."""\n    return' in example.source
    assert [line.strip() for line in example.tests.splitlines() if line.startswith(" ")] == [
        "parts = [1, 2]",
        "assert repr(share(parts)) == 'Fraction(3, 4)'",
        "assert str(share([1])) == '1/4'",
        "assert share([]) == 0",
        "assert float(share([2])) == 0.5",
        "with pytest.raises(ZeroDivisionError):",
        "share([1], 0)",
    ]
    assert example.licence == "MIT"
    run = runner.run_suite(example, example.tests)
    assert (run.reason, len(run.cases)) == (None, 5)


@pytest.mark.parametrize(
    "docstring",
    [
        '"""\n    >>> f(1)\n    1\n    """',
        '""">>> f(1)\n    1"""',
        "'''Is 'x'\n    >>> f(1)\n    1'''",
    ],
)
def test_a_function_stays_whole_whatever_its_docstring(docstring):
    source = f"def f(x):\n    {docstring}\n    return x\n"
    example = from_doctests(Task(id="x", source=source, function="f"))
    assert ast.unparse(ast.parse(example.source)).endswith("return x")
    assert "assert f(1) == 1" in example.tests

"""A function's doctests, rewritten as a pytest suite."""

import ast
import builtins
import doctest
import re
import textwrap

import msgspec

from suitesmith.errors import Reject
from suitesmith.records.example import Example
from suitesmith.records.task import Task
from suitesmith.suites.syntax import parse, split_lines, walk


def from_doctests(task: Task) -> Example:
    """The examples leave the docstring, or a model would learn only to copy them from there."""
    function = parse(task.source).body[-1]
    assert isinstance(function, ast.FunctionDef)
    try:
        examples = doctest.DocTestParser().get_examples(ast.get_docstring(function) or "")
    except ValueError as error:
        raise Reject(str(error)) from None
    tests: list[list[str]] = []
    setup: list[str] = []
    for example in examples:
        if example.options.get(doctest.SKIP):
            continue
        if check := _check(example):
            needed = setup if _names(check) & _names("\n".join(setup)) - {function.name} else []
            tests.append([*needed, check])
        elif not _imports(example.source, function.name):
            setup.append(example.source.rstrip())
    if not tests:
        raise Reject("no examples with a result")
    suite = f"from {task.module} import {function.name}\n"
    for number, statements in enumerate(tests, 1):
        body = textwrap.indent("\n".join(statements), "    ")
        suite += f"\n\ndef test_{function.name.strip('_')}_{number}():\n{body}\n"
    if "pytest.raises(" in suite:
        suite = "import pytest\n\n" + suite
    fields = {"source": _without_examples(task.source, function), "tests": suite}
    return msgspec.convert(msgspec.structs.asdict(task) | fields, Example)


def _check(example: doctest.Example) -> str | None:
    """The statement that checks what `example` shows; None when it shows nothing."""
    statements = parse(example.source).body
    if example.exc_msg:
        name = example.exc_msg.partition(":")[0].strip()
        body = textwrap.indent("\n".join(map(ast.unparse, statements)), "    ")
        return f"with pytest.raises({name if hasattr(builtins, name) else 'Exception'}):\n{body}"
    if not example.want or not statements or not isinstance(statements[-1], ast.Expr):
        return None
    *before, actual = [*statements[:-1], statements[-1].value]
    assert isinstance(actual, ast.expr)
    shown = example.want.rstrip("\n")
    expected: ast.expr
    match actual:
        case ast.Call(ast.Name("print"), [value], []):
            actual, expected = ast.Call(ast.Name("str"), [value], []), ast.Constant(shown)
        case _ if literal := _literal(shown):
            expected = literal
        case _:
            actual, expected = ast.Call(ast.Name("repr"), [actual], []), ast.Constant(shown)
    check = ast.Assert(ast.Compare(actual, [ast.Eq()], [expected]))
    match actual, expected:
        case ast.Compare(), ast.Constant(True):
            check = ast.Assert(actual)
    return "\n".join(map(ast.unparse, [*before, check]))


def _literal(text: str) -> ast.expr | None:
    try:
        match parse(text.strip()).body:
            case [ast.Expr(value)]:
                ast.literal_eval(value)
                return value
    except (Reject, ValueError, TypeError):
        pass
    return None


def _names(code: str) -> set[str]:
    return {
        node.id if isinstance(node, ast.Name) else node.asname or node.name.partition(".")[0]
        for node in walk(parse(code))
        if isinstance(node, ast.Name | ast.alias)
    }


def _imports(code: str, name: str) -> bool:
    """Whether `code` imports the function from its old home."""
    return code.startswith("from ") and name in _names(code)


def _without_examples(source: str, function: ast.FunctionDef) -> str:
    lines = split_lines(source)
    docstring = function.body[0]
    start, end = docstring.lineno - 1, docstring.end_lineno
    text = "\n".join(lines[start:end])
    quotes = text.rstrip()[-3:]
    if quotes not in ('"""', "'''"):
        return source
    inside = text.rstrip()[:-3]
    heading = r"(?:\n[ \t]*(?:Examples?|Usage)::?|\n[ \t]*Examples?\n[ \t]*-+)?"
    prose = re.sub(heading + r"(?:\n[ \t]*)?\n[ \t]*>>>.*(?:\n[ \t]*\S.*)*", "", inside).rstrip()
    indent = "\n" + text[: docstring.col_offset] if "\n" in prose or prose[-1] in "\"'\\" else ""
    return "\n".join([*lines[:start], prose + indent + quotes, *lines[end:]])

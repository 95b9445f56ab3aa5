"""A documented function as a training example, whose tests are its doctests."""

import ast
import re

import msgspec

from suitesmith.records.example import Example
from suitesmith.records.task import Task
from suitesmith.suites.doctests import doctest_suite
from suitesmith.suites.syntax import parse, split_lines


def from_doctests(task: Task) -> Example:
    """Turn doctests into tests, and cut them from the docstring so a model can't copy them."""
    function = parse(task.source).body[-1]
    assert isinstance(function, ast.FunctionDef)
    suite = doctest_suite(function, task.module)
    fields = {"source": without_examples(task.source), "tests": suite}
    return msgspec.convert(msgspec.structs.asdict(task) | fields, Example)


def without_examples(source: str) -> str:
    """Remove the doctests from the docstring of the function that ends `source`."""
    lines, function = split_lines(source), parse(source).body[-1]
    assert isinstance(function, ast.FunctionDef)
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

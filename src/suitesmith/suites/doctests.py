"""A function's doctests, rewritten as a pytest suite."""

import ast
import builtins
import doctest
import textwrap
import warnings

from suitesmith.errors import Reject
from suitesmith.guest import doctests
from suitesmith.suites.syntax import parse


def doctest_suite(function: ast.FunctionDef, module: str) -> str:
    """Write one test for each doctest example that has output. Raises `Reject` if none has."""
    try:
        examples = doctest.DocTestParser().get_examples(ast.get_docstring(function) or "")
    except ValueError as error:
        raise Reject(str(error)) from None
    bodies: list[str] = []
    setup: list[ast.stmt] = []
    for example in examples:
        if example.options.get(doctest.SKIP):
            continue
        code = parse(example.source)
        if check := _check(example, code.body):
            needed = map(ast.unparse, doctests.needed_setup(setup, code))
            bodies.append(textwrap.indent("\n".join([*needed, check]), "    "))
        else:
            setup += [node for node in code.body if not _imports(node, function.name)]
    if not bodies:
        raise Reject("no examples with a result")
    suite = f"from {module} import {function.name}\n"
    for number, body in enumerate(bodies, 1):
        suite += f"\n\ndef test_{function.name.strip('_')}_{number}():\n{body}\n"
    return f"import pytest\n\n{suite}" if "pytest.raises(" in suite else suite


def _check(example: doctest.Example, code: list[ast.stmt]) -> str | None:
    """Write the test code that checks `example`'s output; None if it has no output to check."""
    lines = [ast.unparse(statement) for statement in code]
    if name := doctests.expected_exception(example):
        known = name if hasattr(builtins, name) else "Exception"
        return doctests.raises_check("\n".join(lines), known)
    if not (example.want and code and isinstance(code[-1], ast.Expr)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # The output may hold invalid escapes.
            return "\n".join(
                [*lines[:-1], doctests.value_check(lines[-1], example.want.rstrip("\n"))]
            )
    except SyntaxError:  # Such as `*items`, which parses only as a statement.
        return None


def _imports(statement: ast.stmt, name: str) -> bool:
    """Whether `statement` is a `from` import that binds `name`."""
    return isinstance(statement, ast.ImportFrom) and name in doctests.bound_names(statement)

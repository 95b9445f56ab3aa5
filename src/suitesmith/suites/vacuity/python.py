"""The vacuity label of a Python test, from its syntax tree."""

import ast
import textwrap
from contextlib import suppress

from suitesmith.errors import Reject
from suitesmith.mutants.text import mask_newer_syntax
from suitesmith.suites.checks import helpers_in, reached_checks
from suitesmith.suites.syntax import Definition, Function, parse, split_lines, statements
from suitesmith.suites.vacuity.labels import Label, best

_MAX_CUT_LINES = 50
"""The most lines to drop from the end of a truncated test, in search of a part that parses."""


def label(target: str, source: str = "") -> Label:
    """Label `target`: a module, a method, or the body for the signature that ends `source`."""
    lines = split_lines(textwrap.dedent("\n".join(split_lines(target))))
    if source.rstrip().endswith(":") and target.lstrip("\r\n").startswith((" ", "\t")):
        lines = ["def test():", *split_lines(target)]
        if not target.strip():
            lines.append(" pass")
    with suppress(Reject):
        return _label(parse("\n".join(lines)))
    with suppress(ValueError, RecursionError, MemoryError):
        lines = mask_newer_syntax("\n".join(lines)).split("\n")
    for end in range(len(lines), max(len(lines) - _MAX_CUT_LINES, 0), -1):
        with suppress(Reject):
            found = _label(parse("\n".join(lines[:end])))
            # The lines that were cut off or masked may hold a check.
            return Label.UNPARSED if found.vacuous else found
    return Label.UNPARSED


def _label(module: ast.Module) -> Label:
    functions = [node for node in statements(module.body) if isinstance(node, Function)]
    tests = [function for function in functions if function.name.startswith("test")]
    if all(map(_is_filler, statements([s for t in tests for s in t.body] or module.body))):
        return Label.EMPTY
    # Count only the asserts that a test reaches, not those in a pasted copy of the source.
    loose = [s for s in module.body if not isinstance(s, Definition)]
    checks = reached_checks([*loose, *(tests or functions)], helpers_in(module))
    return best(Label.REAL if real else Label.TAUTOLOGICAL for real in checks)


def _is_filler(statement: ast.AST) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
    return isinstance(statement, Definition)

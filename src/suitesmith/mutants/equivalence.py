"""Detecting mutants that are identical to the original, so that catalogues can omit them."""

import ast
from functools import cache
from types import CodeType

from suitesmith.mutants.edits import Edit
from suitesmith.mutants.text import compile_quietly, parse_quietly
from suitesmith.mutants.validity import Statements
from suitesmith.records.mutant import Mutant


def changes_nothing(edit: Edit) -> bool:
    """Whether the new node equals the old, as when adding 1 to `1e30`, or emptying a `[]`."""
    match edit.old, edit.new:
        case ast.Constant(old), ast.Constant(new):
            return type(old) is type(new) and old == new
        case (ast.List([]), ast.List([])) | (ast.Tuple([]), ast.Tuple([])):
            return True
    return False


class Bytecode:
    """The `study` catalogue's equivalence check: whether a mutant has the original's bytecode."""

    def __init__(self, source: str, statements: Statements) -> None:
        self._source = source
        self._statements = statements
        self._compiled_original = cache(_compiled)

    def is_same(self, mutant: Mutant) -> bool:
        # The published study compares whole modules. Comparing the changed statement first is much
        # quicker, and shows most mutants to differ.
        before, after = self._statements.around(mutant)
        if _compiled(after) != self._compiled_original(before):
            return False
        whole = _compiled(mutant.apply(self._source), unparsed=True)
        return whole is not None and whole == self._compiled_original(self._source)


def _compiled(source: str, *, unparsed: bool = False) -> object:
    try:
        return _comparable(
            compile_quietly(ast.unparse(parse_quietly(source)) if unparsed else source)
        )
    except (SyntaxError, ValueError, RecursionError):
        return None


def _comparable(value: object) -> object:
    """A code object's instructions, constants and names, without its line numbers."""
    if isinstance(value, CodeType):
        return (
            value.co_code,
            [*map(_comparable, value.co_consts)],
            value.co_names,
            value.co_varnames,
        )
    return value

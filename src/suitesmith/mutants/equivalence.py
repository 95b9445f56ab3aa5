"""The study's test for mutants that change nothing: the same bytecode as the original."""

import ast
from functools import cache
from types import CodeType

from suitesmith.mutants.text import compile_quietly, parse_quietly
from suitesmith.mutants.validity import Statements
from suitesmith.records.mutant import Mutant


class Bytecode:
    """Compares mutants of one module with it."""

    def __init__(self, source: str, statements: Statements) -> None:
        self._source = source
        self._statements = statements
        self._original = cache(_compiled)

    def is_same(self, mutant: Mutant) -> bool:
        # The rule compiles the whole module, unparsed. The changed statement settles most mutants.
        before, after = self._statements.around(mutant)
        if _compiled(after) != self._original(before):
            return False
        whole = _compiled(mutant.apply(self._source), unparsed=True)
        return whole is not None and whole == self._original(self._source)


def _compiled(source: str, *, unparsed: bool = False) -> object:
    try:
        return _essence(compile_quietly(ast.unparse(parse_quietly(source)) if unparsed else source))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _essence(value: object) -> object:
    if isinstance(value, CodeType):
        return value.co_code, [*map(_essence, value.co_consts)], value.co_names, value.co_varnames
    return value

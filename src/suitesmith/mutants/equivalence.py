"""The study's test for mutants that change nothing: the same bytecode as the original."""

import ast
import warnings
from bisect import bisect_right
from functools import cache
from types import CodeType

from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant


class Bytecode:
    """Compares mutants of one module with it."""

    def __init__(self, tree: ast.Module, text: Text) -> None:
        self._source = text.source
        self._statements = [text.lines_of(statement) for statement in tree.body]
        self._original = cache(_compiled)

    def is_same(self, mutant: Mutant) -> bool:
        source = self._source
        # The rule compiles the whole module, unparsed. The changed statement settles most mutants.
        index = bisect_right(self._statements, mutant.start, key=lambda span: span[0]) - 1
        start, end = self._statements[max(index, 0)]
        changed = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
        if _compiled(changed) != self._original(source[start:end]):
            return False
        whole = _compiled(mutant.apply(source), unparsed=True)
        return whole is not None and whole == self._original(source)


def _compiled(source: str, *, unparsed: bool = False) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            source = ast.unparse(ast.parse(source)) if unparsed else source
            return _essence(compile(source, "", "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _essence(value: object) -> object:
    if isinstance(value, CodeType):
        return value.co_code, [*map(_essence, value.co_consts)], value.co_names, value.co_varnames
    return value

"""Weighting surviving mutants by how likely they are to deserve a test, from category and context.

The weights only order what is shown. `benchmarks/survivor_groups.py` checks the order.
"""

import ast
import re
from collections.abc import Iterable

from suitesmith.mutants.edits import last_name
from suitesmith.mutants.text import Text, code_start
from suitesmith.records.mutant import Mutant

_BY_CATEGORY = {
    **dict.fromkeys(("statement", "return", "arith", "bitwise", "loop", "exception", "match"), 0.8),
    **dict.fromkeys(("condition", "compare", "index", "builtin", "boolean", "unary"), 0.7),
    **dict.fromkeys(("assign", "update", "call", "decorator", "lambda"), 0.6),
    **dict.fromkeys(("keyword", "boundary"), 0.4),
    "string": 0.3,
}
_UNKNOWN_CATEGORY = 0.5
_PRINTING = 0.2
WORDING = 0.1
_DECORATOR_FACTOR = 0.5

_PROSE_KEYWORD = re.compile(r"help|desc(ription)?|doc|epilog|metavar|title|summary|stacklevel")
_OUTPUT_CALL = re.compile(r"p?print|s?echo|_*log\w*|debug|info|warn(ing)?")


def weigh(mutants: Iterable[Mutant], statement: ast.AST, text: Text) -> dict[Mutant, float]:
    """A weight from 0 to 1 for each mutant of `statement`, which may be a decorator."""
    minor = _minor_parts(statement, text)
    factor = _DECORATOR_FACTOR if isinstance(statement, ast.expr) else 1.0
    weights = {}
    for mutant in mutants:
        start = code_start(mutant, text.source)
        if start not in minor:
            weights[mutant] = factor * _BY_CATEGORY.get(mutant.category, _UNKNOWN_CATEGORY)
        else:
            weights[mutant] = WORDING if mutant.category == "string" else minor[start]
    return weights


def _minor_parts(statement: ast.AST, text: Text) -> dict[int, float]:
    """Map each offset inside help text, a print or log call, or a `del name` to its low weight."""
    found: dict[int, float] = {}
    waiting = [statement]
    while waiting:
        match node := waiting.pop():
            case ast.keyword(str(name)) if _PROSE_KEYWORD.fullmatch(name):
                weight = WORDING
            case ast.Delete([ast.Name(), *_]):
                weight = WORDING
            case ast.Call() if _OUTPUT_CALL.fullmatch(last_name(node)):
                weight = _PRINTING
            case _:
                parts = ast.iter_child_nodes(node)
                waiting += [part for part in parts if isinstance(part, ast.expr | ast.keyword)]
                continue
        found |= dict.fromkeys(range(text.start(node), text.end(node)), weight)
    return found

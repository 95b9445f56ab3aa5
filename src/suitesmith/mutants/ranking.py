"""How likely a surviving mutant is to be worth a test, judged by its kind and its place.

The weights only order what is shown. `benchmarks/survivor_groups.py` checks the order.
"""

import ast
import re

from suitesmith.mutants.edits import last_name
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant

_BY_CATEGORY = {
    **dict.fromkeys(("statement", "return", "arith", "bitwise", "loop", "exception", "match"), 0.8),
    **dict.fromkeys(("condition", "compare", "index", "builtin", "boolean", "unary"), 0.7),
    **dict.fromkeys(("assign", "update", "call", "decorator", "lambda"), 0.6),
    **dict.fromkeys(("keyword", "boundary"), 0.4),
    "string": 0.3,
}
_OTHER, _DECLARATION, _WORDING = 0.5, 0.5, 0.1

_PROSE_KEYWORD = re.compile(r"help|desc(ription)?|doc|epilog|metavar|title|summary|stacklevel")
_OUTPUT_CALL = re.compile(r"p?print|s?echo|_*log\w*|debug|info|warn(ing)?")


def weight_of(mutant: Mutant, statement: ast.AST, text: Text) -> float:
    """From 0 to 1. `statement` holds `mutant`, and is an expression if it is a decorator."""
    for node in _around(mutant, statement, text):
        match node:
            case ast.keyword(str(name)) if _PROSE_KEYWORD.fullmatch(name):
                return _WORDING
            case ast.Call() if _OUTPUT_CALL.fullmatch(last_name(node)):
                return _WORDING if mutant.category == "string" else 2 * _WORDING
            case ast.Delete([ast.Name(), *_]):
                return _WORDING
    weight = _BY_CATEGORY.get(mutant.category, _OTHER)
    return weight * _DECLARATION if isinstance(statement, ast.expr) else weight


def _around(mutant: Mutant, statement: ast.AST, text: Text) -> list[ast.AST]:
    """`statement`, and those of its parts that the mutant starts in, outermost first."""
    found = [statement]
    for node in found:
        found += [
            child
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr | ast.keyword)
            and text.start(child) <= mutant.start < text.end(child)
        ]
    return found

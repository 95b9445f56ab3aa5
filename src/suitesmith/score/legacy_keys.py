"""Computing the keys by which earlier releases stored accepted mutants, for entries with no anchor.

Users' files hold these digests, so nothing that goes into one may change.
"""

import ast
import copy
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

from suitesmith.cache import content_key
from suitesmith.mutants import parse
from suitesmith.mutants.grouping import BLOCKS
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant
from suitesmith.suites.syntax import Definition

_LAYOUT = re.compile(r"""[\s'"(),\\]""")
"""The characters that a formatter may add or change."""


def legacy_keys(source: str, every: Sequence[Mutant]) -> dict[str, str]:
    """Map each mutant's id to the key under which earlier releases stored it as accepted.

    Identical mutants are numbered, so `every` must hold all the file's mutants, in order.
    """
    statements = sorted(_statements(parse(source), Text(source)))
    seen: Counter[object] = Counter()
    found = {}
    for mutant in every:
        place = max(bisect_right(statements, mutant.start, key=lambda s: s[0]) - 1, 0)
        _, within, statement = statements[place]
        texts = source[mutant.start : mutant.end], mutant.replacement
        identity = within, statement, mutant.category, *(_LAYOUT.sub("", t) for t in texts)
        seen[identity] += 1
        found[mutant.id] = content_key(identity, seen[identity])[:16]
    return found


def _statements(tree: ast.Module, text: Text) -> Iterator[tuple[int, str, str]]:
    """Yield each statement's offset, its scope, and its code without layout or nested blocks."""
    waiting: list[tuple[str, ast.AST]] = [("", node) for node in tree.body]
    while waiting:
        within, node = waiting.pop()
        if isinstance(node, Definition):
            within = f"{within}.{node.name}".lstrip(".")
        blocks = {name: getattr(node, name) for name in BLOCKS if hasattr(node, name)}
        header = copy.copy(node)
        vars(header).update({name: [] for name in blocks})
        yield _start(node, text), within, _serialized(header)
        waiting += [(within, child) for block in blocks.values() for child in block]


def _start(node: ast.AST, text: Text) -> int:
    if isinstance(node, ast.match_case):
        return text.line_start(node.pattern.lineno)
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    start = text.start(node)
    shares_line = text.source[text.line_start(node.lineno) : start].strip()
    return start if shares_line else text.lines_of(node)[0]  # type: ignore[arg-type]


def _serialized(node: ast.AST) -> str:
    """Serialize `node`. Unlike `ast.dump`, this gives the same text on every version of Python."""
    words = []
    for part in ast.walk(node):
        words.append(type(part).__name__)
        if isinstance(part, ast.Constant):
            words.append(ascii(part.value))
        else:
            words += [value for _, value in ast.iter_fields(part) if isinstance(value, str)]
    return " ".join(words)

"""Finding the lines that `# pragma: no mutate` exempts from mutation."""

import ast
import io
import re
import tokenize

from suitesmith.mutants.text import mask_newer_syntax, parse

_PRAGMA = re.compile(r"#\s*pragma:\s*no mutate", re.IGNORECASE)


def ignored_lines(source: str) -> set[int]:
    """Find the lines with the pragma. On a `def` or `class` line, it covers the whole body."""
    if not _PRAGMA.search(source):
        return set()
    tree = parse(source)
    tokens = tokenize.generate_tokens(io.StringIO(mask_newer_syntax(source), newline=None).readline)
    marked = {t.start[0] for t in tokens if t.type == tokenize.COMMENT and _PRAGMA.search(t.string)}
    lines = set(marked)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and (
            node.lineno in marked
        ):
            first = min(part.lineno for part in (node, *node.decorator_list))
            lines.update(range(first, (node.end_lineno or first) + 1))
    return lines

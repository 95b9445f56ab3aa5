"""Markdown tables and inline code, for notices and reports."""

import re
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def code(text: str) -> str:
    """Format untrusted text as inline code that is safe in a table cell."""
    return "`" + re.sub(r"[`\s]+", " ", text).replace("|", "\\|") + "`" if text else ""

"""Showing users' and models' text."""

import sys
from pathlib import Path

from suitesmith.progress import escaped
from suitesmith.records.files import descriptor_of


def printable(line: str) -> str:
    """`line` for standard output: it can't steer the terminal, nor fail to be encoded."""
    encoding = sys.stdout.encoding
    return escaped(line).encode(encoding, "backslashreplace").decode(encoding)


def print_summary(*lines: str, out: Path) -> None:
    """Print to standard output, unless the rows go there too: they must stay JSON Lines."""
    stream = sys.stderr if descriptor_of(out) == 1 else sys.stdout
    print(*map(printable, lines), sep="\n", file=stream)

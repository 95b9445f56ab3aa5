"""Printing users' and models' text safely."""

import sys
from pathlib import Path

from suitesmith.progress import escaped
from suitesmith.records.files import descriptor_of


def printable(line: str) -> str:
    """Escape the control characters in `line`, and any characters that stdout can't encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return escaped(line).encode(encoding, "backslashreplace").decode(encoding)


def print_summary(*lines: str, out: Path) -> None:
    """Print to stdout, or to stderr if `out` is stdout, which must then hold only JSON Lines."""
    stream = sys.stderr if descriptor_of(out) == 1 else sys.stdout
    print(*map(printable, lines), sep="\n", file=stream)

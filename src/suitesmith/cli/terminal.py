"""Showing users' and models' text."""

import sys


def printable(line: str) -> str:
    """`line` as mere text, which can't steer the terminal, nor fail to be encoded."""
    shown = "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in line)
    return shown.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)

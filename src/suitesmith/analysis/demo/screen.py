"""Laying text out for a terminal, with any control codes in a model's output escaped."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest

from msgspec import Struct

_NARROWEST_COLUMN = 46
_GAP = " | "


class Screen(Struct, frozen=True):
    width: int
    printable: Callable[[str], str]
    """Escapes a line's control codes."""
    styled: bool = False

    def heading(self, text: str) -> str:
        return f"\x1b[1m{self.printable(text)}\x1b[0m" if self.styled else self.printable(text)

    def block(self, lines: Iterable[str]) -> str:
        return "\n".join(self.printable(line).rstrip() for line in lines)

    def table(self, rows: list[list[str]]) -> str:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return self.block("  ".join(map(str.ljust, row, widths)) for row in rows)

    def side_by_side(self, columns: Mapping[str, list[str]]) -> str:
        """Lay out titled columns side by side. Columns that don't fit continue below."""
        per_row = max(1, min(len(columns), self.width // (_NARROWEST_COLUMN + len(_GAP))))
        width = (self.width - len(_GAP) * (per_row - 1)) // per_row
        cells = [
            [part for line in (title, "-" * width, *lines) for part in self._wrap(line, width)]
            for title, lines in columns.items()
        ]
        return "\n\n".join(
            self.block(
                _GAP.join(cell.ljust(width) for cell in row)
                for row in zip_longest(*cells[first : first + per_row], fillvalue="")
            )
            for first in range(0, len(cells), per_row)
        )

    def _wrap(self, line: str, width: int) -> list[str]:
        indent = " " * min(9, width // 2)
        return textwrap.wrap(self.printable(line), width, subsequent_indent=indent) or [""]

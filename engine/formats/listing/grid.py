"""The table transform: cells without their padding, and constant columns stated once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat

from refold.engine.document import Reverted
from .. import table

_TRIAL = 300  # rows by which a long table's spelling is chosen
_WORTH_IT = 0.9  # of the plain rows' length
_SEPARATORS = ("\t", "|", "¦")


@dataclass
class Grid:
    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Lines that are not rows, such as a folder's name or a commit's message, by the row that they precede.
    between: dict[int, str] = field(default_factory=dict)

    def write(self) -> str:
        lines = self._encoded() or self._plain()
        first_row = len(lines) - len(self.rows)
        lines.append("")
        for row, text in self.between.items():
            lines[first_row + row] = text + lines[first_row + row]
        return "\n".join(lines)

    def _encoded(self) -> list[str] | None:
        """None where the shared codec would escape a cell, so that it reads differently, or saves too little."""
        if len(set(self.names)) < len(self.names) or len(self.rows) < 2:
            return None
        cells = "".join(map("".join, self.rows))
        if '"' in cells or "\\" in cells or not cells.isprintable():
            return None
        if len(self.rows) > 2 * _TRIAL and not self._shorter(self.rows[:: len(self.rows) // _TRIAL]):
            return None
        if not (encoded := self._shorter(self.rows)):
            return None
        records, lines = encoded
        if table.decode(lines)[0] != records:
            raise Reverted("a table did not decode to its rows")
        return lines

    def _shorter(self, rows: Sequence[Sequence[str]]) -> tuple[list[dict[str, str | None]], list[str]] | None:
        full = ([cell or None for cell in row] if "" in row else row for row in rows)
        records: list[dict[str, str | None]] = list(map(dict, map(zip, repeat(self.names), full)))
        lines = table.encode(records)
        plain = sum(map(len, map("".join, [self.names, *rows]))) + len(rows) * (len(self.names) - 1)
        return (records, lines) if sum(map(len, lines)) < _WORTH_IT * plain else None

    def _plain(self) -> list[str]:
        """Cells joined by the cheapest separator that gives them back. Only the last column may hold it."""
        every = [self.names, *self.rows]
        leading = "\n".join(["\n".join(row[:-1]) for row in every])
        has_empty_cell = "\n\n" in f"\n{leading}\n"  # which spaces would not show
        signs = _SEPARATORS if has_empty_cell else (" ", *_SEPARATORS)
        separator = next((sign for sign in signs if sign not in leading), "\x1f")
        lines = list(map(separator.join, every))
        if [line.split(separator, len(self.names) - 1) for line in lines] != list(map(list, every)):
            raise Reverted("a table did not decode to its rows")
        return lines

"""The table transform: cells without their padding, and constant columns stated once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import table, tokens
from ..format import Reverted

_TRIAL = 60  # rows by which a spelling is chosen
_WORTH_IT = 0.95  # of the plain rows' tokens


@dataclass
class Grid:
    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Lines that are not rows, such as a folder's name or a commit's message, by the row that they precede.
    between: dict[int, str] = field(default_factory=dict)

    def write(self) -> str:
        lines = self._encoded() or self._plain(self.rows)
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
        trial = self.rows[:: len(self.rows) // _TRIAL + 1]
        head, *rows = table.encode(self._records(trial))
        share = len(trial) / len(self.rows)
        cost = tokens.count(head) * share + tokens.count("\n".join(rows))
        if cost > _WORTH_IT * tokens.count("\n".join(self._plain(trial)[1:])):
            return None
        records = self._records(self.rows)
        lines = table.encode(records)
        if table.decode(lines)[0] != records:
            raise Reverted("a table did not decode to its rows")
        return lines

    def _records(self, rows: Sequence[Sequence[str]]) -> list[dict[str, str | None]]:
        names = self.names
        return [dict(zip(names, [cell or None for cell in row] if "" in row else row, strict=True)) for row in rows]

    def _plain(self, rows: Sequence[Sequence[str]]) -> list[str]:
        """Cells joined by the cheapest separator that gives them back. Only the last column may hold it."""
        every = [self.names, *rows]
        leading = "\n".join(["\n".join(row[:-1]) for row in every])
        is_full = "\n\n" not in f"\n{leading}\n"
        separator = next((sign for sign in _SEPARATORS[not is_full :] if sign not in leading), "\x1f")
        lines = list(map(separator.join, every))
        if [line.split(separator, len(self.names) - 1) for line in lines] != list(map(list, every)):
            raise Reverted("a table did not decode to its rows")
        return lines


_SEPARATORS = (" ", "\t", "|", "¦")

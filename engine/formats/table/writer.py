"""Writes records as a table."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice

from refold.engine import tokens
from .cells import KEY, MISSING, OPEN, VERBATIM, Below, Mark, Path, Value, compact, write_any, write_column, write_name
from .columns import RARE, Column, Frame, shred

_SHORTEST_ENTRY = {"str": 6, "any": 6, "num": 16}  # characters, by column type; ordinary numbers stay in place
_LONGEST_LEGEND = 250
_MOST_INDICES = 1000  # a fourth digit is another token
_INDEX_TOKENS = 2  # ",@" and the number
_LEGEND_GAIN = 24  # tokens; a smaller saving is not worth the reader's look-ups


def encode(records: list[dict[str, Value]] | dict[str, dict[str, Value]]) -> list[str]:
    """The table's lines. At least one record must have a key."""
    frame = shred(list(records.values()), list(records)) if isinstance(records, dict) else shred(records)
    head, rows = _write(frame, "", "", "")
    return [*head, *"\n".join(rows).split("\n")] if len(head) > 1 else [*head, *rows]


@dataclass
class _Layout:
    """Where each column of a frame goes."""

    size: int
    columns: dict[tuple[str, tuple[str, ...]], list[str]] = field(default_factory=dict)  # equal ones share names
    shared: dict[str, Value] = field(default_factory=dict)
    overridden: bool = False
    named: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # by row

    def place(self, column: Column, *, in_rows: bool = False) -> None:
        name = write_name(column.path)
        if column.sparse and not in_rows:
            for row, value in zip(column.rows, column.values, strict=True):
                self.named[row].append(f"{name}={write_any(value) or 'null'}")
            return
        kind, cells = write_column(column.values, column.types)
        if in_rows or column.path == KEY or not self._share(column, name, cells):
            if len(cells) < self.size:
                known = dict(zip(column.rows, cells, strict=True))
                cells = [known.get(row, MISSING.value) for row in range(self.size)]
            if len(cells) > len(column.values) or not column.types.isdisjoint((Mark, type(None))):
                kind += "?"
            self.columns.setdefault((kind, tuple(cells)), []).append(name)

    def _share(self, column: Column, name: str, cells: list[str]) -> bool:
        """States a value once if all rows have it, or nearly all."""
        allowed = len(cells) // RARE
        usual, _ = Counter(cells[: 2 * allowed + 1]).most_common(1)[0]
        others = len(cells) - cells.count(usual)
        value = column.values[cells.index(usual)]
        partial = len(cells) < self.size
        if len(cells) < (4 if partial else 2) or others > allowed or value is MISSING or type(value) is Below:
            return False
        if others * (len(name) + 4) * 2 > len(cells) * (len(usual) + 1):
            return False
        if value is not OPEN:
            _put(self.shared, column.path, value)
        self.overridden |= partial or others > 0
        if others:
            for row, cell, other in zip(column.rows, cells, column.values, strict=True):
                if cell != usual:
                    self.named[row].append(f"{name}={write_any(other) or 'null'}")
        return True


def _put(tree: Value, path: Path, value: Value) -> None:
    for step, following in zip(path, (*path[1:], None), strict=True):
        member = value if following is None else [] if isinstance(following, int) else {}
        if isinstance(step, int):
            tree.extend({} for _ in range(step + 1 - len(tree)))
            tree[step] = tree[step] or member
            tree = tree[step]
        else:
            tree = tree.setdefault(step, member)


def _lay_out(frame: Frame) -> _Layout:
    layout = _Layout(frame.size)
    for column in frame.columns:
        layout.place(column)
    if not layout.columns:  # a row needs a cell to stand on
        layout = _Layout(frame.size)
        for column in frame.columns:
            layout.place(column, in_rows=column is frame.columns[0])
    return layout


def _write(frame: Frame, title: str, indent: str, label: str) -> tuple[list[str], list[str]]:
    """The lines above the rows, and for each record its row with the rows nested under it."""
    layout = _lay_out(frame)
    fields, legends, columns = [], [], []
    taken = 0  # indices run on from one legend to the next, so that each has one meaning in a row
    for (kind, cells), names in layout.columns.items():
        indices = _indices(cells, names[0], taken, _SHORTEST_ENTRY.get(kind.rstrip("?")))
        taken += len(indices)
        fields.append(f"{'='.join(names)}:{kind}" + (f":__dict:{len(indices)}" if indices else ""))
        columns.append(tuple(map(indices.get, cells, cells)) if indices else cells)
        if indices:
            legends.append(f"{indent}@{names[0]}=[{','.join(f'{i[1:]}:{cell}' for cell, i in indices.items())}]")
    shared = f" {'default' if layout.overridden else 'all'}={compact(layout.shared)}" if layout.shared else ""
    head = [f"{indent}{title}[{frame.size}]{{{','.join(fields)}}}{shared}", *legends]

    rows = list(map(",".join, zip(*columns, strict=True)))
    if indent:
        rows = list(map((indent + label).__add__, rows))
    for row, pairs in layout.named.items():
        rows[row] = ",".join([rows[row], *pairs])
    parents = [(column, column.below) for column in frame.columns if column.below]
    nested: dict[int, list[str]] = defaultdict(list)
    for column, below in parents:
        name = write_name(column.path)
        child_label = f"{write_name(column.path[-1:])}: " if len(parents) > 1 else ""
        child_head, child_rows = _write(below, f"{name}:", f"{indent} ", child_label)
        head += child_head
        remaining = iter(child_rows)
        for row, value in zip(column.rows, column.values, strict=True):
            if type(value) is Below:
                nested[row] += islice(remaining, value.rows)
    for row, lines in nested.items():
        rows[row] = "\n".join([rows[row], *lines])
    return head, rows


def _indices(cells: tuple[str, ...], name: str, first: int, shortest: int | None) -> dict[str, str]:
    """An index for each repeated cell that is cheaper in a legend, in both bytes and tokens."""
    if shortest is None or len(cells) < 2 or max(map(len, cells)) < shortest:
        return {}
    counts = Counter(cells)
    if len(counts) == len(cells):
        return {}
    often = [cell for cell, times in counts.items() if times > 1 and len(cell) >= shortest]
    repeated = [cell for cell in often if (counts[cell] - 1) * len(cell) > 5 * counts[cell] + 5]
    best = set(
        sorted(repeated, key=lambda cell: -counts[cell] * len(cell))[: min(_LONGEST_LEGEND, _MOST_INDICES - first)]
    )
    indices: dict[str, str] = {}
    tokens_saved = bytes_saved = 0
    for cell in filter(best.__contains__, repeated):
        written = cell[2:-1] if cell[1] == VERBATIM else cell
        times, cost, index = counts[cell], tokens.count(f",{written[:400]}"), f"@{first + len(indices)}"
        gain = times * (cost - _INDEX_TOKENS) - (cost + _INDEX_TOKENS)
        # Short words read better in place, and what one token saves is lost where cells meet.
        if cost >= 2 * _INDEX_TOKENS and gain > times:
            indices[cell] = index
            tokens_saved += gain - times
            bytes_saved += times * (len(cell) - len(index)) - (len(cell) + len(index) + 1)
    overhead = f"@{name}=[]\n:__dict:{len(indices)}"
    pays = bytes_saved > len(overhead.encode()) and tokens_saved > tokens.count(overhead) + _LEGEND_GAIN
    return indices if pays else {}

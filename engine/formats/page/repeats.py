"""Finds what repeats among neighbouring lines, so that a view says it once."""

from collections import Counter
from collections.abc import Hashable

from .lines import BETWEEN_CELLS, Cell, Line, Mark

FEWEST_ROWS = 3
_LONGEST_PERIOD = 16


def as_rows(lines: list[Line]) -> list[Line]:
    """Joins single cells that come in a fixed cycle, as those of a table do where a snapshot leaves its rows out.

    A cycle that breaks off midway is left alone, because nothing then says where a row starts.
    """
    if len(lines) < 2 * FEWEST_ROWS:
        return lines
    keys = _keys(lines)
    result: list[Line] = []
    start = 0
    while start < len(lines):
        period, end = _cycle(keys, start)
        if period > 1 and (end - start) % period == 0:
            rows = (lines[first : first + period] for first in range(start, end, period))
            result += [Line([line.cells[0] for line in row], stands_alone=True) for row in rows]
        else:
            result += lines[start:end]
        start = end
    return result


def _keys(lines: list[Line]) -> list[Hashable]:
    """Equal for lines that could be in one column. A name counts if it recurs, as a button's does."""
    named = Counter((mark.role, mark.name) for line in lines for cell in line.cells[:1] for mark in cell.marks)

    def key(index: int, line: Line) -> Hashable:
        if len(line.cells) != 1 or not line.is_flat or line.stands_alone or len(line.cells[0].text) > 200:
            return index
        marks = line.cells[0].marks
        return line.role, *((mark.role, named[mark[:2]] >= FEWEST_ROWS and mark.name) for mark in marks)

    return [key(index, line) for index, line in enumerate(lines)]


def _cycle(keys: list[Hashable], start: int) -> tuple[int, int]:
    """The shortest period of unlike keys that repeats from `start`, and where it ends. 1 if there is none."""
    for period in range(2, _LONGEST_PERIOD + 1):
        first = keys[start : start + period]
        if keys[start + period : start + 2 * period] != first or len(set(first)) < 2:
            continue
        end = start + period
        while end < len(keys) and keys[end] == keys[end - period]:
            end += 1
        if end - start >= FEWEST_ROWS * period:
            return period, end
    return 1, start + 1


def under_header(rows: list[list[Cell]]) -> tuple[str, list[list[str]]]:
    """A header with what the marks of each column share, and the rows without that."""
    columns = [_column(list(cells)) for cells in zip(*rows, strict=True)]
    header = f"{len(rows)} rows of {BETWEEN_CELLS.join(title for title, _ in columns)}:"
    return header, [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]


def _column(cells: list[Cell]) -> tuple[str, list[str]]:
    """A cell that is not like most is written in full."""
    shape, count = Counter(cell.shape for cell in cells).most_common(1)[0]
    if not shape or 2 * count <= len(cells):
        return "text", [cell.text for cell in cells]
    shared = []
    for marks in zip(*(cell.marks for cell in cells if cell.shape == shape), strict=True):
        has_one_name = len({mark.name for mark in marks}) == 1 and all(mark.rest for mark in marks)
        shared.append(Mark(marks[0].role, marks[0].name if has_one_name else "", ""))

    def rest(cell: Cell) -> str:
        if cell.shape != shape:
            return cell.text
        own = [
            Mark("", "" if each.name else mark.name, mark.rest).words
            for mark, each in zip(cell.marks, shared, strict=True)
        ]
        return ", ".join(own) if all(own) else cell.text

    return " ".join(map(str, shared)), [rest(cell) for cell in cells]

"""Says once what the marks of neighbouring rows share."""

from collections import Counter

from .lines import BETWEEN_CELLS, Cell, Mark

FEWEST_ROWS = 3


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

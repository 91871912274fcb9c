"""The parts of a page's view: lines of cells, which hold text and marks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .tree import Span, quoted

BETWEEN_CELLS = " | "


class Mark(NamedTuple):
    """An element that a view names: `[button "Save" e3 disabled]`."""

    role: str
    name: str
    rest: str  # its ref, address and states

    def __str__(self) -> str:
        return f"[{self.words}]"

    @property
    def words(self) -> str:
        return " ".join(filter(None, (self.role, self.name and quoted(self.name), self.rest)))


@dataclass(slots=True)
class Cell:
    text: str
    spans: list[Span]  # what it shows of the original
    marks: tuple[Mark, ...] = ()  # if it holds nothing else
    has_marks: bool = False
    ref: str = ""  # of the element that holds the text, in case that reacts to a click and does not say so

    @property
    def shape(self) -> tuple[str, ...]:
        return tuple(mark.role for mark in self.marks)


@dataclass(slots=True)
class Line:
    """With no cells, it only groups the lines below it."""

    cells: list[Cell]
    below: list["Line"] = field(default_factory=list)
    role: str = ""
    ref: str = ""
    stands_alone: bool = False  # it is never joined to its neighbours

    @property
    def is_flat(self) -> bool:
        return not self.below and self.role not in ("pre", "gap")

    @property
    def has_marks(self) -> bool:
        return any(cell.has_marks for cell in self.cells)


def joined(cells: list[Cell], text: str | None = None) -> Cell:
    """One cell for several. Its text is theirs with spaces between, unless it is given."""
    full = [cell for cell in cells if cell.text.strip()]
    return Cell(
        " ".join(cell.text.strip() for cell in full) if text is None else text,
        [span for cell in full for span in cell.spans],
        tuple(mark for cell in full for mark in cell.marks) if all(cell.marks for cell in full) else (),
        any(cell.has_marks for cell in full),
    )

"""Lines that say nothing by themselves, but that a shown line cannot be read without."""

from bisect import bisect_left

from refold.engine.options import Kind
from . import rules
from .picks import NEAR, Pick, distance
from .plan import Plan, Rank
from .roles import Role
from .sheet import Sheet

_SECTION = 30  # lines under a heading
_RECORD = 8  # lines


def are_headings(sheet: Sheet, members: list[int]) -> bool:
    """Look-alikes that each name another file, with other lines between them."""
    first, line = members[0], sheet.lines[members[0]]
    if len(members) < 3 or members[-1] - first < 2 * (len(members) - 1):
        return False
    if len(line) >= 120 or sheet.indent(first) > 4 or sheet.is_logged(first) or not rules.FILE_NAME.search(line):
        return False
    return len({sheet.shape_of[index] for index in members}) > 0.8 * len(members)


def show_headings(plan: Plan, headings: list[int], picks: list[Pick], failures: list[int]) -> None:
    """A failure, or a rare line that names no file, is about the file named above it."""
    if not headings:
        return
    rare = (pick.index for pick in picks if pick.rank >= Rank.RARE)
    for index in [*(i for i in rare if not rules.FILE_NAME.search(plan.sheet.lines[i], 0, 400)), *failures[:200]]:
        at = bisect_left(headings, index)
        if at and index - headings[at - 1] < _SECTION:
            plan.show(headings[at - 1], Rank.RARE)


def show_neighbours(plan: Plan, pick: Pick, kind: Kind, trouble: list[int]) -> None:
    """A label is no use without its value, nor a line of a diff without its context."""
    sheet, index = plan.sheet, pick.index
    if pick.alike or pick.rank < Rank.RARE or index + 1 == len(sheet):
        return
    if sheet.lines[index].endswith(":") and distance(trouble, index) <= NEAR:
        if sheet.indent(index + 1) > sheet.indent(index):
            plan.show(index + 1, pick.rank)
    elif kind == "test" and sheet.lines[index].lstrip().startswith(("+  ", "-  ")):
        for neighbour in range(max(index - 2, 0), index + 2):
            plan.show(neighbour, Rank.CONTEXT)


def show_record(plan: Plan, index: int) -> None:
    """Where blank lines part short records, an odd line needs the rest of its own."""
    start = plan.sheet.roles.rfind(Role.BLANK, max(index - _RECORD, 0), index)
    end = plan.sheet.roles.find(Role.BLANK, index, start + _RECORD + 2)
    if start >= 0 and end >= 0:
        for neighbour in range(start + 1, end):
            plan.show(neighbour, Rank.CONTEXT)

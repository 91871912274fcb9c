"""The safe level: fold only passing tests and adjacent repeats, well away from anything that went wrong."""

import re
from collections.abc import Iterator

from . import blocks, oddities, passing, repeats, templates
from .plan import Folded, Plan, Rank
from .roles import Role
from .sheet import Sheet

_NEIGHBOURS, _ENDS = 2, 5
_HEX = re.compile(r"\b[a-f]*0[0a-f-]{5,}\b")
_RANKS = {
    Role.VERDICT: Rank.VERDICT,
    Role.TITLE: Rank.FAILURE,
    Role.ERROR: Rank.MESSAGE,
    Role.PLACED_ERROR: Rank.MESSAGE,
    Role.FRAME: Rank.PLACE,
    Role.WARNING: Rank.WARNING,
    Role.DIAGNOSTIC: Rank.WARNING,
}


def plan(sheet: Sheet) -> Plan:
    passing.absorb(sheet)
    plan = Plan(sheet, verbatim=True)
    kept = _protected(sheet)
    folded = bytearray(len(sheet))
    for start, end in _passing_runs(sheet, kept):
        folded[start:end] = b"\1" * (end - start)
    numbering: dict[str, int] = {}
    likeness = [numbering.setdefault(_HEX.sub("0", " ".join(shape.split())), len(numbering)) for shape in sheet.shapes]
    keys = [-i - 1 if kept[i] or folded[i] else likeness[shape] for i, shape in enumerate(sheet.shape_of)]
    for start, end, period in repeats.find(keys, at_least=4):
        start, end = start + period, end - period
        folded[start:end] = b"\1" * (end - start)
        plan.folded[start:end] = bytes([Folded.ADJACENT]) * (end - start)
    similar = [index for index, why in enumerate(plan.folded) if why == Folded.ADJACENT]
    for _, members in templates.groups(sheet, similar):
        for odd in oddities.find(sheet, members, every_state=False):
            for index in odd:
                folded[index] = 0
    ranks = [_RANKS.get(role, Rank.CONTEXT) for role in range(256)]  # type: ignore[call-overload]
    plan.shown = {index: ranks[role] for index, role in enumerate(sheet.roles) if not folded[index]}
    return plan


def _protected(sheet: Sheet) -> bytearray:
    kept = bytearray(len(sheet))
    spans = [(block.start, block.end) for block in blocks.find(sheet, "log")]
    spans += [*sheet.runs(rb"[TEWDdFfktCV]+"), (0, _ENDS - _NEIGHBOURS), (len(sheet) - _ENDS + _NEIGHBOURS, len(sheet))]
    for start, end in spans:
        start, end = max(start - _NEIGHBOURS, 0), min(end + _NEIGHBOURS, len(sheet))
        kept[start:end] = b"\1" * (end - start)
    return kept


def _passing_runs(sheet: Sheet, kept: bytearray) -> Iterator[tuple[int, int]]:
    """The lines between the first and the last passing test of each run."""
    roles = bytes(Role.PLAIN if keep else role for keep, role in zip(kept, sheet.roles, strict=True))
    for run in re.finditer(rb"P[Pa ]+", roles):
        last = roles.rfind(Role.PASSED, run.start(), run.end())
        if roles.count(Role.PASSED, run.start(), run.end()) > 3:
            yield run.start() + 1, last

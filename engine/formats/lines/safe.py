"""The safe level: fold only passing tests and adjacent repeats, well away from anything that went wrong."""

import re

from . import repeats, roles
from .read.run import Run
from .render import Hidden, Selection
from .roles import Role
from .units import blocks, oddities, templates

_NEIGHBOURS, _ENDS = 2, 5
_COME_AND_GO = ("a number", "a measure", "an address")
_HEX = re.compile(r"\b[a-f]*0[0a-f-]{5,}\b")
_PASSING_RUN = re.compile(b"%c[%b]+" % (Role.PASSED, bytes([Role.PASSED, Role.ANNOUNCE, Role.SUITE, Role.BLANK])))


def select(run: Run, wanted: list[int]) -> Selection:
    """`wanted` are lines that must show."""
    selection, kept = Selection(run, {}, verbatim=True), _protected(run)
    played = bytes(Role.PLAIN if keep else role for keep, role in zip(kept, run.roles, strict=True))
    passing = (each.span() for each in _PASSING_RUN.finditer(played) if each[0].count(Role.PASSED) > 3)
    folded = {line for start, end in passing for line in range(start + 1, played.rfind(Role.PASSED, start, end))}
    numbering: dict[str, int] = {}
    likeness = [numbering.setdefault(_HEX.sub("0", " ".join(each.split())), len(numbering)) for each in run.shapes]
    keys = [-i - 1 if kept[i] or i in folded else likeness[shape] for i, shape in enumerate(run.shape_of)]
    similar = [n for start, end, period in repeats.find(keys, at_least=4) for n in range(start + period, end - period)]
    selection.hide_each(similar, Hidden.ADJACENT)
    shown = set(range(len(run))).difference(folded, similar).union(wanted)
    for _, members in templates.groups(run, similar):
        for by, odd in oddities.find(run, members):  # every line of a rare state, and the ends of a common one
            shown.update(odd if len(odd) * 10 <= len(members) and by not in _COME_AND_GO else (odd[0], odd[-1]))
    selection.shown = dict.fromkeys(shown, 0)
    return selection


def only_routine(run: Run, wanted: list[int]) -> Selection:
    """All but the passing tests and the progress."""
    routine = run.having(Role.PASSED, Role.PROGRESS)
    shown = set(range(len(run))).difference(routine).union(wanted, [len(run) - 1])
    return Selection(run, dict.fromkeys(shown, 0), verbatim=True)


def _protected(run: Run) -> bytearray:
    spans = [(block.start, block.end) for block in blocks.find(run, "log")]
    spans += run.spans(b"[%b%c]+" % (roles.TROUBLE, Role.VERDICT))
    kept, ends = bytearray(len(run)), _ENDS - _NEIGHBOURS
    for start, end in [*spans, (0, ends), (len(run) - ends, len(run))]:
        around = slice(max(start - _NEIGHBOURS, 0), end + _NEIGHBOURS)
        kept[around] = b"\1" * len(kept[around])
    return kept

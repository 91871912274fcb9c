"""The safe level: fold only passing tests and adjacent repeats, well away from anything that went wrong."""

import re

from . import repeats, roles
from .read.transcript import Transcript
from .render import Hidden, Selection
from .roles import Role
from .units import blocks, oddities, templates

_NEIGHBOURS, _ENDS = 2, 5
_HEX = re.compile(r"\b[a-f]*0[0a-f-]{5,}\b")
_PASSING_RUN = re.compile(b"%c[%b]+" % (Role.PASSED, bytes([Role.PASSED, Role.ANNOUNCE, Role.SUITE, Role.BLANK])))


def select(transcript: Transcript, wanted: list[int]) -> Selection:
    """`wanted` are lines that must show."""
    selection = Selection(transcript, {}, verbatim=True)
    kept, folded = _protected(transcript), bytearray(len(transcript))
    played = bytes(Role.PLAIN if keep else role for keep, role in zip(kept, transcript.roles, strict=True))
    for run in _PASSING_RUN.finditer(played):
        if played.count(Role.PASSED, *run.span()) > 3:
            start, end = run.start() + 1, played.rfind(Role.PASSED, *run.span())
            folded[start:end] = b"\1" * (end - start)
    numbering: dict[str, int] = {}
    likeness = [
        numbering.setdefault(_HEX.sub("0", " ".join(each.split())), len(numbering)) for each in transcript.shapes
    ]
    keys = [-i - 1 if kept[i] or folded[i] else likeness[shape] for i, shape in enumerate(transcript.shape_of)]
    similar: list[int] = []
    for start, end, period in repeats.find(keys, at_least=4):
        start, end = start + period, end - period
        similar += range(start, end)
        folded[start:end], selection.hidden[start:end] = b"\1" * (end - start), bytes([Hidden.ADJACENT]) * (end - start)
    for _, members in templates.groups(transcript, similar):
        for oddity in oddities.find(transcript, members):
            # Every line of a rare state, and the ends of a common one.
            is_rare = len(oddity.lines) * 10 <= len(members) and oddity.by not in ("a number", "an address")
            wanted = wanted + (oddity.lines if is_rare else [oddity.lines[0], oddity.lines[-1]])
    selection.shown = dict.fromkeys([*(index for index, hidden in enumerate(folded) if not hidden), *wanted], 0)
    return selection


def _protected(transcript: Transcript) -> bytearray:
    kept, count = bytearray(len(transcript)), len(transcript)
    spans = [(block.start, block.end) for block in blocks.find(transcript, "log")]
    spans += transcript.runs(b"[%b%c]+" % (roles.TROUBLE, Role.VERDICT))
    for start, end in [*spans, (0, _ENDS - _NEIGHBOURS), (count - _ENDS + _NEIGHBOURS, count)]:
        start, end = max(start - _NEIGHBOURS, 0), min(end + _NEIGHBOURS, count)
        kept[start:end] = b"\1" * (end - start)
    return kept

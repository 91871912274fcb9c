"""The safe level: fold only passing tests and adjacent repeats, well away from anything that went wrong."""

import re

from .. import repeats, roles
from ..dialects import reports
from ..failures import blocks
from ..features import oddities, templates
from ..read.passing import unfinished
from ..read.run import Run
from ..roles import Role
from ..write.render import Selection
from . import promises

_NEIGHBOURS, _ENDS = 2, 5
_HEX = re.compile(r"\b[a-f]*0[0a-f-]{5,}\b")
_PASSING_RUN = re.compile(b"%c[%b]+" % (Role.PASSED, bytes([Role.PASSED, Role.ANNOUNCE, Role.SUITE, Role.BLANK])))
_ALL_PASSED = b"(?<!%c)%c*+[%c%c]" % (Role.ANNOUNCE, Role.ANNOUNCE, Role.PASSED, Role.SUITE_PASSED)


def select(run: Run) -> Selection:
    kept = _protected(run)
    played = bytes(Role.PLAIN if keep else role for keep, role in zip(kept, run.roles, strict=True))
    passing = (each.span() for each in _PASSING_RUN.finditer(played) if each[0].count(Role.PASSED) > 3)
    folded = {line for start, end in passing for line in range(start + 1, played.rfind(Role.PASSED, start, end))}
    numbering: dict[str, int] = {}
    likeness = [numbering.setdefault(_HEX.sub("0", " ".join(each.split())), len(numbering)) for each in run.shapes]
    keys = [-i - 1 if kept[i] or i in folded else likeness[shape] for i, shape in enumerate(run.shape_of)]
    similar = [n for start, end, period in repeats.find(keys, at_least=4) for n in range(start + period, end - period)]
    shown = set(range(len(run))).difference(folded, similar).union(promises.kept(run))
    for members in templates.groups(run, similar)[0]:
        for by, _, odd in oddities.find(run, members):  # every line of a rare state, and the ends of a common one
            shown.update(odd if len(odd) * 10 <= len(members) and by not in oddities.COME_AND_GO else (odd[0], odd[-1]))
    return Selection(run, dict.fromkeys(shown, 0), verbatim=True)


def all_but_routine(run: Run) -> Selection:
    """For a small output: all but the passing tests and the progress. A row of marks with a failure is no progress."""
    progress = (line for line in run.having(Role.PROGRESS) if not reports.FAILING_ROW.search(run.lines[line]))
    passed = (line for span in run.spans(_ALL_PASSED) for line in range(*span))
    kept = [*promises.kept(run), *unfinished(run), len(run) - 1]
    shown = set(range(len(run))).difference(passed, progress).union(kept)
    return Selection(run, dict.fromkeys(shown, 0), verbatim=True)


def _protected(run: Run) -> bytearray:
    spans = [(block.start, block.end) for block in blocks.find(run, "log")]
    spans += run.spans(b"[%b%c]+" % (roles.TROUBLE, Role.VERDICT))
    kept, ends = bytearray(len(run)), _ENDS - _NEIGHBOURS
    for start, end in [*spans, (0, ends), (len(run) - ends, len(run))]:
        around = slice(max(start - _NEIGHBOURS, 0), end + _NEIGHBOURS)
        kept[around] = b"\1" * len(kept[around])
    return kept

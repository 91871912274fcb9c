"""A line's part in a finding, and how that finding stands among the others."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import repeat

from ..failures import parts
from ..failures.findings import Finding, owners
from ..read.run import Run
from .columns import Columns, earlier, grades, later, picked, times

_HEAD, _PLACE = "head", "place"
_FAR = 1 << 24  # lines
# From the parts that tell least to those that tell most.
_ORDER = (
    *(parts.LIBRARY, parts.LIBRARY_NOTE, parts.DETAIL, parts.SOURCE, parts.ARGUMENT, parts.OUTPUT, "", parts.LEAD_UP),
    *(parts.RAISER, parts.NOTE, parts.FRAME, parts.MESSAGE, parts.LABEL, parts.CHANGE, parts.FAILING),
    *(_PLACE, parts.ALARM, _HEAD),
)
_RANK = {kind: n for n, kind in enumerate(_ORDER)}
_OF_A_PART = ("part", "earlier such parts", "later such parts", "lines from its head", "to its end", "from its crux")
_OUTSIDE = (_RANK[""], 0, 0, 0, 0, 0)
_IN_NO_PART = (_RANK[parts.LIBRARY], 8, 8, 8, 8, 8)  # a rule, or source that a library frame quotes


def describe(run: Run, findings: list[Finding], lines: Sequence[int]) -> Columns:
    numbers, rows = picked(owners(run, findings), lines), dict[int, tuple[int, ...]]()
    for number in set(numbers) - {-1}:
        rows |= _parts(findings[number])
    own = zip(*map(rows.get, lines, repeat(_OUTSIDE)), strict=True)
    columns = dict(zip(_OF_A_PART, map(bytes, own), strict=True))
    return columns | {name: bytes(picked(column + b"\0", numbers)) for name, column in _findings(findings).items()}


def _parts(finding: Finding) -> dict[int, tuple[int, ...]]:
    """The crux is the failing source, or the lines that a diff changes."""
    block, kinds = finding.block, [part.kind for part in finding.parts]
    before, totals = dict.fromkeys(kinds, 0), {kind: kinds.count(kind) for kind in set(kinds)}
    crux = [-_FAR, *sorted(part.lines[0] for part in finding.parts if part.kind in (parts.FAILING, parts.CHANGE)), _FAR]
    rows: dict[int, tuple[int, ...]] = dict.fromkeys(range(block.start, block.end), _IN_NO_PART)
    rows[block.head] = (_RANK[_HEAD], 0, 0, 0, (block.end - 1 - block.head).bit_length(), 0)
    for part in finding.parts:
        rank, number = _RANK[_PLACE if part is finding.place else part.kind], before[part.kind]
        before[part.kind] = number + 1
        at = bisect_left(crux, first := part.lines[0])
        away = min(crux[at] - first, first - crux[at - 1])
        for line in part.lines:
            counts = (number, totals[part.kind] - number - 1, line - block.head, block.end - 1 - line, away)
            rows[line] = (rank, *map(int.bit_length, counts))
    return rows


def _findings(findings: list[Finding]) -> Columns:
    sorts = bytes(map(_sort, findings))
    causes = [(sort, each.cause) for sort, each in zip(sorts, findings, strict=True)]
    numbering: dict[int, dict[str, int]] = {sort: {} for sort in set(sorts)}
    return {
        "finding": sorts,
        "earlier causes": grades(numbering[sort].setdefault(cause, len(numbering[sort])) for sort, cause in causes),
        "earlier with its cause": earlier(causes),
        "earlier with its cause's start": earlier((sort, cause[:30]) for sort, cause in causes),
        "earlier with its cause's end": earlier((sort, cause[-20:]) for sort, cause in causes),
        "findings with its message": times([each.message for each in findings]),
        "earlier in its file": earlier((each.is_echo, each.file) for each in findings),
        "earlier of its sort": earlier(sorts),
        "later of its sort": later(sorts),
        "has a place": bytes(bool(each.line) for each in findings),
    }


def _sort(finding: Finding) -> int:
    """From a warning, 1, to the report on a failing test, 5."""
    if not finding.block.is_report:
        return 4 if finding.block.is_error else 1
    return 2 if finding.is_echo else 5 if finding.is_whole else 3

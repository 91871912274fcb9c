"""The frame that a CI system puts around a job's own output: echoed scripts, and steps that follow the failure."""

from bisect import bisect_right
from itertools import pairwise

from .roles import Role
from .sheet import Sheet

_STEP, _END_OF_ECHO, _FAILED = "##[group]Run ", "##[endgroup]", "##[error]"
_LONGEST_ECHO = 400
# An alarm after the job has failed may be a dump of logs or a failed upload: worth a line, but not a block.
_AFTERMATH = bytes(Role.WARNING if role in b"ED" else role if role in b" TV" else Role.ANNOUNCE for role in range(256))


def quieten(sheet: Sheet) -> None:
    lines, roles = sheet.lines, sheet.roles
    for start, end in pairwise(sheet.having(Role.BANNER)):
        if lines[start].startswith(_STEP) and lines[end].startswith(_END_OF_ECHO) and end - start < _LONGEST_ECHO:
            roles[start + 1 : end + 1] = bytes([Role.ANNOUNCE]) * (end - start)
    if failures := _failures(sheet):
        later = (index for index in range(failures[-1], len(lines)) if lines[index].startswith((_STEP, "Post job")))
        start = next(later, len(lines))
        roles[start:] = roles[start:].translate(_AFTERMATH)


def failing_steps(sheet: Sheet) -> list[range]:
    """From each failing step's command to its last error."""
    starts = [0, *steps(sheet)]
    ends = {starts[bisect_right(starts, index) - 1]: index + 1 for index in _failures(sheet)}
    return [range(start, end) for start, end in ends.items()]


def _failures(sheet: Sheet) -> list[int]:
    candidates = sheet.having(Role.ERROR, Role.VERDICT, Role.PLACED_ERROR, Role.TITLE)
    return [index for index in candidates if sheet.lines[index].startswith(_FAILED)]


def steps(sheet: Sheet) -> list[int]:
    """The lines that name each step's command."""
    return [index for index in sheet.having(Role.BANNER) if sheet.lines[index].startswith(_STEP)]

"""The frame that a CI system puts around a job's own output: echoed scripts, and steps that follow the failure."""

from itertools import pairwise

from .roles import Role
from .sheet import Sheet

_STEP, _END_OF_ECHO, _FAILED = "##[group]Run ", "##[endgroup]", "##[error]"
_LONGEST_ECHO = 400
# An alarm after the job has failed may be a dump of logs or a failed upload: worth a line, but not a block.
_AFTERMATH = bytes(Role.WARNING if role in b"ED" else role if role in b" TV" else Role.ANNOUNCE for role in range(256))


def quieten(sheet: Sheet) -> None:
    lines, roles = sheet.lines, sheet.roles
    banners = sheet.having(Role.BANNER)
    for start, end in pairwise(banners):
        if lines[start].startswith(_STEP) and lines[end].startswith(_END_OF_ECHO) and end - start < _LONGEST_ECHO:
            roles[start + 1 : end + 1] = bytes([Role.ANNOUNCE]) * (end - start)
    failures = [
        index for index in sheet.having(Role.ERROR, Role.VERDICT, Role.PLACED_ERROR) if lines[index].startswith(_FAILED)
    ]
    if failures:
        later = (index for index in range(failures[-1], len(lines)) if lines[index].startswith((_STEP, "Post job")))
        start = next(later, len(lines))
        roles[start:] = roles[start:].translate(_AFTERMATH)


def steps(sheet: Sheet) -> list[int]:
    """The lines that name each step's command."""
    return [index for index in sheet.having(Role.BANNER) if sheet.lines[index].startswith(_STEP)]

"""The steps of a CI job, and which of them failed."""

import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from .. import roles
from ..roles import Role
from .text import Text, line_numbers


class Steps(NamedTuple):
    starts: list[int]
    failing: list[range]  # from each failing step's command to its last line
    exits: list[int]  # the lines that say that they failed

    def has_failing(self, line: int) -> bool:
        return bool(self.failing) and line in self.failing[bisect_right(self.failing, line, key=lambda s: s.start) - 1]


def find(text: Text) -> Steps:
    """Output that no known system frames has none. The system's own lines, and its echo of a script, get their role."""
    if not (system := text.system):
        return Steps([], [], [])
    lines, joined, failed = text.lines, "\n".join(["", *text.lines]), re.compile(system.failed)
    forms = (re.compile(f"(?m)\n(?:{form})") for form in (system.step, system.cleanup, system.own))
    starts, cleanups, own = (list(line_numbers(form, joined)) for form in forms)
    for index in own:
        text.roles[index] = Role.RUNNER
    for start, following in pairwise([*starts, len(text)]) if system.echo_end else ():
        end = next((index for index in range(start, following) if lines[index].startswith(system.echo_end)), start + 1)
        text.recast(start + 1, end, Role.RUNNER)
    ends: dict[int, tuple[int, int]] = {}
    for index in text.having(Role.VERDICT, *roles.ERRORS, Role.WARNING):
        if found := failed.search(lines[index], 0, 2000):
            end = min(index, cleanups[0] - 1) if cleanups and system.tidies_first else index
            at, command = bisect_right(starts, end), found.groupdict().get("command") or ""
            above = starts[max(at - 20, 0) : at][::-1] or [0]
            ends[next((line for line in above if command in lines[line]), above[0])] = end, index
    return Steps(starts, [range(start, ends[start][0] + 1) for start in sorted(ends)], [at for _, at in ends.values()])

"""The steps of a CI job, and which of them failed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .. import roles
from ..roles import Role
from .text import Text


class Steps(NamedTuple):
    starts: list[int]
    failing: list[range]  # from each failing step's command to its last line
    exits: list[int]  # the lines that say that they failed
    own: list[int]  # the system's own lines, and its echo of a script

    def has_failing(self, line: int) -> bool:
        return bool(self.failing) and line in self.failing[bisect_right(self.failing, line, key=lambda s: s.start) - 1]


def find(text: Text) -> Steps:
    """Output that no known system frames has none."""
    if not (system := text.system):
        return Steps([], [], [], [])
    lines, joined, failed = text.lines, "\n".join(["", *text.lines]), re.compile(system.failed)
    forms = (re.compile(f"(?m)\n(?:{form})") for form in (system.step, system.cleanup, system.own))
    starts, cleanups, own = (list(_line_numbers(form, joined)) for form in forms)
    for start, following in pairwise([*starts, len(text)]) if system.echo_end else ():
        end = next((index for index in range(start, following) if lines[index].startswith(system.echo_end)), start + 1)
        own += range(start + 1, end)
    ends: dict[int, tuple[int, int]] = {}
    for index in text.recast(own, Role.RUNNER).having(Role.VERDICT, *roles.ERRORS, Role.WARNING):
        if found := failed.search(lines[index], 0, 2000):
            end = min(index, cleanups[0] - 1) if cleanups and system.tidies_first else index
            at, command = bisect_right(starts, end), found.groupdict().get("command") or ""
            above = starts[max(at - 20, 0) : at][::-1] or [0]
            ends[next((line for line in above if command in lines[line]), above[0])] = end, index
    tidying = next((line for line in cleanups if [line] >= starts[-1:]), len(text))
    own += (line for line in range(tidying, len(text)) if text.roles[line] in roles.WORDS)
    failing = [range(start, ends[start][0] + 1) for start in sorted(ends)]
    return Steps(starts, failing, [at for _, at in ends.values()], own)


def _line_numbers(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    """The line, counted from 0, on which each match starts."""
    number = position = 0
    for found in pattern.finditer(text):
        number, position = number + text.count("\n", position, found.start()), found.start()
        yield number

"""Output as numbered lines, each with a shape and a role. Work is done once for each distinct shape."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from refold.engine import terminal
from refold.engine.options import Kind
from ..dialects.ci import System
from ..roles import Role
from . import classify, patterns, shapes, wrapping

_FILLED = re.compile(b"[^%c]" % Role.BLANK)


@dataclass(frozen=True)
class Text:
    verbatim: list[str]  # the original's lines
    printed: list[str]  # the same, without a CI system's timestamps
    lines: list[str]  # the tool's own, without prefixes and with each task's together
    origin: Sequence[int]  # of each of `lines`, its place in the original
    ends: list[int]  # the last line of each task
    system: System | None
    size: int  # characters
    shapes: list[str]
    shape_of: Sequence[int]
    indents: Sequence[int]  # of each shape
    leads: Sequence[int]  # of each shape, the length of what a logger or a tool put before the line
    roles: bytes

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_stamped(self) -> bool:
        return self.printed is not self.verbatim

    def indent(self, index: int) -> int:
        return self.indents[self.shape_of[index]]

    def carried(self, index: int) -> str:
        """The line without its lead."""
        lead = self.leads[self.shape_of[index]] and patterns.LEAD.match(self.lines[index])
        return self.lines[index][lead.end() :] if lead else self.lines[index]

    def body(self, index: int) -> str:
        return (self.carried(index) if self.leads[self.shape_of[index]] else self.lines[index]).strip()

    def is_logged(self, index: int) -> bool:
        """Whether the line has a time or a level, as a logger writes it."""
        return patterns.LOGGED.search(self.lines[index], 0, 70) is not None

    def spans(self, pattern: bytes) -> list[tuple[int, int]]:
        """Where the roles match a pattern."""
        return [found.span() for found in re.finditer(pattern, self.roles)]

    def having(self, *wanted: int) -> list[int]:
        one = b"[%b]" % bytes(wanted)  # the search skips ahead to a plain class, but not to a repeated one
        return [index for span in self.spans(one + one + b"*") for index in range(*span)]

    def verdicts(self) -> list[str]:
        """The last few."""
        return [self.lines[index] for index in self.having(Role.VERDICT)[-8:]]

    def next_filled(self, index: int) -> int:
        """The first line from `index` on that is not blank, or the number of lines."""
        if index < len(self.roles) and self.roles[index] != Role.BLANK:
            return index
        return found.start() if (found := _FILLED.search(self.roles, index)) else len(self.lines)

    def recast(self, lines: Iterable[int], role: int) -> Self:
        """A copy in which these lines have another role."""
        played = bytearray(self.roles)
        for index in lines:
            played[index] = role
        return replace(self, roles=bytes(played))


def read(original: str, hint: Kind | None) -> Text:
    system, marked = wrapping.system_of(original), wrapping.without_markup(original)
    text = terminal.resolve(marked)
    if marked.endswith("\n"):
        text = text.removesuffix("\n")
    verbatim = printed = text.split("\n")
    if wrapping.is_stamped(printed, is_a_run=bool(system) or hint not in (None, "log")):
        printed = (text := wrapping.unstamped(text)).split("\n")
    lines, ends = printed, [len(printed) - 1]
    origin: Sequence[int] = range(len(lines))
    if prefix := wrapping.prefix_of(lines):
        lines, origin, ends = wrapping.by_task(lines, prefix)
        text = "\n".join(lines)
    distinct, shape_of = shapes.of(text)
    played, indents, leads = zip(*classify.classify(distinct), strict=True)
    roles = bytes(map(played.__getitem__, shape_of))
    return Text(verbatim, printed, lines, origin, ends, system, len(text), distinct, shape_of, indents, leads, roles)

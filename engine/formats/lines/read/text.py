"""Output as numbered lines, each with a shape and a role. Work is done once for each distinct shape."""

import re
from collections.abc import Iterator, Sequence

from refold.engine import terminal
from refold.engine.options import Kind
from ..roles import Role
from . import classify, patterns, shapes, wrapping

_FILLED = re.compile(b"[^%c]" % Role.BLANK)
_RED = re.compile(r"\x1b\[(?:[0-9;]*;)?(?:31|91|41)[;m].*")


class Text:
    """`lines` are the tool's own, with each task's together. `origin` gives each one's place in the original."""

    def __init__(self, original: str, hint: Kind | None) -> None:
        self.system, marked = wrapping.system_of(original), wrapping.without_markup(original)
        self.red = set(line_numbers(_RED, marked)) if "\x1b" in marked else set()
        text = terminal.resolve(marked).removesuffix("\n" * marked.endswith("\n"))
        self.verbatim = self.printed = text.split("\n")  # in the original's order: with timestamps, and without
        if wrapping.is_stamped(self.printed, is_a_run=bool(self.system) or hint not in (None, "log")):
            self.printed = (text := wrapping.unstamped(text)).split("\n")
        self.is_stamped = self.printed is not self.verbatim
        self.lines, self.ends = self.printed, [len(self.printed) - 1]
        self.origin: Sequence[int] = range(len(self.lines))
        if prefix := wrapping.prefix_of(self.lines):
            self.lines, self.origin, self.ends = wrapping.by_task(self.lines, prefix)
            text = "\n".join(self.lines)
        self.size, (self.shapes, self.shape_of) = len(text), shapes.of(text)
        self._classes = list(classify.classify(self.shapes))
        self.roles = bytearray(map(bytes([role for role, _, _ in self._classes]).__getitem__, self.shape_of))
        self._logged: dict[int, bool] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def indent(self, index: int) -> int:
        return self._classes[self.shape_of[index]][1]

    def carried(self, index: int) -> str:
        """The line without its lead."""
        lead = self._classes[self.shape_of[index]][2] and patterns.LEAD.match(self.lines[index])
        return self.lines[index][lead.end() :] if lead else self.lines[index]

    def body(self, index: int) -> str:
        return (self.carried(index) if self._classes[self.shape_of[index]][2] else self.lines[index]).strip()

    def is_logged(self, index: int) -> bool:
        """Whether the line has a time or a level, as a logger writes it."""
        if (shape := self.shape_of[index]) not in self._logged:
            self._logged[shape] = patterns.LOGGED.search(self.lines[index], 0, 70) is not None
        return self._logged[shape]

    def spans(self, pattern: bytes) -> list[tuple[int, int]]:
        """Where the roles match a pattern."""
        return [found.span() for found in re.finditer(pattern, self.roles)]

    def having(self, *wanted: int) -> list[int]:
        return [index for span in self.spans(b"[%b]+" % bytes(wanted)) for index in range(*span)]

    def verdicts(self) -> list[str]:
        """The last few."""
        return [self.lines[index] for index in self.having(Role.VERDICT)[-8:]]

    def recast(self, start: int, end: int, role: int) -> None:
        self.roles[start:end] = bytes([role]) * (end - start)

    def next_filled(self, index: int) -> int:
        """The first line from `index` on that is not blank, or the number of lines."""
        return found.start() if (found := _FILLED.search(self.roles, index)) else len(self.lines)


def line_numbers(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    """The line, counted from 0, on which each match starts."""
    number = position = 0
    for found in pattern.finditer(text):
        number, position = number + text.count("\n", position, found.start()), found.start()
        yield number

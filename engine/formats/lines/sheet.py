"""Output as numbered lines, each with a shape and a role. Work is done once for each distinct shape."""

import re
from collections.abc import Iterator

from refold.engine.options import Kind
from . import roles, rules, shapes
from .roles import Role

_SPELLED_COLOUR = re.compile(r"\^\[\[[0-9;]*[mK]")


class Sheet:
    def __init__(self, text: str, hint: Kind | None) -> None:
        """`text` is what a terminal would show."""
        text = text.removesuffix("\n")
        if "^[[" in text:
            text = _SPELLED_COLOUR.sub("", text)
        self.stamped: list[str] | None = None  # the lines with their CI timestamps, if they had them
        self.lines = text.split("\n")
        if _is_stamped(self.lines, hint):
            self.stamped, text = self.lines, _unstamped(text)
            self.lines = text.split("\n")
        self.shapes, self.shape_of = shapes.of(text)
        self._classes = list(roles.classify(self.shapes))
        self.roles = bytearray(map(bytes([role for role, _, _ in self._classes]).__getitem__, self.shape_of))

    def __len__(self) -> int:
        return len(self.lines)

    def indent(self, index: int) -> int:
        return self._classes[self.shape_of[index]][1]

    def carried(self, index: int) -> str:
        """The line without its lead."""
        line = self.lines[index]
        lead = self._classes[self.shape_of[index]][2] and roles.LEAD.match(line)
        return line[lead.end() :] if lead else line

    def body(self, index: int) -> str:
        return self.carried(index).strip()

    def is_logged(self, index: int) -> bool:
        return rules.LOGGED.search(self.lines[index], 0, 70) is not None

    def runs(self, pattern: bytes) -> Iterator[tuple[int, int]]:
        """Where the roles match a pattern of their letters."""
        return (found.span() for found in re.finditer(pattern, bytes(self.roles)))

    def having(self, *wanted: Role) -> list[int]:
        return [i for start, end in self.runs(b"[%b]+" % bytes(wanted)) for i in range(start, end)]

    def next_filled(self, index: int) -> int:
        """The first line from `index` on that is not blank, or the number of lines."""
        found = _FILLED.search(self.roles, index)
        return found.start() if found else len(self)


_FILLED = re.compile(rb"[^ ]")


def _is_stamped(lines: list[str], hint: Kind | None) -> bool:
    """A CI system stamps blank lines too, and adds no level. A service log's times are evidence, and stay."""
    sample = [line for line in lines[:: len(lines) // 300 + 1] if line]
    if not any(rules.CI_STAMP.match(line) for line in sample[len(sample) // 2 :][:5]):
        return False
    bodies = [line[stamp.end() :] for line in sample if (stamp := rules.CI_STAMP.match(line))]
    if len(bodies) < max(5, 0.8 * len(sample)):
        return False
    if hint not in (None, "log"):
        return True
    framing = sum(not body.strip() or body.startswith(("##[", "[command]", "$ ", "+ ")) for body in bodies)
    logged = (rules.LOGGED.search(body, 0, 70) is not None for body in bodies)
    return framing > 0.005 * len(bodies) and sum(logged) < 0.3 * len(bodies)


def _unstamped(text: str) -> str:
    first = rules.CI_STAMP.search(text)
    if not first or not re.fullmatch(r"[\d:.TZ -]+", first[0]):
        return rules.CI_STAMP.sub("", text)
    # Several times faster than the general pattern, for stamps that all have the first one's form.
    form = re.sub(r"\d+", "[0-9]++", re.escape(first[0].rstrip()))
    return re.sub(f"\n{form} ?", "\n", "\n" + text)[1:]

"""What a view shows or leaves out as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .findings import Finding

# A number is a count or a distance, of which only the order of magnitude is kept: 0, 1, 2-3, 4-7 and so on.
Features = dict[str, int | str]


@dataclass(slots=True, eq=False)
class Unit:
    lines: list[int]  # the features describe the first
    sort: str  # "failure", "part" (of a failure) or "line"
    features: Features  # "reason" says why it is a unit
    parent: "Unit | None" = None  # without which it cannot be read
    finding: Finding | None = None
    alike: Sequence[int] = ()  # the lines that it can stand for
    chance: float = 0  # that the reader needs it
    tokens: float = 0


@dataclass
class Units:
    all: list[Unit] = field(default_factory=list)  # a parent comes before its children
    by_line: dict[int, Unit] = field(default_factory=dict)  # those that are a line outside any failure
    families: list[list[Finding]] = field(default_factory=list)
    lists: list[Sequence[int]] = field(default_factory=list)  # look-alikes whose differing words are worth listing
    headings: list[Sequence[int]] = field(default_factory=list)  # look-alikes that may each open a section
    owners: dict[int, Unit] = field(default_factory=dict)  # of the lines that a failure leaves to be judged alone

    def offer(self, line: int, reason: str, parent: Unit | None = None) -> Unit:
        """The line's unit. Its first reason stands."""
        if line not in self.by_line:
            self.by_line[line] = Unit([line], "line", {"reason": reason}, parent or self.owners.get(line))
            self.all.append(self.by_line[line])
        return self.by_line[line]

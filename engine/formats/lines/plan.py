"""What a view will show of each line, and what it will say of the rest."""

from enum import IntEnum

from .roles import Role
from .sheet import Sheet


class Rank(IntEnum):
    """How telling a shown line is. A budget takes the lowest first."""

    CONTEXT = 1
    SAMPLE = 2
    RARE = 3
    WARNING = 4
    DETAIL = 5
    PLACE = 6
    MESSAGE = 7
    FAILURE = 8
    VERDICT = 9


class Folded(IntEnum):
    """Why a line is not shown."""

    OTHER = 0
    ATTACHED = 1  # goes with a neighbour that is counted
    PASSED = 2
    SKIPPED = 3
    PROGRESS = 4
    LIBRARY = 5
    FRAME = 6
    SOURCE = 7
    SIMILAR = 8
    REPEAT = 9
    SAME = 10
    CUT_ERROR = 11
    CUT_WARNING = 12
    ADJACENT = 13


# How a gap counts each: one, many.
NOUNS: dict[Folded, tuple[str, str]] = {
    Folded.CUT_ERROR: ("error line", "error lines"),
    Folded.CUT_WARNING: ("warning line", "warning lines"),
    Folded.PASSED: ("passing test", "passing tests"),
    Folded.SKIPPED: ("skipped", "skipped"),
    Folded.REPEAT: ("counted elsewhere", "counted elsewhere"),
    Folded.SAME: ("as before", "as before"),
    Folded.LIBRARY: ("library frame", "library frames"),
    Folded.FRAME: ("frame", "frames"),
    Folded.SOURCE: ("context line", "context lines"),
    Folded.SIMILAR: ("like an earlier line", "like earlier lines"),
    Folded.ADJACENT: ("similar", "similar"),
    Folded.PROGRESS: ("progress line", "progress lines"),
    Folded.OTHER: ("other", "others"),
}
ALWAYS_COUNTED = (Folded.CUT_ERROR, Folded.CUT_WARNING, Folded.PASSED, Folded.SKIPPED)

_UNLESS_TOLD = {
    Role.BLANK: Folded.ATTACHED,
    Role.RULE: Folded.ATTACHED,
    Role.CARET: Folded.ATTACHED,
    Role.CALLER: Folded.ATTACHED,
    Role.ANNOUNCE: Folded.ATTACHED,
    Role.PASSED: Folded.PASSED,
    Role.SKIP: Folded.SKIPPED,
    Role.PROGRESS: Folded.PROGRESS,
    Role.CHATTER: Folded.PROGRESS,
    Role.LIBRARY: Folded.LIBRARY,
    Role.FRAME: Folded.FRAME,
    Role.GUTTER: Folded.SOURCE,
    Role.TITLE: Folded.CUT_ERROR,
    Role.ERROR: Folded.CUT_ERROR,
    Role.PLACED_ERROR: Folded.CUT_ERROR,
    Role.WARNING: Folded.CUT_WARNING,
    Role.DIAGNOSTIC: Folded.CUT_WARNING,
}
BY_ROLE = bytes(_UNLESS_TOLD.get(role, Folded.OTHER) for role in range(256))  # type: ignore[call-overload]


class Plan:
    def __init__(self, sheet: Sheet, *, verbatim: bool = False) -> None:
        self.sheet = sheet
        self.verbatim = verbatim  # keep blank lines, timestamps and long lines
        self.shown: dict[int, Rank] = {}
        self.folded = sheet.roles.translate(BY_ROLE)
        self.alike: dict[int, int] = {}  # how many folded lines a shown line stands for
        self.lists: dict[int, str] = {}  # after a shown line: where else the same was found
        self.closing: list[str] = []

    def show(self, index: int, rank: Rank) -> None:
        self.shown[index] = max(rank, self.shown.get(index, rank))

    def fold_block(self, start: int, end: int, why: Folded) -> None:
        """Fold several lines, to be counted as one thing."""
        self.folded[start:end] = bytes([why] + [Folded.ATTACHED] * (end - start - 1))

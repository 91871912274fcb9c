"""Writes a selection as a view's body, and records what became of each line of the original."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from refold.engine import view
from refold.engine.document import Fold
from . import longlines, roles
from .read.transcript import Transcript
from .roles import Role

_SHORT = 44  # characters; lines that take less than their gap would are shown


class Hidden:
    """Why a line is not shown."""

    OTHER, ERROR, WARNING, PASSED, SUITE, SKIPPED, REPEAT, SAME, LIBRARY, FRAME, SIMILAR, ADJACENT, PROGRESS = range(13)
    ATTACHED = 13  # it goes with a neighbour that is counted


# How a gap counts each: one, many. It always counts the first five, and another if it is most of the gap.
_NOUNS = {
    Hidden.ERROR: ("error line", "error lines"),
    Hidden.WARNING: ("warning line", "warning lines"),
    Hidden.PASSED: ("passing test", "passing tests"),
    Hidden.SUITE: ("passing suite", "passing suites"),
    Hidden.SKIPPED: ("skipped", "skipped"),
    Hidden.REPEAT: ("counted elsewhere", "counted elsewhere"),
    Hidden.SAME: ("as before", "as before"),
    Hidden.LIBRARY: ("library frame", "library frames"),
    Hidden.FRAME: ("frame", "frames"),
    Hidden.SIMILAR: ("like an earlier line", "like earlier lines"),
    Hidden.ADJACENT: ("similar", "similar"),
    Hidden.PROGRESS: ("progress line", "progress lines"),
    Hidden.OTHER: ("other", "others"),
}
_ROLES = {
    Hidden.ATTACHED: bytes([Role.BLANK, Role.RULE, Role.CARET, Role.CALLER, Role.ANNOUNCE, Role.SUITE]),
    Hidden.ERROR: roles.ERRORS,
    Hidden.WARNING: roles.WARNINGS,
    Hidden.PASSED: bytes([Role.PASSED]),
    Hidden.SUITE: bytes([Role.SUITE_PASSED]),
    Hidden.SKIPPED: bytes([Role.SKIP]),
    Hidden.LIBRARY: bytes([Role.LIBRARY]),
    Hidden.FRAME: bytes([Role.FRAME]),
    Hidden.PROGRESS: bytes([Role.PROGRESS, Role.CHATTER]),
}
_BY_ROLE = bytes(next((why for why in _ROLES if role in _ROLES[why]), Hidden.OTHER) for role in range(256))


@dataclass
class Selection:
    """What a view will show of each line of a transcript, and what it will say of the rest."""

    transcript: Transcript
    shown: dict[int, int]  # how many characters each line may take
    verbatim: bool = False  # keep blank lines, timestamps and long lines
    alike: dict[int, int] = field(default_factory=dict)  # how many hidden lines a shown one stands for
    notes: dict[int, str] = field(default_factory=dict)  # after a shown line: where else the same was found
    closing: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.hidden = self.transcript.roles.translate(_BY_ROLE)

    def hide(self, start: int, end: int, why: int) -> None:
        """Count several lines as one thing."""
        self.hidden[start:end] = bytes([why]) + bytes([Hidden.ATTACHED]) * (end - start - 1)

    def last_shown(self, start: int, end: int) -> int:
        return next(line for line in range(end - 1, start - 1, -1) if line in self.shown)


class Span(NamedTuple):
    """Lines of the original, counted from 1, and the lines of the view that stand for them."""

    first: int
    last: int
    state: Literal["shown", "cut", "omitted", "blank"]  # a line that is cut shows in part; blank ones go without a mark
    text: tuple[str, ...]


@dataclass(frozen=True)
class Layout(Fold):
    spans: tuple[Span, ...] = ()  # in order; each line of the original is in exactly one


def render(selection: Selection) -> Layout:
    transcript = selection.transcript
    spans = tuple(_spans(selection))
    is_unstamped = transcript.is_stamped and not selection.verbatim
    body = [view.gap("each line's timestamp")] * is_unstamped + [line for span in spans for line in span.text]
    body += map(view.gap, selection.closing)
    omitted = is_unstamped or any(span.state in ("cut", "omitted") for span in spans)
    return Layout("\n".join(body) + "\n", omitted, spans=spans)


def _spans(selection: Selection) -> Iterator[Span]:
    transcript, hidden = selection.transcript, selection.hidden
    lines = transcript.verbatim if selection.verbatim else transcript.printed
    played, origin = transcript.roles, transcript.origin
    if not isinstance(origin, range):  # back to the original's order
        order = sorted(range(len(origin)), key=origin.__getitem__)
        played, hidden = (bytearray(map(each.__getitem__, order)) for each in (played, hidden))
    position, job = 0, ""
    for at, index in [*sorted((origin[index], index) for index in selection.shown), (len(lines), -1)]:
        if at > position:
            yield from _between(lines, played, hidden, range(position, at), selection.verbatim)
        if index < 0:
            return
        line = lines[at] if selection.verbatim else longlines.bound(lines, at, selection.shown[index])
        state: Literal["shown", "cut"] = "shown" if line is lines[at] else "cut"
        text = [line if selection.verbatim else line.rstrip()]
        if alike := selection.alike.get(index):
            text = [view.counted(text[0], alike)]
        if not selection.verbatim and (own := transcript.job(at)) not in ("", job):
            text.insert(0, view.gap(f"in the job {(job := own)}"))
        if note := selection.notes.get(index):
            text.append(view.gap(note))
        yield Span(at + 1, at + 1, state, tuple(text))
        position = at + 1


def _between(lines: list[str], played: bytearray, hidden: bytearray, left: range, verbatim: bool) -> Iterator[Span]:
    start, end = left.start, left.stop
    if len(left) < 12:
        few = {at: lines[at] if verbatim else lines[at].rstrip() for at in left if verbatim or played[at] != Role.BLANK}
        if sum(len(line.lstrip()) + 4 for line in few.values()) < _SHORT:
            for at in left:
                yield Span(at + 1, at + 1, "shown", (few[at],)) if at in few else Span(at + 1, at + 1, "blank", ())
            return
    if played.count(Role.BLANK, start, end) == len(left) and not verbatim:
        yield Span(start + 1, end, "blank", ())
    else:
        yield Span(
            start + 1, end, "omitted", (view.gap(_describe(hidden[start:end]), view.line_range(start + 1, end)),)
        )


def _describe(hidden: bytearray) -> str:
    counts = {why: count for why in _NOUNS if (count := hidden.count(why))}
    if Hidden.PASSED in counts:
        counts.pop(Hidden.SUITE, None)
    total = sum(counts.values())
    named = {why: n for why, n in counts.items() if why != Hidden.OTHER and (why <= Hidden.SKIPPED or 2 * n > total)}
    if not named:
        return f"{len(hidden)} more"
    if rest := total - sum(named.values()):
        named[Hidden.OTHER] = rest
    return ", ".join(f"{count} {_NOUNS[why][count > 1]}" for why, count in named.items())

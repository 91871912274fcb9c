"""Writes a selection as a view's body, and records what became of each line of the original."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from refold.engine import view
from refold.engine.document import Fold, Omission
from . import longlines, roles
from .read.run import Run
from .roles import Role

_SHORT = 72  # characters; lines that take little more than their gap would are shown
_STAMPS = view.gap("each line's timestamp")


class Hidden:
    """Why a line is not shown."""

    OTHER, ERROR, WARNING, PASSED, SUITE, SKIPPED, REPEAT, SAME, LIBRARY, FRAME, SIMILAR, ADJACENT, PROGRESS = range(13)
    ATTACHED = 13  # it goes with a neighbour that is counted


# A gap's words for one and for many, and the roles that are hidden so unless a selection says otherwise.
# It always counts the first seven, and another if that is most of the gap.
_COUNTED = {
    Hidden.ERROR: ("error line", "error lines", roles.ERRORS),
    Hidden.WARNING: ("warning line", "warning lines", roles.WARNINGS),
    Hidden.PASSED: ("passing test", "passing tests", bytes([Role.PASSED])),
    Hidden.SUITE: ("passing suite", "passing suites", bytes([Role.SUITE_PASSED])),
    Hidden.SKIPPED: ("skipped", "skipped", bytes([Role.SKIP])),
    Hidden.REPEAT: ("counted elsewhere", "counted elsewhere", b""),
    Hidden.SAME: ("as before", "as before", b""),
    Hidden.LIBRARY: ("library frame", "library frames", bytes([Role.LIBRARY])),
    Hidden.FRAME: ("frame", "frames", bytes([Role.FRAME])),
    Hidden.SIMILAR: ("like an earlier line", "like earlier lines", b""),
    Hidden.ADJACENT: ("similar", "similar", b""),
    Hidden.PROGRESS: ("progress line", "progress lines", bytes([Role.PROGRESS, Role.CHATTER])),
    Hidden.ATTACHED: ("", "", bytes([Role.BLANK, Role.RULE, Role.CARET, Role.CALLER, Role.ANNOUNCE, Role.SUITE])),
    Hidden.OTHER: ("other", "others", bytes(range(256))),
}
_BY_ROLE = bytes(next(why for why in _COUNTED if role in _COUNTED[why][2]) for role in range(256))


@dataclass
class Selection:
    """What a view will show of each line of a run, and what it will say of the rest."""

    run: Run
    shown: dict[int, int]  # how many characters each line may take
    verbatim: bool = False  # keep blank lines, timestamps and long lines
    alike: dict[int, int] = field(default_factory=dict)  # how many hidden lines a shown one stands for
    notes: dict[int, str] = field(default_factory=dict)  # after a shown line: where else the same was found
    closing: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.hidden = self.run.roles.translate(_BY_ROLE)

    def hide(self, start: int, end: int, why: int) -> None:
        """Count several lines as one thing."""
        self.hidden[start:end] = bytes([why]) + bytes([Hidden.ATTACHED]) * (end - start - 1)

    def hide_each(self, lines: Iterable[int], why: int) -> None:
        for line in lines:
            self.hidden[line] = why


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
    omissions: list[Omission] = []
    spans, is_unstamped = tuple(_spans(selection, omissions)), selection.run.is_stamped and not selection.verbatim
    body = (
        [_STAMPS] * is_unstamped + [line for span in spans for line in span.text] + [*map(view.gap, selection.closing)]
    )
    omissions += [Omission.of_lines(span.text[0], *span[:2]) for span in spans if span.state == "omitted"]
    omissions += _stamps(selection.run, spans) if is_unstamped else ()
    omitted = is_unstamped or any(span.state in ("cut", "omitted") for span in spans)
    return Layout("\n".join(body) + "\n", omitted, omissions=omissions, spans=spans)


def _stamps(run: Run, spans: tuple[Span, ...]) -> Iterator[Omission]:
    for at in (at for span in spans if span.state != "omitted" for at in range(span.first - 1, span.last)):
        if length := len(run.verbatim[at]) - len(run.printed[at]):
            yield Omission(_STAMPS, "characters", [(0, length)], at + 1)


def _spans(selection: Selection, cuts: list[Omission]) -> Iterator[Span]:
    run, verbatim, played, hidden = selection.run, selection.verbatim, selection.run.roles, selection.hidden
    lines, position, job = run.verbatim if verbatim else run.printed, 0, ""
    if run.lines is not run.printed:  # back to the original's order
        order = sorted(range(len(run)), key=run.origin.__getitem__)
        played, hidden = (bytearray(map(each.__getitem__, order)) for each in (played, hidden))
    original = run.source.text.split("\n") if run.source.exact else []
    for at, index in sorted((run.origin[index], index) for index in selection.shown):
        yield from _between(lines, played, hidden, range(position, at), verbatim) if at > position else ()
        if any(at in each for each in run.source.exact):
            yield Span(position := at + 1, at + 1, "shown", (original[at],))
            continue
        line = lines[at] if verbatim else longlines.bound(lines, at, selection.shown[index], cuts)
        bare, alike = line if verbatim else line.rstrip(), selection.alike.get(index)
        text = [view.counted(bare, alike) if alike else bare]
        named, tab, _ = run.verbatim[at][: -len(lines[at]) or None].partition("\t")  # as gh puts it before the time
        if tab and named != job:
            text.insert(0, view.gap(f"in the job {(job := named)}"))
        if note := selection.notes.get(index):
            text.append(view.gap(note))
        yield Span(position := at + 1, at + 1, "shown" if line is lines[at] else "cut", tuple(text))
    yield from _between(lines, played, hidden, range(position, len(lines)), verbatim)


def _between(lines: list[str], played: bytearray, hidden: bytearray, left: range, verbatim: bool) -> list[Span]:
    filled = len(left) - played.count(Role.BLANK, left.start, left.stop) * (not verbatim)
    few = {at: lines[at] for at in left if verbatim or played[at] != Role.BLANK} if 0 < filled < 12 else {}
    if left and not filled:
        return [Span(left.start + 1, left.stop, "blank", ())]
    if len(few) == filled and sum(len(line.strip()) + 4 for line in few.values()) < _SHORT:
        texts = {at: (line if verbatim else line.rstrip(),) for at, line in few.items()}
        return [Span(at + 1, at + 1, "shown" if at in few else "blank", texts.get(at, ())) for at in left]
    gap = view.gap(_describe(hidden[left.start : left.stop]), view.line_range(left.start + 1, left.stop))
    return [Span(left.start + 1, left.stop, "omitted", (gap,))]


def _describe(hidden: bytearray) -> str:
    uncounted = {Hidden.ATTACHED, Hidden.SUITE} if Hidden.PASSED in hidden else {Hidden.ATTACHED}
    counts = {why: hidden.count(why) for why in sorted(set(hidden) - uncounted)}
    total = sum(counts.values())
    named = {why: n for why, n in counts.items() if why != Hidden.OTHER and (why <= Hidden.SAME or 2 * n > total)}
    named[Hidden.OTHER] = (total - sum(named.values())) * bool(named)
    return ", ".join(f"{n} {_COUNTED[why][:2][n > 1]}" for why, n in named.items() if n) or f"{len(hidden)} more"

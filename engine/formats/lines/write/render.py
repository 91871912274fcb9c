"""Writes a selection as a view's body."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from refold.engine import view
from refold.engine.document import Fold, Omission
from ..read.run import Run
from ..roles import Role
from . import longlines, paths

_SHORT = 40  # characters; lines that take little more than their gap would are shown
_STAMPS = view.gap("each line's timestamp")
# What a gap may count, and the roles of the lines that go with one. Any other line in it leaves it without a count.
_COUNTED = {
    Role.PASSED: ("passing test", bytes([Role.ANNOUNCE, Role.RULE])),
    Role.SUITE_PASSED: ("passing suite", bytes([Role.ANNOUNCE])),
    Role.SKIP: ("skipped test", b""),
    Role.LIBRARY: ("library frame", bytes([Role.CALLER, Role.CARET])),
}


@dataclass(frozen=True)
class Selection:
    """What a view will show of each line of a run, and what it will say of the rest."""

    run: Run
    shown: dict[int, int]  # how many characters each line may take
    verbatim: bool = False  # keep blank lines, timestamps and long lines
    notes: dict[int, list[str]] = field(default_factory=dict)  # after a shown line: where else the same was found
    closing: list[str] = field(default_factory=list)
    quoted: Sequence[int] = ()  # source that a library's frame quotes, which counts with it


def render(selection: Selection) -> Fold:
    body, run = _Body(selection), selection.run
    position, job = 0, ""
    if body.is_unstamped:
        body.add(_STAMPS)
    for at, index in sorted((run.origin[index], index) for index in selection.shown):
        body.skip(range(position, at))
        stamp = run.verbatim[at].removesuffix(body.source[at])
        named, tab, _ = stamp.partition("\t")  # gh names the job before the time
        if tab and named != job:
            body.add(view.gap(f"in the job {(job := named)}"))
        body.show(at, selection.shown[index])
        for note in selection.notes.get(index, ()):
            body.add(view.gap(note))
        position = at + 1
    body.skip(range(position, len(run)))
    for line in selection.closing:
        body.add(view.gap(line))
    if not (selection.verbatim or run.source.exact) and (folder := paths.shared_folder(body.lines)):
        body.state_once(folder)
    return Fold("\n".join(body.lines) + "\n", bool(body.omissions), omissions=body.omissions, places=body.places)


class _Body:
    """The lines of a view so far, with where each came from and what they leave out."""

    def __init__(self, selection: Selection) -> None:
        self.run, self.verbatim = selection.run, selection.verbatim
        self.source = self.run.verbatim if self.verbatim else self.run.printed
        self.is_unstamped = self.run.is_stamped and not self.verbatim
        self.lines, self.places, self.omissions = list[str](), list[int](), list[Omission]()
        self._original = self.run.source.text.split("\n") if self.run.source.exact else []
        self.roles = self.run.recast(selection.quoted, Role.CALLER).roles
        if self.run.lines is not self.run.printed:  # back to the original's order
            self.roles = bytes(role for _, role in sorted(zip(self.run.origin, self.roles, strict=True)))

    def add(self, line: str, place: int = 0) -> None:
        self.lines.append(line)
        self.places.append(place)

    def state_once(self, folder: str) -> None:
        self.lines = [view.folder(folder), *(paths.shortened(line, folder) for line in self.lines)]
        self.places.insert(0, 0)

    def show(self, at: int, width: int) -> None:
        if self._original and any(at in each for each in self.run.source.exact):
            self.add(self._original[at], at + 1)
            return
        line = self.source[at] if self.verbatim else longlines.bound(self.source, at, width, self.omissions).rstrip()
        self.add(line, at + 1)
        self._omit_stamp(at)

    def _omit_stamp(self, at: int) -> None:
        if self.is_unstamped and (length := len(self.run.verbatim[at]) - len(self.source[at])):
            self.omissions.append(Omission(_STAMPS, "characters", [(0, length)], at + 1))

    def skip(self, left: range) -> None:
        played = self.roles[left.start : left.stop]
        filled = played if self.verbatim else played.replace(bytes([Role.BLANK]), b"")
        if len(filled) < _SHORT // 4:
            few = [at for at in left if self.verbatim or self.roles[at] != Role.BLANK]
            if sum(len(self.source[at].strip()) + 4 for at in few) < _SHORT:
                for at in left:
                    if at in few:
                        self.show(at, len(self.source[at]))
                    else:
                        self._omit_stamp(at)
                return
        self.add(view.gap(_count(played), view.line_range(left.start + 1, left.stop)))
        self.omissions.append(Omission.of_lines(self.lines[-1], left.start + 1, left.stop))


def _count(played: bytes) -> str:
    present = set(played) - {Role.BLANK}
    for role, (noun, companions) in _COUNTED.items():
        if role in present and present <= {role, *companions}:
            return view.plural(played.count(role), noun)
    return ""

"""What changed since an earlier run of the same command. The view does not rely on the earlier one."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from textwrap import shorten

from refold.engine import view
from refold.engine.document import Document, Fold
from refold.engine.options import Kind, Level
from . import summaries
from .output import Output, within
from .read import patterns
from .render import Hidden, Selection
from .roles import Role
from .select import Selector
from .units import parts
from .units.findings import Finding

_LEAST_LIKENESS = 0.3
_ROOM, _GIST = 3000, 80  # characters for a list of failures, and for one's message


class Rerun:
    def __init__(self, now: Document, id: str, fetch: Callable[[str], bytes]) -> None:
        self.now, self.id = now, id if re.fullmatch(r"c_[0-9a-z]{1,64}", id) else "that id"
        self.changes: _Changes | None = None
        self.excuse = "only line output can be compared"
        if isinstance(now, Output):
            try:
                before = Output(replace(now.source, text=fetch(id).decode(errors="surrogateescape"), keep=()))
            except LookupError:
                self.excuse = "it is unknown or has expired"
            else:
                self.excuse = "the outputs are too unlike"
                if _likeness(before, now) >= _LEAST_LIKENESS:
                    self.changes = _Changes(before, now, self.id)

    @property
    def kind(self) -> Kind:
        return self.now.kind

    def fold(self, level: Level, budget: int | None) -> Fold:
        if self.changes:
            return replace(within(budget, self.changes.select, len(self.changes.selector)), omitted=True)
        fold = self.now.fold(level, budget)
        return replace(fold, body=f"{view.gap(f'not compared with {self.id}: {self.excuse}')}\n{fold.body}")


class _Changes:
    def __init__(self, before: Output, now: Output, id: str) -> None:
        self.before, self.now, self.id = before, now, id
        known, times = Counter(map(_identity, before.findings)), Counter(map(_identity, now.findings))
        # With one more of a kind, nothing says which is the new one, so all of them are shown.
        self.settled = {each for each in now.findings if times[_identity(each)] <= known[_identity(each)]}

    @cached_property
    def selector(self) -> Selector:
        """Without the findings that have not changed, and the routine lines that the earlier run had too."""
        selector, earlier = self.now.choose(settled=self.settled), self.before.transcript
        seen = {_steady(earlier.lines[unit.lines[0]]) for unit in self.before.selector.units.by_line.values()}
        for line, unit in list(selector.units.by_line.items()):
            is_news = self.now.transcript.roles[line] in (Role.VERDICT, Role.ERROR) or "heads trouble" in unit.features
            if not is_news and unit.parent is None and _steady(self.now.transcript.lines[line]) in seen:
                unit.chance *= unit.features.get("is the last line") is True
        return Selector(self.now.transcript, selector.units, selector.findings, self.now.kept)

    def select(self, count: int | None) -> Selection:
        selection = self.selector.select(count)
        for each in self.settled:
            selection.hide(each.block.start, each.block.end, Hidden.SAME)
        old, new = _named(self.before.findings), _named(self.now.findings)
        same = [name for name in new if new[name] in self.settled]
        states = {
            "new": [name for name in new if name not in old],
            "changed": [name for name in new if name in old and new[name] not in self.settled],
            f"gone since {self.id}": [name for name in old if name not in new],
            f"unchanged since {self.id}": self._gists([new[name] for name in same]),
        }
        room = _ROOM if count is None else min(_GIST * count, _ROOM)
        selection.closing += [
            f"{view.plural(len(names), 'failure')} {state}: {summaries.capped(names, room)}"
            for state, names in states.items()
            if names
        ] or [f"compared with {self.id}: only what changed is shown"]
        return selection

    def _gists(self, found: list[Finding]) -> list[str]:
        """Enough of each failure to act on without its earlier view. A message is given once."""
        gists, said = [], set()
        for each in found:
            lines = [self.now.transcript.body(part.lines[0]) for part in each.parts if part.kind in parts.SAYING]
            lines = [line.removeprefix("E ") for line in lines if not line.startswith(("expect(", "E  +"))]
            message = shorten(" ".join(lines[:2]) if each.name else each.message, _GIST, placeholder=" …")
            key = each.message if each.name else each.family
            told = f"{each.file}:{each.line}" * bool(each.line) + f" {message.lstrip(': ')}" * (key not in said)
            gists.append(f"{each.name} ({told.strip()})".removesuffix(" ()") if each.name else told.strip())
            said.add(key)
        return gists


def _likeness(before: Output, now: Output) -> float:
    """The share of distinct lines in common, taken of the shorter output: a fixed run is much shorter."""
    old, new = (
        {" ".join(re.findall(r"[^\W\d]+", shape)) for shape in shapes[:1500] + shapes[-500:]} - {""}
        for shapes in (before.transcript.shapes, now.transcript.shapes)
    )
    return len(old & new) / max(min(len(old), len(new)), 1)


def _identity(finding: Finding) -> tuple[str, str, str]:
    """Line numbers move with every edit, so they are no part of it."""
    return finding.name, finding.file, finding.message


def _steady(line: str) -> str:
    return " ".join(patterns.VOLATILE.sub("", line).split())


def _named(found: list[Finding]) -> dict[str, Finding]:
    """Each failure once, though a runner may name it as it runs, in its report and in its summary."""
    reports = [each for each in found if each.is_whole] or [each for each in found if each.name]
    errors = [each for each in found if each.block.is_error] or found
    return {each.name or f"{each.file} {each.message[:_GIST].strip(':- ')}".strip(): each for each in reports or errors}

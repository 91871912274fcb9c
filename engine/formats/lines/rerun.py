"""What changed since an earlier run of the same command. The view does not rely on the earlier one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from textwrap import shorten

from refold.engine import view
from refold.engine.document import Document, Fold
from refold.engine.options import Level
from .accounts import capped
from .output import Output, within
from .read import patterns
from .render import Hidden, Selection
from .roles import Role
from .select import Selector
from .units import parts
from .units.findings import Finding

_Named = dict[Finding, str]
_identity = attrgetter("name", "file", "message")  # of a finding; line numbers move with every edit
_LEAST_LIKENESS = 0.3
_NEEDED = frozenset(["heads trouble", "is the last line", "frames a failing step"])
_ROOM, _GIST = 3000, 80  # characters for a list of failures, and for one's message


class Rerun:
    def __init__(self, now: Document, id: str, fetch: Callable[[str], bytes]) -> None:
        self.now, self.kind, self.id = now, now.kind, id if re.fullmatch(r"c_[0-9a-z]{1,64}", id) else "that id"
        self.excuse = "" if isinstance(now, Output) else "only line output can be compared"
        if isinstance(now, Output):
            try:
                self.before = Output(replace(now.source, text=fetch(id).decode(errors="surrogateescape")))
                self.excuse = "the outputs are too unlike" * (_likeness(self.before, now) < _LEAST_LIKENESS)
            except LookupError:
                self.excuse = "it is unknown or has expired"

    def fold(self, level: Level, budget: int | None) -> Fold:
        if isinstance(self.now, Output) and not self.excuse:
            return replace(within(budget, _changes(self.before, self.now, self.id)), omitted=True)
        fold = self.now.fold(level, budget)
        return replace(fold, body=f"{view.gap(f'not compared with {self.id}: {self.excuse}')}\n{fold.body}")


def _changes(before: Output, now: Output, id: str) -> Callable[[int | None], Selection]:
    """Selects without the findings that have not changed, and the routine lines that the earlier run had too."""
    known, times = Counter(map(_identity, before.findings)), Counter(map(_identity, now.findings))
    # With one more of a kind, nothing says which is the new one, so all of them are shown.
    settled = {each for each in now.findings if times[_identity(each)] <= known[_identity(each)]}
    units, seen = now.scored(settled), {_steady(before.run.lines[line]) for line in before.scored().by_line}
    for line, unit in units.by_line.items():
        is_needed = now.run.roles[line] in (Role.VERDICT, Role.ERROR) or not _NEEDED.isdisjoint(unit.features)
        unit.chance *= bool(is_needed or unit.parent or _steady(now.run.lines[line]) not in seen)
    selector = Selector(now.run, units, [each for each in now.findings if each not in settled], now.kept)
    errors = [[each for each in output.findings if each.block.is_error] for output in (before, now)]
    noun, (old, new) = ("failure", errors) if any(errors) else ("diagnostic", [before.findings, now.findings])
    states = _states(now, _named(old), _named(new), id)

    def select(count: int | None) -> Selection:
        selection, room = selector.select(count), _ROOM if count is None else min(_GIST * count, _ROOM)
        for each in settled:
            selection.hide(each.block.start, each.block.end, Hidden.SAME)
        for state, names in states.items():
            listed = capped(names, room // 6 if state.startswith("gone") else room)
            selection.closing.append(f"{view.plural(len(names), noun)} {state}: {listed}")
        if not states:
            selection.closing.append(f"compared with {id}: only what changed is shown")
        return selection

    return select


def _states(now: Output, old: _Named, new: _Named, id: str) -> dict[str, list[str]]:
    """An unchanged failure comes with enough to act on: its place, and its message unless another had the same."""
    unchanged, said, times = [], set(), Counter(old.values()) | Counter(new.values())  # tests may share a name
    same = _take_pairs(old, new, lambda each, _: (_identity(each), each.line), lambda each, _: _identity(each))
    changed = _take_pairs(old, new, lambda each, name: (name, each.where * (times[name] > 1)))
    for each in same:
        saying = (line for part in each.parts if part.kind in parts.SAYING for line in part.lines)
        lines = [now.run.body(line).removeprefix("E ") for line in saying if now.run.roles[line] != Role.CARET]
        message = " ".join([line for line in lines if not line.startswith(("expect(", " +"))][:4]) or each.message
        key = each.message if each.name else each.family
        told = f"{each.where} {shorten(message, _GIST, placeholder=' …').lstrip(': ') * (key not in said)}".strip()
        unchanged.append(f"{each.name} ({told})".removesuffix(" ()") if each.name else told)
        said.add(key)
    states = {
        state: [name + f" ({each.where})" * bool(times[name] > 1 and each.where) for each, name in named.items()]
        for state, named in {"new": new, "changed": changed, f"gone since {id}": old}.items()
    }
    states[f"unchanged since {id}"] = unchanged
    return {state: names for state, names in states.items() if names}


def _take_pairs(old: _Named, new: _Named, *keys: Callable[[Finding, str], object]) -> _Named:
    """Takes out of both the findings that have a like in the other, by each key in turn. Returns the new ones."""
    taken = {}
    for key in keys:
        waiting = defaultdict(list)
        for each, name in reversed(old.items()):
            waiting[key(each, name)].append(each)
        for each, name in list(new.items()):
            if likes := waiting[key(each, name)]:
                del old[likes.pop()]
                taken[each] = new.pop(each)
    return taken


def _likeness(before: Output, now: Output) -> float:
    """The share of distinct lines in common, taken of the shorter output: a fixed run is much shorter."""
    ends = (each.run.shapes[:1500] + each.run.shapes[-500:] for each in (before, now))
    old, new = ({" ".join(re.findall(r"[^\W\d]+", shape)) for shape in shapes} - {""} for shapes in ends)
    return len(old & new) / max(min(len(old), len(new)), 1)


def _steady(line: str) -> str:
    return " ".join(patterns.VOLATILE.sub("", line).split())


def _named(found: list[Finding]) -> _Named:
    """Each failure once, though a runner may name it as it runs, in its report and in its summary."""
    reports = [each for each in found if each.is_whole] or [each for each in found if each.name]
    distinct = {each.key if each.is_whole or not each.name else each.name: each for each in reports or found}
    return {each: each.name or f"{each.file} {each.message[:_GIST].strip(':- ')}".strip() for each in distinct.values()}

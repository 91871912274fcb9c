"""What changed since an earlier run of the same command."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from refold.engine import view
from refold.engine.document import Document, Fold, Source
from refold.engine.options import Kind, Level
from . import aggressive, places, rules
from .findings import Finding
from .output import Output
from .plan import Folded, Plan, Rank
from .render import render

_LEAST_LIKENESS = 0.3
_MOST_NAMES = 100


class Rerun:
    def __init__(self, now: Document, id: str, fetch: Callable[[str], bytes]) -> None:
        self.now, self.id = now, id if re.fullmatch(r"c_[0-9a-z]{1,64}", id) else "that id"
        self.plan: Plan | None = None
        self.excuse = "only line output can be compared"
        if isinstance(now, Output):
            try:
                before = Output(Source(fetch(id).decode(errors="surrogateescape"), kind=now.hint))
            except LookupError:
                self.excuse = "it is unknown or has expired"
            else:
                self.excuse = "the outputs are too unlike"
                if _likeness(before, now) >= _LEAST_LIKENESS:
                    self.plan = _changes(before, now, self.id)

    @property
    def kind(self) -> Kind:
        return self.now.kind

    def fold(self, level: Level, budget: int | None) -> Fold:
        if self.plan:
            return replace(render(self.plan, budget), omitted=True)
        fold = self.now.fold(level, budget)
        return replace(fold, body=f"{view.gap(f'not compared with {self.id}: {self.excuse}')}\n{fold.body}")


def _likeness(before: Output, now: Output) -> float:
    """The share of distinct lines in common, taken of the shorter output: a fixed run is much shorter."""
    old, new = (
        {" ".join(re.findall(r"[^\W\d]+", shape)) for shape in each.sheet.shapes[:1500] + each.sheet.shapes[-500:]}
        - {""}
        for each in (before, now)
    )
    return len(old & new) / max(min(len(old), len(new)), 1)


def _identity(finding: Finding) -> tuple[str, str, str]:
    """Line numbers move with every edit, so they are no part of it."""
    return finding.name, finding.file, finding.message


def _changes(before: Output, now: Output, id: str) -> Plan:
    known, times = Counter(map(_identity, before.findings)), Counter(map(_identity, now.findings))
    # With one more of a kind, nothing says which is the new one, so all of them are shown.
    unchanged = {identity for identity in times if times[identity] <= known[identity]}
    settled = [each for each in now.findings if _identity(each) in unchanged]
    news = [each for each in now.findings if _identity(each) not in unchanged]
    plan = aggressive.plan(now.sheet, now.kind, news, settled=settled)

    seen = {_steady(before.sheet.body(index)) for index in before.evidence.shown}
    needed = {index for each in news for index in (*each.reading.shown, each.heading)}
    needed.add(max(plan.shown, default=None))
    for index, rank in list(plan.shown.items()):
        is_old = rank is Rank.CONTEXT or _steady(now.sheet.body(index)) in seen
        if is_old and index not in needed and rank is not Rank.VERDICT:
            del plan.shown[index]
            plan.folded[index] = Folded.SAME

    old, new = _names(before.findings), _names(now.findings)
    kept = [name for name in new if name in old]
    states = {
        "new": [name for name in new if name not in old],
        "changed": [name for name in kept if _identity(new[name]) not in unchanged],
        f"gone since {id}": [name for name in old if name not in new],
        f"unchanged since {id}": [name for name in kept if _identity(new[name]) in unchanged],
    }
    plan.closing = [
        f"{view.plural(len(names), 'failure')} {state}: {places.capped(names, _MOST_NAMES)}"
        for state, names in states.items()
        if names
    ] or [f"compared with {id}: only what changed is shown"]
    return plan


def _steady(line: str) -> str:
    return " ".join(rules.VOLATILE.sub("", line).split())


def _names(found: list[Finding]) -> dict[str, Finding]:
    """Each failure once, though a runner may name it as it runs, in its report and in its summary."""
    reports = [each for each in found if each.block.is_report]
    named = {each.name: each for each in reports if each.reading.message}
    if named:
        return named
    if reports:
        return {each.name: each for each in reports}
    errors = [each for each in found if each.block.is_error] or found
    return {f"{each.file} {each.message[:80].strip(':- ')}".strip(): each for each in errors}

"""What changed since an earlier run of the same command. The view does not rely on the earlier one."""

import re
from collections.abc import Callable
from dataclasses import replace
from textwrap import shorten

from refold.engine import view
from refold.engine.document import Document, Fold
from refold.engine.options import Level
from ..choose.select import Selector
from ..dialects import reports
from ..failures.findings import Finding
from ..output import Output
from ..write.lists import capped
from ..write.render import Selection
from . import changes

_LEAST_LIKENESS = 0.3
_ROOM, _GIST = 3000, 80  # characters for a list of failures, and for one's message


class Rerun:
    def __init__(self, now: Document, id: str, fetch: Callable[[str], bytes]) -> None:
        self.now, self.kind, self.id = now, now.kind, id if re.fullmatch(r"c_[0-9a-z]{1,64}", id) else "that id"
        self.excuse = "" if isinstance(now, Output) else "only line output can be compared"
        if isinstance(now, Output):
            try:
                self.before = Output(replace(now.source, text=fetch(id).decode(errors="surrogateescape"), exact=()))
            except LookupError:
                self.excuse = "it is unknown or has expired"
            else:
                self.excuse = _excuse(self.before, now)

    def fold(self, level: Level, budget: int | None) -> Fold:
        if isinstance(self.now, Output) and not self.excuse:
            return replace(self.now.within(budget, _selecting(self.before, self.now, self.id)), omitted=True)
        fold = self.now.fold(level, budget)
        body = f"{view.gap(f'not compared with {self.id}: {self.excuse}')}\n{fold.body}"
        return replace(fold, body=body, places=[0, *fold.places] if fold.places else ())


def _excuse(before: Output, now: Output) -> str:
    """Likeness is the share of distinct lines in common, taken of the shorter output: a fixed run is much shorter."""
    ends = (each.run.shapes[:1500] + each.run.shapes[-500:] for each in (before, now))
    old, new = ({" ".join(re.findall(r"[^\W\d]+", shape)) for shape in shapes} - {""} for shapes in ends)
    return "the outputs are too unlike" if len(old & new) < _LEAST_LIKENESS * min(len(old), len(new)) else ""


def _selecting(before: Output, now: Output, id: str) -> Callable[[int | None], Selection]:
    """Selects as ever, but without the findings that have not changed, and with every line that has."""
    found = changes.between(before, now)
    hidden = {line for each in found.unchanged for line in range(each.block.start, each.block.end)}
    selector = Selector(now.run, now.findings, now.candidates, now.chances, changed=found.lines, unchanged=hidden)
    noun, counts = _counted([*before.findings, *now.findings])
    own = {"new": found.new, "changed": found.changed, f"gone since {id}": found.gone}
    states = {state: [_name(each) for each in findings if counts(each)] for state, findings in own.items()}
    states[f"unchanged since {id}"] = _gists([each for each in found.unchanged if counts(each)])

    def select(count: int | None) -> Selection:
        selection, room = selector.select(count), _ROOM if count is None else min(_GIST * count, _ROOM)
        closing = [
            f"{view.plural(len(names), noun)} {state}: {capped(names, room // 6 if state.startswith('gone') else room)}"
            for state, names in states.items()
            if names
        ]
        return replace(selection, closing=closing or selection.closing)

    return select


def _counted(findings: list[Finding]) -> tuple[str, Callable[[Finding], bool]]:
    """What the closing lines count. A runner may also name a test's file, and the test again in its summary."""
    if any(each.is_whole for each in findings):
        return "failure", lambda each: each.is_whole and not each.is_echo
    if any(each.block.is_error for each in findings):
        return "failure", lambda each: each.block.is_error and not each.is_echo
    return "diagnostic", lambda _: True


def _name(finding: Finding) -> str:
    if finding.name:
        return f"{finding.name} ({finding.where})".removesuffix(" ()")
    return f"{finding.where} {_gist(finding)}".strip()


def _gists(unchanged: list[Finding]) -> list[str]:
    """Enough to act on: each one's place, and its message unless another had the same cause."""
    told, said = [], set[str]()
    for each in unchanged:
        key = each.message if each.name else each.cause
        about = each.where if key in said else f"{each.where} {_gist(each)}".strip()
        told.append(f"{each.name} ({about})".removesuffix(" ()") if each.name else about)
        said.add(key)
    return list(filter(None, told))


def _gist(finding: Finding) -> str:
    lines = (line.removeprefix(reports.MESSAGE_MARK) for line in finding.message.split("\n", 8))
    telling = [line for line in lines if not reports.SAYS_NO_VALUE.match(line)]
    return shorten(" ".join(telling[:4])[:2000], _GIST, placeholder=" …").lstrip(":- ")

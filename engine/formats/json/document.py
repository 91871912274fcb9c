"""A JSON document's view, at a level and within a budget."""

from dataclasses import dataclass
from functools import cache, cached_property

from refold.engine import view
from refold.engine.budget import most_that_fit
from refold.engine.document import Fold, Omission, Source
from refold.engine.options import Kind, Level
from ..unparsed import Unparsed
from . import dense, literals, surroundings
from .parse import Parsed
from .prune import LOG_LINES, Limits, Pruner
from .sample import Samples

_STEP = 0.85  # each try at a budget keeps this share of the records of the one before


@dataclass
class Json:
    source: Source
    parsed: Parsed
    is_whole: bool  # if not, it is too large to hold, and can only be sampled
    kind: Kind = "json"

    @cached_property
    def _samples(self) -> Samples:
        root, texts = self.parsed.root, self.parsed.texts
        beside = [row for run in texts for row in (run.after - 1, run.after) if 0 <= row < self.parsed.documents]
        return Samples(root if self.parsed.stream else None, beside)

    def fold(self, level: Level, budget: int | None) -> Fold:
        try:
            return self._fold(level, budget)
        except RecursionError:  # newer Pythons parse deeper than they can write
            return Unparsed(self.source, "json").fold(level, budget)

    def _fold(self, level: Level, budget: int | None) -> Fold:
        if budget is None and not self.is_whole and level != "aggressive":
            return Unparsed(self.source, "json").fold(level, None)
        if budget is None:
            return self._within(level, Limits())
        ladder = _ladder(budget)[::-1]
        write = cache(lambda rung: self._within(level, ladder[rung]))
        loosest = most_that_fit(len(ladder) - 1, lambda rung: write(rung).body, budget)
        if loosest >= 0:
            return write(loosest)
        gap = view.gap("a JSON document", "pointer /")
        return Fold(f"{gap}\n", True, omissions=[Omission.of_lines(gap, 1, self.source.text.count("\n") + 1)])

    def _within(self, level: Level, limits: Limits) -> Fold:
        pruner, root = Pruner(level, limits, self._samples), self.parsed.root
        if level == "aggressive" or limits != Limits() or self.source.text.count("\\n") >= LOG_LINES - 1:
            root = pruner.prune(root)
        before, after, around = surroundings.write(self.parsed, level, 4 * limits.characters)
        is_python, omissions = self.parsed.is_python, pruner.omissions + around
        written = dense.write(literals.marked(root) if is_python else root)
        body = "\n".join([*pruner.above, *before, *written, *pruner.below, *after]) + "\n"
        omitted = bool(omissions) or not self.is_whole
        return Fold(literals.spelled(body) if is_python else body, omitted, lossless=1, omissions=omissions)


def _ladder(budget: int) -> list[Limits]:
    """From limits that a view within the budget would not reach, to those that leave one gap."""
    ladder, records = [], max(budget // 2, 4)
    while records >= 4:
        ladder.append(Limits(records, 24 + 4 * records, 200 + 60 * records, values=min(records // 2, 40)))
        records = int(records * _STEP)
    ladder += [Limits(records, 32, 300, values=0) for records in (4, 3, 2, 1)]
    ladder += [Limits(1, 24, 120, depth, 0) for depth in (8, 6, 5, 4, 3, 2)]
    return ladder + [Limits(1, members, 60, 1, 0) for members in (24, 12, 6, 3, 1)]

"""One piece of line output, analysed no further than its level needs."""

from collections.abc import Callable
from functools import cached_property

from refold.engine import terminal, view
from refold.engine.budget import cost, most_that_fit
from refold.engine.document import Fold, Omission, Source
from refold.engine.options import Level
from . import lossless
from .choose import safe, score
from .choose.select import Selector
from .failures import findings
from .failures.findings import Finding
from .features import candidates
from .features.candidates import Candidates
from .features.described import describe
from .read import run
from .write.render import Selection, render


class Output:
    def __init__(self, source: Source) -> None:
        self.source, self.run = source, run.read(source)
        self.kind = self.run.kind

    @cached_property
    def findings(self) -> list[Finding]:
        return findings.find(self.run)

    @cached_property
    def candidates(self) -> Candidates:
        return candidates.find(self.run, self.findings)

    @cached_property
    def chances(self) -> dict[int, float]:
        """For each candidate line, the chance that a reader needs it."""
        return score.fitted().chances(describe(self.run, self.findings, self.candidates))

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.run, self.findings, self.candidates, self.chances)

    def fold(self, level: Level, budget: int | None) -> Fold:
        if self.source.is_small and budget is None and level != "lossless":
            fold = render(safe.all_but_routine(self.run))
            return fold if fold.omitted or level == "safe" else self.fold("lossless", None)
        # A budget comes only when the level's own view is too large, and only the scores say what to cut.
        if level == "aggressive" or budget is not None:
            return self.within(budget, self.selector.select)
        if level == "safe":
            return render(safe.select(self.run))
        return lossless.fold(terminal.resolve(self.source.text))

    def within(self, budget: int | None, select: Callable[[int | None], Selection]) -> Fold:
        """The view of all that `select` admits, or else of as many of its best lines as fit the budget."""
        fold = render(select(None))
        if budget is None or cost(fold.body, budget) <= budget:
            return fold
        if (count := most_that_fit(len(fold.places), lambda n: render(select(n)).body, budget)) >= 0:
            return render(select(count))
        gap = view.gap("cut for the budget", view.line_range(1, len(self.run)))
        return Fold(gap + "\n", True, omissions=[Omission.of_lines(gap, 1, len(self.run))], places=[0])

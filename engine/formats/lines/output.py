"""One piece of line output, analysed no further than its level needs."""

from collections.abc import Callable, Collection
from functools import cached_property

from refold.engine import terminal, view
from refold.engine.budget import cost, most_that_fit
from refold.engine.document import Fold, Omission, Source
from refold.engine.hints import keep
from refold.engine.options import Level
from . import lossless, safe, score, units
from .read import patterns
from .read.run import Run
from .render import Layout, Selection, Span, render
from .select import Selector
from .units import findings
from .units.findings import Finding


class Output:
    def __init__(self, source: Source) -> None:
        self.source, self.run = source, Run(source)
        self.kind = self.run.kind

    @cached_property
    def findings(self) -> list[Finding]:
        return findings.find(self.run)

    @cached_property
    def setting(self) -> tuple[str, str]:
        """The columns of weights that apply. A pipe or a viewer of logs hides the exit code, so the text has a say."""
        run, code = self.run, self.source.exit_code
        verdicts = map(patterns.BAD_VERDICT.search, run.verdicts())
        failed = code or run.steps.failing or any(each.block.is_error for each in self.findings) or any(verdicts)
        is_a_program = self.kind == "log" and code and not run.is_logged(len(run) // 2)  # rather than a service
        return "build" if is_a_program else self.kind, "failed" if failed else "passed"

    @cached_property
    def kept(self) -> list[int]:
        wanted = self.source.keep
        found = keep.found(wanted, [self.run.printed[at] for at in self.run.origin]) if wanted else []
        exact = set().union(*self.source.exact)
        return found + [index for index, at in enumerate(self.run.origin) if at in exact] if exact else found

    def scored(self, settled: Collection[Finding] = ()) -> units.Units:
        """The units, each with its chance. `settled` findings give none."""
        offered = units.find(self.run, self.findings, settled)
        score.FITTED.score(offered.all, self.setting)
        return offered

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.run, self.scored(), self.findings, self.kept)

    def fold(self, level: Level, budget: int | None) -> Fold:
        if self.source.is_small and budget is None and level != "lossless":
            layout = render(safe.only_routine(self.run, self.kept))
            return layout if layout.omitted or level == "safe" else self.fold("lossless", None)
        # A budget comes only when the level's own view is too large, and only the scores say what to cut.
        if level == "aggressive" or budget is not None:
            return within(budget, self.selector.select)
        if level == "safe":
            return render(safe.select(self.run, self.kept))
        return lossless.fold(terminal.resolve(self.source.text))


def within(budget: int | None, select: Callable[[int | None], Selection]) -> Layout:
    """The view of all that `select` admits, or else of as many of its best units as fit the budget."""
    layout = render(select(None))
    if budget is None or cost(layout.body, budget) <= budget:
        return layout
    if (count := most_that_fit(len(layout.spans), lambda n: render(select(n)).body, budget)) >= 0:
        return render(select(count))
    gap = view.gap("cut for the budget", view.line_range(1, last := layout.spans[-1].last))
    span = Span(1, last, "omitted", (gap,))
    return Layout(gap + "\n", True, omissions=[Omission.of_lines(gap, 1, last)], spans=(span,))

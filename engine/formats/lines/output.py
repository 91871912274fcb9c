"""One piece of line output, analysed no further than its level needs."""

import time
from collections.abc import Callable, Collection
from functools import cached_property

from refold.engine import terminal, view
from refold.engine.budget import cost, most_that_fit
from refold.engine.document import Fold, Source
from refold.engine.options import Kind, Level
from . import lossless, safe, score, units
from .read import kinds, passing, patterns
from .read.steps import Steps
from .read.transcript import Transcript
from .render import Layout, Selection, Span, render
from .roles import Role
from .select import Selector
from .units import findings
from .units.findings import Finding

_SECONDS, _SECONDS_PER_LINE = 0.5, 2e-5  # for all of a user's patterns


class Output:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def transcript(self) -> Transcript:
        transcript = Transcript(self.source.text, self.source.kind)
        passing.absorb(transcript)
        return transcript

    @cached_property
    def kind(self) -> Kind:
        return kinds.detect(self.transcript, self.source.kind)

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.transcript)

    @cached_property
    def findings(self) -> list[Finding]:
        if self.kind == "test":
            passing.absorb_unmarked(self.transcript)
        return findings.find(self.steps.transcript, self.kind)

    @cached_property
    def failed(self) -> bool:
        """A pipe or a viewer of logs hides the exit code, so the text has a say too."""
        if self.source.exit_code or self.steps.failing or any(each.block.is_error for each in self.findings):
            return True
        verdicts = self.transcript.having(Role.VERDICT)[-5:]
        return any(patterns.BAD_VERDICT.search(self.transcript.lines[index]) for index in verdicts)

    @property
    def setting(self) -> tuple[str, ...]:
        """The columns of weights that apply. An unknown program that failed is judged as a run, not as a service."""
        is_run = (
            self.kind == "log" and self.source.exit_code and not self.transcript.is_logged(len(self.transcript) // 2)
        )
        return "build" if is_run else self.kind, "failed" if self.failed else "passed"

    @cached_property
    def kept(self) -> list[int]:
        """The lines that a `keep` pattern finds. Raises TimeoutError, which lets the whole text through."""
        if not self.source.keep:
            return []
        import regex

        printed, wanted = self.transcript.printed, [regex.compile(pattern) for pattern in self.source.keep]
        deadline = time.thread_time() + _SECONDS + _SECONDS_PER_LINE * len(printed) * len(wanted)
        return [
            index
            for index, at in enumerate(self.transcript.origin)
            if any(each.search(printed[at], timeout=max(deadline - time.thread_time(), 0)) for each in wanted)
        ]

    def choose(self, settled: Collection[Finding] = ()) -> Selector:
        """`settled` are findings to leave out."""
        found, command = self.findings, self.source.command or ""
        offered = units.find(
            self.transcript, self.steps, self.kind, found, settled, command=command, failed=self.failed
        )
        score.table().score(offered.all(), self.setting)
        return Selector(self.transcript, offered, [each for each in found if each not in settled], self.kept)

    @cached_property
    def selector(self) -> Selector:
        return self.choose()

    def fold(self, level: Level, budget: int | None) -> Fold:
        # A budget comes only when the level's own view is too large, and only the scores say what to cut.
        if level == "aggressive" or budget is not None:
            return within(budget, self.selector.select, len(self.selector))
        if level == "safe":
            return render(safe.select(self.transcript, self.kept))
        return lossless.fold(terminal.resolve(self.source.text))


def within(budget: int | None, select: Callable[[int | None], Selection], most: int) -> Layout:
    """The view of all that `select` admits, or else of as many of its best units as fit the budget."""
    layout = render(select(None))
    if budget is None or cost(layout.body, budget) <= budget:
        return layout
    if (count := most_that_fit(min(most, budget), lambda n: render(select(n)).body, budget)) >= 0:
        return render(select(count))
    last = layout.spans[-1].last
    gap = view.gap("cut for the budget", view.line_range(1, last))
    return Layout(gap + "\n", True, spans=(Span(1, last, "omitted", (gap,)),))

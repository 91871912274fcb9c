"""One piece of line output, analysed no further than its level needs."""

from functools import cached_property

from refold.engine import terminal
from refold.engine.document import Fold, Source
from refold.engine.options import Kind, Level
from . import aggressive, kinds, lossless, safe
from .findings import Finding
from .plan import Plan
from .render import render
from .sheet import Sheet


class Output:
    def __init__(self, source: Source) -> None:
        self.text, self.hint = terminal.resolve(source.text), source.kind

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.text, self.hint)

    @cached_property
    def kind(self) -> Kind:
        return kinds.detect(self.sheet, self.hint)

    @cached_property
    def findings(self) -> list[Finding]:
        return aggressive.read(self.sheet, self.kind)

    @cached_property
    def evidence(self) -> Plan:
        return aggressive.plan(self.sheet, self.kind, self.findings)

    def fold(self, level: Level, budget: int | None) -> Fold:
        # A budget comes only when the level's own view is too large, and only evidence says what to cut.
        if level == "aggressive" or budget is not None:
            return render(self.evidence, budget)
        return render(safe.plan(self.sheet), None) if level == "safe" else lossless.fold(self.text)

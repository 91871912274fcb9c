from collections.abc import Callable
from dataclasses import dataclass

from .. import terminal, view
from ..format import Document, Fold, Source
from ..options import Kind, Level


@dataclass
class Output:
    text: str
    kind: Kind

    def fold(self, level: Level, budget: int | None) -> Fold:
        lines = self.text.removesuffix("\n").split("\n")
        omitted = level != "lossless" and len(lines) > 60
        if omitted:
            lines[5:-40] = [view.gap(view.line_range(6, len(lines) - 40))]
        return Fold("\n".join(lines) + "\n", omitted)


def read(source: Source) -> Document:
    return Output(terminal.resolve(source.text), source.kind or "log")


def against(document: Document, id: str, fetch: Callable[[str], bytes]) -> Document:
    return document

"""A document that its format cannot take apart. Only a budget cuts it, as lines."""

from dataclasses import dataclass

from ..budget import cost
from ..document import Fold, Source
from ..options import Kind, Level
from . import lines


@dataclass
class Unparsed:
    source: Source
    kind: Kind
    dense: str = ""  # a shorter form that omits nothing

    def fold(self, level: Level, budget: int | None) -> Fold:
        body = self.dense or self.source.text.removesuffix("\n") + "\n"
        if budget is None or cost(body, budget) <= budget:
            return Fold(body, omitted=False) if self.dense else Fold.whole(body)
        return lines.of(self.source).fold(level, budget)

"""The chance that a reader needs a unit: the logistic function of a sum of weights, one for each feature."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from math import exp

from .units.unit import Unit


class Weights:
    def __init__(self, table: str) -> None:
        header, *rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
        self._names, self._rows, self.of = header[2:], dict[tuple[str, int | str], list[float]](), cache(self._of)
        for name, value, *cells in rows:  # a count has the rows of all the counts that it reaches
            values: list[int | str] = [*range(int(value[2:]).bit_length(), 28)] if value.startswith(">=") else [value]
            lower = self._rows.get((name, values[0]), [0.0] * len(cells))
            row = [weight + float(cell or 0) for weight, cell in zip(lower, cells, strict=True)]
            self._rows.update(((name, each), row) for each in values)

    def _of(self, *columns: str) -> Callable[[tuple[str, int | str]], float]:
        """Gives the weight of a feature and its value: the sum of these columns and `all`."""
        wanted = [self._names.index(column) for column in ("all", *columns)]
        return cache(lambda item: sum(map(self._rows[item].__getitem__, wanted)) if item in self._rows else 0.0)

    def score(self, units: list[Unit], setting: tuple[str, str]) -> None:
        """Fills in each unit's chance. A child's weights give its chance once its parent is needed."""
        for unit in units:
            total = sum(map(self.of(*setting, unit.sort), unit.features.items()))
            unit.chance = (unit.parent.chance if unit.parent else 1) / (1 + exp(-total))


FITTED = Weights((files("refold.engine") / "data" / "line-weights.tsv").read_text("utf-8"))

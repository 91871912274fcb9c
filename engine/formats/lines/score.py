"""The chance that a reader needs a unit: the logistic function of a sum of weights, one for each feature."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import repeat
from math import exp

from .units.unit import Unit

Weights = dict[tuple[str, int | str], float]
_GRADES = 32


class Table:
    """A row for each value of a feature. A unit's weight is the sum of the columns that apply to it."""

    def __init__(self, text: str) -> None:
        header, *self._rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
        self._columns = header[2:]
        self.weights = cache(self._weights)

    def _weights(self, *columns: str) -> Weights:
        wanted = [n for n, column in enumerate(self._columns) if column == "all" or column in columns]
        weights: Weights = defaultdict(float)
        for feature, value, *cells in self._rows:
            weight = sum(float(cells[n] or 0) for n in wanted)
            if value.startswith(">="):  # such rows add up
                for grade in range(int(value[2:]).bit_length(), _GRADES):
                    weights[feature, grade] += weight
            else:
                weights[feature, value] = weight
        return dict(weights)

    def score(self, units: Iterable[Unit], setting: tuple[str, ...]) -> None:
        """Fills in each unit's chance. A child's weights give its chance once its parent is needed."""
        by_sort = {sort: self.weights(*setting, sort).get for sort in ("failure", "part", "line")}
        for unit in units:
            total = sum(map(by_sort[unit.sort], unit.features.items(), repeat(0.0)))
            unit.chance = (unit.parent.chance if unit.parent else 1) / (1 + exp(-total))


@cache
def table() -> Table:
    return Table((files("refold.engine") / "data" / "line-weights.tsv").read_text("utf-8"))

"""The chance that a reader needs a unit: the logistic function of a sum of weights, one for each feature."""

from collections import defaultdict
from importlib.resources import files
from math import exp

from .units.unit import Unit

_Feature = tuple[str, int | str]  # with its value


class _Sums(dict[_Feature, float]):
    """Each feature's weight in some columns, added up on first use."""

    def __init__(self, rows: dict[_Feature, list[float]], columns: list[int]) -> None:
        self._rows, self._columns = rows, columns

    def __missing__(self, feature: _Feature) -> float:
        return self.setdefault(feature, sum(map(self._rows[feature].__getitem__, self._columns)))


class Weights:
    def __init__(self, table: str) -> None:
        (_, _, *self._columns), *lines = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
        self._rows = defaultdict[_Feature, list[float]](lambda: [0.0] * len(self._columns))
        self._sums: dict[tuple[str, ...], _Sums] = {}
        for name, value, *cells in lines:  # a count has the rows of all the counts that it reaches
            values: list[int | str] = [*range(int(value[2:]).bit_length(), 28)] if value.startswith(">=") else [value]
            row = [weight + float(cell or 0) for weight, cell in zip(self._rows[name, values[0]], cells, strict=True)]
            self._rows.update(((name, each), row) for each in values)

    def of(self, *columns: str) -> _Sums:
        """The weights in these columns and in `all`."""
        if columns not in self._sums:
            self._sums[columns] = _Sums(self._rows, [self._columns.index(column) for column in ("all", *columns)])
        return self._sums[columns]

    def score(self, units: list[Unit], setting: tuple[str, str]) -> None:
        """Fills in each unit's chance. A child's weights give its chance once its parent is needed."""
        by_sort = {sort: self.of(*setting, sort).__getitem__ for sort in {unit.sort for unit in units}}
        for unit in units:
            total = sum(map(by_sort[unit.sort], unit.features.items()))
            unit.chance = (unit.parent.chance if unit.parent else 1) / (1 + exp(-total))


FITTED = Weights((files("refold.engine") / "data" / "line-weights.tsv").read_text("utf-8"))

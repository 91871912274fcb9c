"""The chance that a reader needs a unit: the logistic function of a sum of weights, one for each feature."""

from functools import cache
from importlib.resources import files
from itertools import repeat
from math import exp

from .units.unit import Unit

FITTED = (files("refold.engine") / "data" / "line-weights.tsv").read_text("utf-8")


@cache
def weights(table: str, *columns: str) -> dict[tuple[str, int | str], float]:
    """The sum of the columns that apply, for each value of a feature. A count has the rows of all that it reaches."""
    header, *rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    wanted = [header.index(column) for column in ("all", *columns)]
    summed: dict[tuple[str, int | str], float] = {}
    for row in rows:
        weight, is_count = sum(float(row[n] or 0) for n in wanted), row[1].startswith(">=")
        values: list[int | str] = [*range(int(row[1][2:]).bit_length(), 28)] if is_count else [row[1]]
        summed.update(zip(zip(repeat(row[0]), values), repeat(summed.get((row[0], values[0]), 0) + weight)))
    return summed


def score(units: list[Unit], setting: tuple[str, str], table: str) -> None:
    """Fills in each unit's chance. A child's weights give its chance once its parent is needed."""
    by_sort = {sort: weights(table, *setting, sort).get for sort in {unit.sort for unit in units}}
    for unit in units:
        total = sum(map(by_sort[unit.sort], unit.features.items(), repeat(0.0)))
        unit.chance = (unit.parent.chance if unit.parent else 1) / (1 + exp(-total))

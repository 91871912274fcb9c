"""The one rule of admission: a unit is shown when its chance, times the price of going back, exceeds its tokens."""

from bisect import bisect_left
from itertools import accumulate
from math import sqrt

from . import accounts
from .read.run import Run
from .render import Selection
from .units import parts
from .units.findings import Finding
from .units.unit import Unit, Units

_TURN, _SEARCH = 2100, 1.6  # tokens: going back takes a turn, and a search that grows with the original
_CI_JOB = 7.5  # times the price: nothing says where in a whole job to look
_GAP, _MOST_TOKENS = 16, 9000  # a view any longer is read no better than the original
_NARROW, _WIDEST, _LONGEST_LIST = 400, 7000, 2400  # characters of one line, and of a list of look-alikes


class Selector:
    def __init__(self, run: Run, units: Units, findings: list[Finding], kept: list[int]) -> None:
        """`kept` are lines that must show."""
        self.run, self.units, self.findings, self.kept = run, units, findings, kept
        self.price = (_TURN + _SEARCH * sqrt(run.size)) * (_CI_JOB if run.kind == "ci" else 1)
        for unit in units.all:
            unit.tokens = sum([_tokens(run.shapes[run.shape_of[line]][:_NARROW]) for line in unit.lines])
        likely = {line for unit in units.all if unit.chance * self.price > unit.tokens for line in unit.lines}
        self.value: dict[Unit, float] = {}  # its worth for each of its tokens; over 1, it is shown
        for unit in units.all:
            if unit.sort == "line" and unit.lines[0] - 1 not in likely and unit.lines[0] + 1 not in likely:
                unit.tokens += _GAP  # alone, it splits a gap in two
            value = unit.chance * self.price / unit.tokens
            self.value[unit] = min(value, self.value[unit.parent]) if unit.parent else value
        admitted = sorted((unit for unit in units.all if self.value[unit] > 1), key=lambda unit: -self.value[unit])
        ranked = list(dict.fromkeys([*_essentials(admitted), *admitted]))
        self.ranked = ranked[: bisect_left(list(accumulate(unit.tokens for unit in ranked)), _MOST_TOKENS) + 1]

    def select(self, count: int | None = None) -> Selection:
        """All that is worth its tokens. A budget raises the bar until only `count` lines and units pass it."""
        kept = self.kept[:count]
        chosen = self.ranked if count is None else self.ranked[: count - len(kept)]
        bar = 1.0 if count is None else max([2, *(self.value[unit] for unit in chosen[-1:])])
        least = int(_NARROW / min(bar, 2))
        selection = Selection(self.run, dict.fromkeys(kept, _WIDEST if count is None else least))
        # A unit's worth also pays for its long lines, and for the list of its look-alikes.
        rooms = {unit: int(4 * unit.chance * self.price / bar) for unit in chosen}
        for unit, room in rooms.items():
            is_list = unit.features["role"] == "verdict" or "␍" in self.run.lines[unit.lines[0]]  # of packages or rows
            width = max(least, min(4 * room, _WIDEST) if is_list else min(room, int(self.price / 4)))
            selection.shown |= {line: max(width, selection.shown.get(line, 0)) for line in unit.lines}
        lists = {unit: min(4 * room, _LONGEST_LIST) for unit, room in rooms.items()}
        accounts.complete(selection, self.units, self.findings, lists, int(self.price / bar / 4))
        return selection


def _tokens(shape: str) -> float:
    """An estimate, since counting would take longer than all the rest. Each number takes a token or two."""
    return (len(shape) - shape.count("  ") * 2) / 4 + 1.5 * shape.count("0") + 2


def _essentials(admitted: list[Unit]) -> list[Unit]:
    """What a budget takes last: the tool's verdict, and the likeliest failure, whole."""
    verdicts = [unit for unit in admitted if unit.features["role"] in ("verdict", "failing verdict")]
    last = max(verdicts, key=lambda unit: (unit.features["role"] != "verdict", unit.lines), default=None)
    failures = [unit for unit in admitted if unit.finding and unit.finding.block.is_error]
    best = max(failures, key=lambda unit: (len(unit.lines) > 1, unit.chance), default=None)
    rest = [unit for unit in admitted if best and unit.parent is best and unit.features["reason"] in parts.ESSENTIAL]
    return [unit for unit in (last, best, *rest[:8]) if unit]

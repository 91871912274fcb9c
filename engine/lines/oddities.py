"""Finds the odd lines in a group of look-alikes: rare values and numeric outliers."""

import re
from collections import Counter
from collections.abc import Iterator

from .sheet import Sheet

_TIME = re.compile(
    r"\d:\d\d|\d[-/]\w+[-/]\d|^\W?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)$"
)
_MEASURE = re.compile(r"(?:[^\d=:]{0,40}[=:]|[(\[$€£+])?\"?(-?\d{1,12}(?:\.\d+)?)[A-Za-zµ%/]{0,7}[\")\],;.]{0,2}")
_STATUS = re.compile(r"(?:\D{0,20}[=:])?([1-5])\d\d\W?")
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d|\[\d+\]|\d#\d")  # of a client or a process: these come and go
_NO_DIGITS = str.maketrans("", "", "0123456789-")
_FEW = 10  # distinct values; up to this many, a field is a state
_RARE_SHARE = 0.1
_MOST_RARE = 6
_OUTLIERS = 3
_BATCH = 20_000
_TRACKED = 200_000  # distinct values of one field


def find(sheet: Sheet, members: list[int], *, every_state: bool) -> Iterator[list[int]]:
    """Yields sets of lines that share an odd value. With `every_state`, a common state is one too."""
    if len(members) < 4:
        return
    fields = _Fields(sheet, members)
    for position, values in fields.counts.items():
        total = values.total()
        states = _odd_states(values, total, every_state=every_state)
        for value in states:
            yield fields.having(position, {value})
        if len(values) > _FEW or (not states and len(values) > 2):
            for value in _outliers(values, total):
                yield fields.having(position, {value})[:1]
            for spellings in _odd_spellings(values, total, every_state=every_state):
                yield fields.having(position, spellings)


class _Fields:
    """The words of a group's lines, by position."""

    def __init__(self, sheet: Sheet, members: list[int]) -> None:
        self.lines, self.members = sheet.lines, members
        first = sheet.lines[members[0]].split()
        self.width = len(first)
        clock = next((n for n, word in enumerate(first[:5]) if re.search(r"\d:\d\d:\d", word)), -1)
        skipped = clock if clock > 0 and not re.search(r"\d\.\d+\.\d+\.\d", first[0]) else 0
        counts: dict[int, Counter[str]] = {
            position: Counter()
            for position, word in enumerate(first[:80])
            if position >= skipped and not _TIME.search(word[:60])
        }
        self.words: list[str] = []
        for start in range(0, len(members), _BATCH):
            self.words = self._words(start)
            for position, values in counts.items():
                column = self.words[position :: self.width]
                if column and column.count(column[0]) == len(column):
                    values[column[0]] += len(column)
                elif len(values) < _TRACKED:
                    values.update(column)
        self.counts = {position: values for position, values in counts.items() if len(values) > 1}

    def _words(self, start: int) -> list[str]:
        return " ".join(map(self.lines.__getitem__, self.members[start : start + _BATCH])).split()

    def having(self, position: int, values: set[str]) -> list[int]:
        if len(self.members) <= _BATCH:
            column = self.words[position :: self.width]
            return [index for index, word in zip(self.members, column, strict=False) if word in values]
        lines, literal = self.lines, next(iter(values)) if len(values) == 1 else ""
        return [i for i in self.members if literal in lines[i] and lines[i].split()[position] in values]


def _odd_states(values: Counter[str], total: int, *, every_state: bool) -> list[str]:
    """Exact values of a field that has few: a status, a level, a flag."""
    if len(values) > _FEW:
        return []
    statuses = [_STATUS.fullmatch(value) for value in values]
    if all(statuses) and any(status and status[1] == "2" for status in statuses) and total >= 3 * len(values):
        return [value for value, status in zip(values, statuses, strict=True) if status and status[1] != "2"]
    if every_state and not any(character.isdigit() for value in values for character in value[:80]):
        return list(values)
    (_, most), *rest = values.most_common()
    if total < 4 * len(values):
        return []
    if _ADDRESS.search(next(iter(values))):
        return [value for value, count in rest if count <= 2] if most > 0.97 * total else []
    # The thin end of a spread of numbers is not odd.
    limit = _RARE_SHARE * total if most > 0.6 * total else min(0.01 * total, 3)
    return [value for value, count in rest if count <= max(limit, most > 0.8 * total)]


def _odd_spellings(values: Counter[str], total: int, *, every_state: bool) -> list[set[str]]:
    """As `_odd_states`, for values that hold ids: /orders/12 and /orders/13 are spelled alike."""
    spellings = "\n".join(values).translate(_NO_DIGITS).split("\n")
    distinct = set(spellings)
    if len(distinct) == 1 or len(distinct) > max(_FEW, total // 8):
        return []
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, values.values(), strict=True):
        counts[spelling] += count
    if every_state and len(counts) <= _FEW and total >= 3 * len(counts):
        odd = list(counts)
    else:
        odd = [spelling for spelling, count in counts.items() if count <= max(0.01 * total, 1)]
        usual = total - sum(counts[spelling] for spelling in odd)
        if len(odd) > _MOST_RARE or usual < 8 * (len(counts) - len(odd)) or usual < 0.85 * total:
            return []
    return [{value for value, its in zip(values, spellings, strict=True) if its == spelling} for spelling in odd]


def _outliers(values: Counter[str], total: int) -> list[str]:
    """Measurements far from the rest. Timings have long tails, so it takes a multiple, not a margin."""
    if total < 8 or not _MEASURE.fullmatch(next(iter(values))):
        return []
    measured = sorted((float(m[1]), m[0]) for m in map(_MEASURE.fullmatch, values) if m)
    if len(measured) < 2:
        return []
    low, high = (_quantile(measured, values, share) for share in (0.1, 0.9))
    spread = high - low
    ceiling = max(high + 3 * spread, 2 * high if spread > 0.1 * abs(high) else 1.3 * high)
    above = [
        value
        for number, value in measured[-_OUTLIERS:]
        if number > ceiling and (number == measured[-1][0] or number > 3 * ceiling)
    ]
    below = [value for number, value in measured[:2] if number < min(low - 2 * spread, low / 2) or number < 0 <= low]
    return above + below


def _quantile(measured: list[tuple[float, str]], values: Counter[str], share: float) -> float:
    remaining = share * (sum(values[value] for _, value in measured) - 1)
    for number, value in measured:
        remaining -= values[value]
        if remaining < 0:
            return number
    return measured[-1][0]

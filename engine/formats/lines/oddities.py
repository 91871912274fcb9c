"""Finds the odd lines in a group of look-alikes: rare values and numeric outliers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, pairwise

from . import rules
from .sheet import Sheet

_TIME = re.compile(rf"\d:\d\d|\d{{4}}[-/]\d\d[-/]\d|\d\d[-/]\w{{2,3}}[-/]\d\d(?:\d\d)?(?![\d/])|{rules.CALENDAR_WORD}")
_MEASURE = re.compile(
    r"(?:[^\d=:]{0,40}[=:]|[(\[$€£+])?\"?(-?\d{1,12}(?:,\d{3})*(?:\.\d+)?(?:e-?\d\d?|(?:/-?\d{1,12})*))"
    r"([A-Za-zµ%/]{0,7})[\")\]},;.:]{0,2}"
)
_UNITS = {
    "ns": 1e-9,
    "µs": 1e-6,
    "us": 1e-6,
    "ms": 1e-3,
    "kb": 1e3,
    "kib": 1e3,
    "mb": 1e6,
    "mib": 1e6,
    "gb": 1e9,
    "gib": 1e9,
}
_STATUS = re.compile(r"(?:\D{0,20}[=:])?([1-5])\d\d\W?")
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d|\[\d+\]|\d#\d")  # of a client or a process: these come and go
_NO_DIGITS = str.maketrans("", "", "0123456789-")
_FEW = 10  # distinct values; up to this many, a field is a state
_RARE_SHARE = 0.1
_MOST_RARE = 6
_OUTLIERS = 3
_BATCH = 8192


def find(sheet: Sheet, members: list[int], *, every_state: bool) -> Iterator[list[int]]:
    """Yields sets of lines that share an odd value. With `every_state`, a common state is one too."""
    if len(members) < 4:
        return
    for field in _fields(sheet, members):
        values, total = field.counts, len(members)
        states = [] if field.by_spelling else _odd_states(values, total, every_state=every_state)
        for value in states:
            yield field.having(value, members)
        if len(values) > 2 or field.by_spelling:
            extremes = [] if field.by_spelling else _outliers(values, total) + _drift(field, total) + _breaks(field)
            for value in extremes:
                yield field.having(value, members)[:1]
            for spelling in _odd_spellings(values, total, every_state=every_state):
                yield field.having(spelling, members, by_spelling=True)


class _Field:
    """The words at one position of a group's lines. They are kept joined, in batches, to save memory."""

    def __init__(self) -> None:
        self.batches: list[str] = []
        self.counts: Counter[str] = Counter()
        self.by_spelling = False  # set for a field of ids, whose exact values say nothing

    def add(self, words: list[str]) -> None:
        if len(self.batches) == 1 and len(self.counts) > _BATCH // 8 and not _MEASURE.fullmatch(words[0]):
            self.by_spelling, self.counts = True, Counter(self.batches[0].translate(_NO_DIGITS).split(" "))
        self.batches.append(" ".join(words))
        if words.count(words[0]) == len(words) and not self.by_spelling:
            self.counts[words[0]] += len(words)
        else:
            self.counts.update(self.batches[-1].translate(_NO_DIGITS).split(" ") if self.by_spelling else words)

    def is_noise(self) -> bool:
        return self.by_spelling and len(self.counts) > _BATCH // 8

    def having(self, value: str, members: list[int], *, by_spelling: bool = False) -> list[int]:
        found: list[int] = []
        for number, batch in enumerate(self.batches):
            batch = batch.translate(_NO_DIGITS) if by_spelling else batch
            if value in batch:
                matches = map(value.__eq__, batch.split(" "))
                found += compress(members[number * _BATCH : (number + 1) * _BATCH], matches)
        return found


def _fields(sheet: Sheet, members: list[int]) -> list[_Field]:
    """The fields that vary, other than the time."""
    first = _words(sheet.lines[members[0]])
    width = len(first)
    clock = next((n for n, word in enumerate(first[:5]) if re.search(r"\d:\d\d:\d", word)), 0)
    skipped = 0 if width and _ADDRESS.search(first[0]) else clock
    fields = {n: _Field() for n, word in enumerate(first[:80]) if n >= skipped and not _TIME.search(word, 0, 60)}
    for start in range(0, len(members), _BATCH):
        if not fields:
            break
        lines = [*map(sheet.lines.__getitem__, members[start : start + _BATCH])]
        words = _words(" ".join(lines))
        if len(words) != width * len(lines):  # lines that share only an outline may differ in length
            words = [word for line in lines for word in (_words(line) + [""] * width)[:width]]
        for position, field in fields.items():
            field.add(words[position::width])
        fields = {position: field for position, field in fields.items() if not field.is_noise()}
    return [field for field in fields.values() if len(field.counts) > 1]


def _words(text: str) -> list[str]:
    """The fields of compact JSON in a line are words too."""
    return text.replace(',"', ' "').split()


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


def _odd_spellings(values: Counter[str], total: int, *, every_state: bool) -> list[str]:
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
    return odd


def _outliers(values: Counter[str], total: int) -> list[str]:
    """Measurements far from the rest. Timings have long tails, so it takes a multiple, not a margin."""
    if total < 8 or not _MEASURE.fullmatch(next(iter(values))):
        return []
    measured = sorted((_number(m), m[0]) for m in map(_MEASURE.fullmatch, values) if m)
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
    below = [
        value
        for number, value in measured[:2]
        if number < min(low - 2 * spread, low / 2)
        or number < 0 <= low
        or (number == 0 and measured[1][0] >= max(high / 20, 10))
    ]
    return above + below


def _number(measure: re.Match[str]) -> float:
    """Of several joined by slashes, the largest."""
    return max(map(float, measure[1].replace(",", "").split("/"))) * _UNITS.get(measure[2].lower(), 1)


def _breaks(field: _Field) -> list[str]:
    """Both sides of each place where a counter skips or goes back, if it seldom does."""
    words = field.batches[0].split(" ", 12)[:12]
    if len(field.counts) < 30 or len(field.batches) > 1 or sum(step == 1 for step in _steps(words)) < 10:
        return []
    words = field.batches[0].split(" ")
    breaks = [n for n, step in enumerate(_steps(words)) if not 0 <= step <= 2]  # another kind of line may take one
    return [word for n in breaks for word in words[n : n + 2]] if len(breaks) <= _OUTLIERS else []


def _steps(words: list[str]) -> list[float]:
    numbers = [_number(measure) if measure else 0 for measure in map(_MEASURE.fullmatch, words)]
    return [later - earlier for earlier, later in pairwise(numbers)]


def _drift(field: _Field, total: int) -> list[str]:
    """The far end of a level that starts steady and moves away. A counter never repeats, so it is none."""
    if total < 12 or len(field.counts) > min(0.8 * total, 2000):
        return []
    ends = field.batches[0].split(" ")[: min(total // 4, 50)], field.batches[-1].split(" ")[-min(total // 8 + 1, 20) :]
    early, late = ([(_number(m), m[0]) for m in map(_MEASURE.fullmatch, words) if m] for words in ends)
    if not early or not late or not re.search(r"[A-Za-z%]", late[0][1]):  # a bare number may be an id
        return []
    if min(late)[0] > 2 * max(early)[0] > 0:
        return [max(late)[1]]
    return [min(late)[1]] if 0 <= 2 * max(late)[0] < min(early)[0] else []


def _quantile(measured: list[tuple[float, str]], values: Counter[str], share: float) -> float:
    remaining = share * (sum(values[value] for _, value in measured) - 1)
    for number, value in measured:
        remaining -= values[value]
        if remaining < 0:
            return number
    return measured[-1][0]

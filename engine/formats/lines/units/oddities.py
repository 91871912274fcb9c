"""Finds the odd lines in a group of look-alikes: rare values and numeric outliers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

from ..dialects.rule import CALENDAR_WORD
from ..read.transcript import Transcript

_TIME = re.compile(rf"\d:\d\d|\d{{4}}[-/]\d\d[-/]\d|\d\d[-/]\w{{2,3}}[-/]\d\d(?:\d\d)?(?![\d/])|{CALENDAR_WORD}")
_MEASURE = re.compile(
    r"(?:[^\d=:]{0,40}[=:]|[(\[$€£+])?\"?(-?\d{1,12}(?:,\d{3})*(?:\.\d+)?(?:e-?\d\d?|(?:/-?\d{1,12})*))"
    r"([A-Za-zµ%/]{0,7})[\")\]},;.:]{0,2}"
)
_UNITS = {"ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "kb": 1e3, "mb": 1e6, "gb": 1e9}
_STATUS = re.compile(r"(?:\D{0,20}[=:])?([1-5])\d\d\W?")
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d|\[\d+\]|\d#\d")  # of a client or a process: these come and go
_NO_DIGITS = str.maketrans("", "", "0123456789-")
_FEW = 10  # distinct values; up to this many, a field is a state
_MOST_RARE = 6
_OUTLIERS = 3
_BATCH = 8192


class Oddity(NamedTuple):
    by: str
    lines: list[int]  # those that share the value
    values: int  # how many the field has


def find(transcript: Transcript, members: list[int]) -> Iterator[Oddity]:
    """The lines of each state of a field but its most common, and those with a rare spelling or an extreme number."""
    for field in _fields(transcript, members) if len(members) >= 4 else ():
        values, total = field.counts, len(members)
        if not field.by_spelling:
            for by, value in _states(values, total):
                yield Oddity(by, field.having(value, members), len(values))
        if len(values) > 2 and not field.by_spelling:
            extremes = {"size": _outliers(values, total), "drift": _drift(field, total), "a break": _breaks(field)}
            for by, found in extremes.items():
                yield from (Oddity(by, field.having(value, members)[:1], len(values)) for value in found)
        if len(values) > _FEW or field.by_spelling or total < 3 * len(values):
            spellings = _spellings(values, total)
            yield from (
                Oddity("spelling", field.having(each, members, by_spelling=True), len(spellings)) for each in spellings
            )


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


def _fields(transcript: Transcript, members: list[int]) -> list[_Field]:
    """The fields that vary, other than the time."""
    printed, origin = transcript.printed, transcript.origin  # a task's prefix is a field too
    first = _words(printed[origin[members[0]]])
    width = len(first)
    clock = next((n for n, word in enumerate(first[:5]) if re.search(r"\d:\d\d:\d", word)), 0)
    skipped = 0 if width and _ADDRESS.search(first[0]) else clock
    fields = {n: _Field() for n, word in enumerate(first[:80]) if n >= skipped and not _TIME.search(word, 0, 60)}
    for start in range(0, len(members), _BATCH):
        if not fields:
            break
        batch = members[start : start + _BATCH]
        lines = [*map(printed.__getitem__, batch if printed is transcript.lines else map(origin.__getitem__, batch))]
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


def _states(values: Counter[str], total: int) -> list[tuple[str, str]]:
    """The values of a field that has few, but for the usual one, each with what sort of state it is."""
    if len(values) > _FEW or total < 3 * len(values):
        return []
    (usual, most), *rest = values.most_common()
    statuses = [_STATUS.fullmatch(value) for value in values]
    if all(statuses) and any(status and status[1] == "2" for status in statuses):
        by = "a status"
    elif not any(map(str.isdigit, "".join(value[:80] for value in values))):
        by = "a word"
    elif _ADDRESS.search(usual):
        by = "an address"
    else:
        is_flag = len(values) == 2 or any(re.fullmatch(r"\D*0(?:/\d+)?%?\W?", value) for value in values)
        by = "an unusual number" if most > 0.6 * total else "a flag" if is_flag and len(values) <= 4 else "a number"
    return [(by, value) for value, _ in rest]


def _spellings(values: Counter[str], total: int) -> list[str]:
    """As `_states`, for values that hold ids: /orders/12 and /orders/13 are spelled alike."""
    counts: Counter[str] = Counter()
    for spelling, count in zip("\n".join(values).translate(_NO_DIGITS).split("\n"), values.values(), strict=True):
        counts[spelling] += count
    if len(counts) <= _FEW and total >= 3 * len(counts):
        return [spelling for spelling, _ in counts.most_common()[1:]]
    odd = [spelling for spelling, count in counts.items() if count <= max(0.01 * total, 1)]
    usual = total - sum(counts[spelling] for spelling in odd)
    return odd if len(odd) <= _MOST_RARE and usual >= max(8 * (len(counts) - len(odd)), 0.85 * total) else []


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
    return max(map(float, measure[1].replace(",", "").split("/"))) * _UNITS.get(
        measure[2].lower().replace("ib", "b"), 1
    )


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

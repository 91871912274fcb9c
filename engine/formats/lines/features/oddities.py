"""Finds the odd lines in a group of look-alikes: each state of a field, rare spellings and extreme numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

from ..dialects.rule import CALENDAR_WORD
from ..read.run import Run
from ..roles import Role

_TIME = re.compile(rf"\d:\d\d|\d{{4}}[-/]\d\d[-/]\d|\d\d[-/]\w{{2,3}}[-/]\d\d(?:\d\d)?(?![\d/])|{CALENDAR_WORD}")
_MEASURE = re.compile(
    r"(?:[^\d=:]{0,40}[=:]|[(\[$€£+])?\"?(-?\d{1,12}(?:,\d{3})*(?:\.\d+)?(?:e-?\d\d?|(?:/-?\d{1,12})*))"
    r"([A-Za-zµ%/]{0,7})[\")\]},;.:]{0,2}"
)
_UNITS = {"ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "kb": 1e3, "mb": 1e6, "gb": 1e9}
_ID = re.compile(r"\[\d{3,9}\]|\d#\d|0x[\da-f]{8}|_-?\d{12}")  # of a process, a session or an object
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d|\[\d+\]")  # of a client or a worker: these come and go
_NO_DIGITS = {code: None if chr(code) in "0123456789-" else code for code in range(128)}  # a missing key is slow
_FEW, _BATCH = 10, 16_384  # values, up to which a field is a state; lines compared at a time, to bound the memory
# What makes a line odd, from what tells least to what tells most.
COME_AND_GO, STATES = ("an address", "a number", "a measure"), ("an unusual number", "a flag", "a word", "a status")
SORTS = (*COME_AND_GO, "spelling", *STATES, "a break", "drift", "size")


class Oddity(NamedTuple):
    by: str  # one of SORTS
    rarity: int  # look-alikes for each line that is odd in this way
    before: int  # lines that are odd in this way
    value: str
    lines: list[int]  # all that are odd in this way


def among(run: Run, groups: Iterable[Sequence[int]], most: int) -> dict[int, Oddity]:
    """The first few lines, and the last, that are odd in each of a group's `most` rarest ways."""
    found: dict[int, Oddity] = {}
    for members in groups:
        if len(members) >= 20 or (len(members) >= 4 and run.roles[members[0]] != Role.CHATTER):
            for by, value, lines in find(run, members)[:most]:
                for before, line in [*enumerate(lines[:3]), (len(lines) - 1, lines[-1])]:
                    found.setdefault(line, Oddity(by, len(members) // len(lines), before, value, lines))
    return found


def find(run: Run, members: Sequence[int]) -> list[tuple[str, str, list[int]]]:
    """What makes some lines odd, their value, and those lines. The oddest come first."""
    printed, origin = run.printed, run.origin  # a task's prefix is a field too
    first = _words(printed[origin[members[0]]]) if len(members) >= 4 else []
    clock = next((n for n, word in enumerate(first[:5]) if re.search(r"\d:\d\d:\d|^(?:INFO|WARN|DEBUG)", word)), 0)
    start, width = 0 if _ADDRESS.search("".join(first[:1])) else clock, len(first)
    found: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    size = len(members) // (len(members) // _BATCH + 1) + 1
    for batch in (members[n : n + size] for n in range(0, len(members), size)):
        lines = [*map(printed.__getitem__, batch if printed is run.lines else map(origin.__getitem__, batch))]
        if len(words := _words(" ".join(lines))) != width * len(lines):  # lines of one outline may differ in length
            words = [word for line in lines for word in (_words(line) + [""] * width)[:width]]
        for field in range(start, min(width, 80)):
            values = words[field::width]
            if values.count(values[0]) == len(values) or _TIME.search(first[field], 0, 60) or _ID.search(first[field]):
                continue
            for by, value, column in _odd_values(values):
                having = compress(batch, map(value.__eq__, column))
                found[field, by, value] += [next(having)] if by in ("size", "drift", "a break") else having
    odd = ((by, value, lines) for (_, by, value), lines in found.items())
    return sorted(odd, key=lambda each: (len(each[2]), each[0] == "spelling"))


def _words(text: str) -> list[str]:
    """The fields of compact JSON in a line are words too."""
    return text.replace(',"', ' "').split()


def _odd_values(column: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """What makes a value odd, the value, and the column in which to look for it."""
    if len(values := Counter(column)) <= min(_FEW, len(column) / 3):
        states = [value for value, _ in values.most_common()]  # the usual one is no news if the group starts with it
        yield from ((_sort_of_state(values), value, column) for value in states[1 if states[0] == column[0] else 0 :])
    elif len(set(spellings := " ".join(column).translate(_NO_DIGITS).split(" "))) > 1:
        yield from (("spelling", each, spellings) for each in _odd_spellings(Counter(spellings)))
    if len(values) > 2 and len(column) >= 8 and _MEASURE.fullmatch(column[0]):
        numbers = {each[0]: _number(each) for each in map(_MEASURE.fullmatch, values) if each}
        series = [*filter(numbers.__contains__, column)]
        for by, finder in (("size", _outliers), ("drift", _drift), ("a break", _breaks)):
            yield from ((by, value, column) for value in finder(series, numbers))


def _sort_of_state(values: Counter[str]) -> str:
    ((usual, most),), joined = values.most_common(1), " ".join(value[:80] for value in values)
    if re.fullmatch(r"(?:(?:[^\d ]{0,20}[=:])?[1-5]\d\d\W? ?)+", joined) and re.search(r"\b2\d\d", joined):
        return "a status"
    if _ADDRESS.search(usual) or not re.search(r"\d", joined):
        return "an address" if _ADDRESS.search(usual) else "a word"
    if len(values) > 4 and re.search(r"\d(?:[mµun]?s|[kKM]?B)\b|\d\.\d", joined):
        return "a measure"
    is_flag = len(values) == 2 or (len(values) <= 4 and re.search(r"(?<![\d.])0(?![\d.])", joined))
    return "an unusual number" if most > 0.6 * values.total() else "a flag" if is_flag else "a number"


def _odd_spellings(counts: Counter[str]) -> list[str]:
    """For values that hold ids: /orders/12 and /orders/13 are spelled alike."""
    if len(counts) <= min(_FEW, (total := counts.total()) / 3):
        return [spelling for spelling, _ in counts.most_common()[1:]]
    odd = [spelling for spelling, count in counts.items() if count <= max(0.01 * total, 1)]
    usual = total - sum(counts[spelling] for spelling in odd)
    return odd if len(odd) <= 6 and usual >= max(8 * (len(counts) - len(odd)), 0.85 * total) else []


def _number(measure: re.Match[str]) -> float:
    """Of several joined by slashes, the largest."""
    number = float(measure[1]) if measure[1].isdigit() else max(map(float, measure[1].replace(",", "").split("/")))
    return number * _UNITS.get(measure[2].lower().replace("ib", "b"), 1) if measure[2] else number


def _outliers(series: list[str], numbers: dict[str, float]) -> list[str]:
    """Measurements far from the rest. Timings have long tails, so it takes a multiple, not a margin."""
    ordered, ranked = sorted(map(numbers.__getitem__, series)), sorted(numbers, key=numbers.__getitem__)
    low, high = (ordered[int(share * (len(ordered) - 1))] for share in (0.1, 0.9))
    ceiling = max(high + 3 * (high - low), 2 * high if high - low > 0.1 * abs(high) else 1.3 * high)
    floor = min(low - 2 * (high - low), low / 2)
    is_lone_zero = ordered[0] == 0 and numbers[ranked[:2][-1]] >= max(high / 20, 10)
    above = [value for value in ranked[-3:] if numbers[value] > ceiling * (1 if value == ranked[-1] else 3)]
    return above + [each for each in ranked[:2] if numbers[each] < max(floor, min(low, 0))] + ranked[:is_lone_zero]


def _drift(series: list[str], numbers: dict[str, float]) -> list[str]:
    """The far end of a level that starts steady and moves away. A counter, or a bare number, is no level."""
    if len(series) < 12 or len(numbers) > 0.8 * len(series) or not re.search(r"[A-Za-z%]", series[-1]):
        return []
    early = [numbers[value] for value in series[: min(len(series) // 4, 50)]]
    late = sorted(series[-min(len(series) // 8 + 1, 20) :], key=numbers.__getitem__)
    return late[-1:] if numbers[late[0]] > 2 * max(early) > 0 else late[: 0 <= 2 * numbers[late[-1]] < min(early)]


def _breaks(series: list[str], numbers: dict[str, float]) -> list[str]:
    """Both sides of each place where a counter skips or goes back, if it seldom does. Another line may take a step."""
    if len(numbers) < 30 or sum(numbers[b] - numbers[a] == 1 for a, b in pairwise(series[:12])) < 10:
        return []
    breaks = [value for pair in pairwise(series) if not 0 <= numbers[pair[1]] - numbers[pair[0]] <= 2 for value in pair]
    return breaks if len(breaks) <= 6 else []

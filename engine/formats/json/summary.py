"""Says what a collection holds, for the reader who sees only a sample of it."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import compress

from ..table.cells import MISSING, OPEN, Below, Mark, Value, compact, write_name
from .fields import Field, Nested, fences, percentile

_LONGEST_VALUE = 120  # characters
_TYPE_NAMES = {str: "str", bool: "bool", list: "array", dict: "object", Below: "records"}


def of_fields(fields: list[Field], most: int, *, only_counts: bool = False) -> list[str]:
    """A line for each field, with at most `most` of its values."""
    lines, constant, rare = [], [], []
    for name, one in _named(fields, ""):
        if len(one.counts) == 1 and not one.column.sparse:
            constant.append(name)
        elif len(one.values) <= 3:
            rare.append(f"{name}:{_type(one)}")
        elif (counted := _counts(one, most)) or not only_counts:
            lines.append(f"  {name}:{_type(one)} {counted or _spread(one)}")
    if len(lines) > 3 * most:
        lines[3 * most :] = [f"  and {len(lines) - 3 * most} more fields"]
    for title, names in (("with one value", constant), ("in three records or fewer", rare)):
        if names and not only_counts:
            lines.append(f"  {title}: {', '.join(names) if len(names) <= most else f'{len(names)} fields'}")
    return lines


def _named(fields: list[Field], prefix: str) -> Iterator[tuple[str, Field]]:
    for one in fields:
        name = prefix + write_name(one.column.path)
        yield name, one
        yield from _named(one.below, f"{name}[].")


def _type(one: Field) -> str:
    names = {_TYPE_NAMES[kind] for kind in one.column.types if kind in _TYPE_NAMES}
    if bytes in one.column.types:
        names.add("num" if b"".join(one.numbers).strip(b"-0123456789") else "int")
    if OPEN in one.counts:
        names.add("object")
    absent = one.column.sparse or MISSING in one.counts or None in one.counts
    return "|".join(sorted(names) or ["null"]) + ("?" if absent else "")


def _show(value: Value) -> str:
    if type(value) is Mark:
        return "present" if value is OPEN else "missing"
    if type(value) is Below:
        return f"[{value.rows}]"
    cut = isinstance(value, str) and len(value) > _LONGEST_VALUE
    shown = value[:_LONGEST_VALUE] if cut else value
    return (str(shown) if type(value) is Nested else compact(shown)) + ("…" if cut else "")


def _tallied(counts: list[tuple[Value, int]]) -> str:
    return ", ".join(f"{_show(value)}×{times}" for value, times in counts)


def _counts(one: Field, most: int) -> str:
    """Each value or each kind of message, with its count, where they are few."""
    if len(one.counts) > 4 and one.holds_times:
        return ""
    repeats = len(one.counts) * 2 <= len(one.values)
    if len(one.counts) <= (most if _are_words(one) else min(most, 12)) and (repeats or len(one.counts) == 1):
        return _tallied(one.counts.most_common())
    if one.is_prose and one.strings:
        tally = one.tally(one.shapes)
        if len(tally) <= most and len(tally) * 2 <= len(one.values):
            examples = {shape: text for text, shape in reversed(one.shapes.items())}
            return "like " + _tallied([(examples.get(shape, shape), times) for shape, times in tally.most_common()])
    return ""


def _are_words(one: Field) -> bool:
    """Names and messages, as against quantities such as "40ms"."""
    return str in one.column.types and not one.numbers and not all(text[:1].isdigit() for text in one.strings[:8])


def _spread(one: Field) -> str:
    parts = [f"in {len(one.values)}"] if one.column.sparse else []
    if one.numbers and one.ordered:
        least, greatest = _ends(one)
        parts.append(f"{_show(least)} to {_show(greatest)}")
        low, high = fences(one.ordered)
        if one.ordered[0] < low or one.ordered[-1] > high:
            outliers = bisect_left(one.ordered, low) + len(one.ordered) - bisect_right(one.ordered, high)
            parts.append(f"median {_figure(percentile(one.ordered, 0.5))}, {outliers} outlying")
    elif one.holds_times:
        parts.append(f"{_show(min(one.strings))} to {_show(max(one.strings))}")
    elif one.strings:
        parts.append(f"{len(one.strings)} distinct")
        if len(one.strings) * 2 <= len(one.values):
            parts.append(_tallied([pair for pair in one.counts.most_common(3) if isinstance(pair[0], str)]))
    elif one.column.below:
        parts.append(f"{one.column.below.size} in all")
    parts += [_tallied([(value, one.counts[value])]) for value in (None, MISSING, "") if value in one.counts]
    return ", ".join(filter(None, parts))


def _ends(one: Field) -> tuple[Value, Value]:
    """The least and greatest finite numbers, as spelled. Long ids can be equal as floats."""
    ends = []
    for end, pick in ((one.ordered[0], min), (one.ordered[-1], max)):
        ties = list(compress(one.numbers, map(end.__eq__, one.numbers.values())))
        ends.append(pick(ties, key=_exact))
    return ends[0], ends[1]


def _exact(spelling: bytes | str) -> int:
    text = spelling.decode() if isinstance(spelling, bytes) else spelling
    return int(text) if len(text) < 400 and text.removeprefix("-").isdigit() else 0


def _figure(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e15 else f"{number:.10g}"


def of_numbers(one: Field, most: int) -> list[str]:
    """Statistics of an array of numbers, and its outliers with their indices."""
    ordered, numbers, lines = one.ordered, one.numbers, []
    odd = [spelling for spelling, number in numbers.items() if not math.isfinite(number)]
    if ordered:
        try:
            mean = math.fsum(ordered) / len(ordered)
        except OverflowError:
            mean = math.fsum(number / len(ordered) for number in ordered)
        least, greatest = map(_show, _ends(one))
        ranks = ", ".join(f"p{rank} {_figure(percentile(ordered, rank / 100))}" for rank in (50, 90, 99))
        lines.append(f"  count {len(one.values)}, min {least}, max {greatest}, mean {_figure(mean)}, {ranks}")
        if len(one.counts) <= min(most, 12):
            lines.append(f"  values: {_tallied(one.counts.most_common())}")
        low, high = fences(ordered)
        above = sorted((s for s, n in numbers.items() if high < n < math.inf), key=lambda s: -numbers[s])
        below = sorted((s for s, n in numbers.items() if -math.inf < n < low), key=numbers.__getitem__)
        lines += _located("high outliers", above, one, most) + _located("low outliers", below, one, most)
    return lines + _located("not finite", odd, one, most)


def _located(title: str, spellings: list[Value], one: Field, most: int) -> list[str]:
    shown = spellings[:most]
    rows = one.rows_by_kind(shown)
    each = max(most // max(len(shown), 1), 3)
    places = [
        f"{_show(spelling)} at {' '.join(f'#{row}' for row in rows[spelling][:each])}"
        + (f" and {len(rows[spelling]) - each} more" if len(rows[spelling]) > each else "")
        for spelling in shown
    ]
    total = sum(map(one.counts.__getitem__, spellings))
    rest = f", and {total - sum(map(len, rows.values()))} less extreme" if len(spellings) > most else ""
    return [f"  {total} {title}: {', '.join(places)}{rest}"] if spellings else []


def of_strings(one: Field, most: int) -> list[str]:
    counts: Counter[Value] = one.counts
    if len(counts) <= 5 * most and len(counts) * 2 <= len(one.values):
        return [f"  {len(counts)} distinct: " + ", ".join(f"{compact(v)}×{n}" for v, n in counts.most_common())]
    return [f"  {_counts(one, most) or _spread(one)}"]

"""Chooses the records that a sample keeps, the most telling first."""

import math
import string
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from operator import itemgetter

from refold.engine import alarms
from ..table.cells import KEY, MISSING, Below, Value
from ..table.columns import shred
from . import signals
from .fields import Field, fences, fields_of, pooled, without

HUNDREDS = 200  # this many records that qualify are shown by kind, not one by one
_RARE_SHARE = 0.05
_MOST_STATES = 40  # more rare values than this are a long tail, not states
_MOST_KINDS = 150
_EXTREMES = 5  # outliers on each side of a field that are shown however many there are
_SMALL_GROUP = 60  # records; it is shown whole even where hundreds qualify
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()


class Why(IntEnum):
    ERROR = 0
    THREAD = 1  # belongs with an error
    RARE = 2
    OUTLIER = 3
    KIND = 4  # one example is enough


@dataclass(frozen=True)
class Group:
    why: Why
    rows: Sequence[int]
    always: int = 1  # this many of them stand for the group


@dataclass
class Choice:
    rows: list[int] = field(default_factory=list)
    errors: list[int] = field(default_factory=list)
    error_fields: list[Field] = field(default_factory=list)  # only where the errors are too many to show


def choose(records: list[dict[str, Value]], fields: list[Field], *, stream: bool, ends: int) -> Choice:
    choice, size = Choice(), len(records)
    groups = list(_groups(fields, size, cover=False))
    errors = sorted({row for group in groups if group.why is Why.ERROR for row in group.rows})
    choice.errors = errors
    if len(errors) >= HUNDREDS:
        all_fail = len(errors) == size
        choice.error_fields = fields if all_fail else fields_of(shred([records[i] for i in errors], wholly=True))
        for group in _groups(choice.error_fields, len(errors), cover=True):
            if group.why is not Why.ERROR:
                groups.append(Group(max(group.why, Why.RARE), [errors[i] for i in group.rows], group.always))
        groups.append(Group(Why.KIND, [errors[0], errors[-1]], 2))
    groups.sort(key=lambda group: (group.why, len(group.rows)))

    first = [row for group in groups if group.why is Why.ERROR for row in group.rows[: group.always]]
    kept = dict.fromkeys(first[:HUNDREDS])
    if stream:
        groups += _threads(fields, errors if len(errors) < HUNDREDS else list(kept))
        groups.sort(key=lambda group: group.why)
    last_and_first = [*range(size - 1, max(size - 1 - ends, -1), -1), *range(min(ends, size))]
    examples = (group.rows[: group.always] for group in groups if Why.ERROR < group.why < Why.KIND)
    kept.update(dict.fromkeys(list(dict.fromkeys(chain.from_iterable(examples)))[: 2 * HUNDREDS]))
    if len(errors) < HUNDREDS:
        kept.update(dict.fromkeys(errors))
    kept.update(dict.fromkeys(last_and_first))
    kinds = (group.rows[: group.always] for group in groups if group.why is Why.KIND)
    kept.update(dict.fromkeys(list(dict.fromkeys(chain.from_iterable(kinds)))[:HUNDREDS]))
    _keep_whole_groups(groups, kept)
    choice.rows = list(kept)
    return choice


def _keep_whole_groups(groups: list[Group], kept: dict[int, None]) -> None:
    """All that qualify if they are few enough, and otherwise the smallest groups."""
    qualifying = [group for group in groups if group.why is not Why.KIND]
    few = len({row for group in qualifying if group.why is not Why.THREAD for row in group.rows}) < HUNDREDS
    room = HUNDREDS
    for group in qualifying:
        if few or len(group.rows) <= (_SMALL_GROUP if group.why <= Why.RARE else _EXTREMES):
            new = [row for row in group.rows if row not in kept]
            if len(new) <= room or (few and group.why is not Why.THREAD):
                kept.update(dict.fromkeys(new))
                room -= len(new)


def _groups(fields: list[Field], size: int, *, cover: bool) -> Iterator[Group]:
    """`cover` asks for an example of every value of each field that has few."""
    passed = _passed_rows(fields)
    measures = 0
    for one in fields:
        yield from _errors(one, size, passed)
        if one.column.sparse and len(one.values) <= size * _RARE_SHARE:
            yield Group(Why.RARE, one.column.rows)
        elif one.column.sparse:
            yield Group(Why.KIND, one.column.rows)
        if len(one.counts) > 1:
            yield from _rare(one)
            yield from _kinds(one, cover=cover)
            yield from _newcomers(one)
        if len(one.strings) > 12 and not one.numbers:
            yield from _swollen(one)
        if list in one.column.types and len(one.counts) > 12:
            yield from _rare_items(one)
        if len(one.numbers) > 1 and one.ordered:
            measures += 1
            yield from _outliers(one, with_ends=measures <= 6)
        one.release()
        if one.column.below:
            for group in _groups(one.below, one.column.below.size, cover=cover):
                yield Group(group.why, list(dict.fromkeys(map(one.parents.__getitem__, group.rows))), group.always)


def _passed_rows(fields: list[Field]) -> set[int]:
    states = (one for one in fields if len(one.column.path) == 1 and signals.STATE_KEY.search(one.key))
    groups = (one.rows_by_kind(signals.PASSED & one.counts.keys()) for one in states)
    return {row for group in groups for rows in group.values() for row in rows}


def _errors(one: Field, size: int, passed: set[int]) -> Iterator[Group]:
    tests = signals.tests_for(one.column.path)
    by_key = {value for test in tests for value in filter(test, one.counts)}
    by_words: set[Hashable] = set()
    if one.strings and one.column.path != KEY and not signals.NAME_KEY.search(one.key):
        shapes = one.shapes if len(one.strings) > _MOST_KINDS else None
        # Of the strings with one shape, one is read; the rest only if it tells of trouble.
        found = alarms.raised_in(
            list(dict(zip(shapes.values(), shapes, strict=True)).values()) if shapes else one.strings
        )
        if shapes and found:
            suspects = set(map(shapes.__getitem__, found))
            found = alarms.raised_in([text for text, shape in shapes.items() if shape in suspects])
        by_words = set(found)
    wanted = by_key | by_words
    # What most records say under an ordinary key is a setting, such as "onError": "fail".
    ordinary = not (tests or signals.STATE_KEY.search(one.key) or signals.MESSAGE_KEY.search(one.key))
    if ordinary and not one.is_prose:
        wanted = {value for value in wanted if one.counts[value] * 2 <= size}
    groups: dict[Hashable, list[int]] = {}
    for value, rows in one.rows_by_kind(wanted).items():
        kind = one.shapes.get(value, value if len(wanted) <= _MOST_STATES else None)
        groups.setdefault(kind, []).extend(rows if value in by_key else (row for row in rows if row not in passed))
    return (Group(Why.ERROR, rows) for rows in groups.values() if rows)


def _rare(one: Field) -> Iterator[Group]:
    """Values that few records have, where the others agree: exactly, or else in shape."""
    if len(one.counts) <= (12 if one.numbers else len(one.values) // 2):
        is_state = bool(signals.STATE_KEY.search(one.key)) or bool in one.column.types
        most = _MOST_KINDS if is_state or signals.MESSAGE_KEY.search(one.key) else _MOST_STATES
        rare = _odd(one.counts, most, is_state)
        yield from (Group(Why.RARE, rows) for rows in one.rows_by_kind(rare).values())
        if rare or len(one.counts) <= 12:
            return
    if 0 < len(one.values) - len(one.counts) <= 3 and len(one.values) > 100 and signals.ID_KEY.search(one.key):
        twice = [value for value, times in one.counts.items() if times > 1]
        yield from (Group(Why.RARE, rows, 2) for rows in one.rows_by_kind(twice).values())
    blanks = [blank for blank in (None, MISSING, "") if 0 < one.counts[blank] <= len(one.values) * _RARE_SHARE]
    yield from (Group(Why.RARE, rows) for rows in one.rows_by_kind(blanks).values())
    for kinds, most in _likenesses(one):
        rare = _odd(one.tally(kinds), most)
        yield from (Group(Why.RARE, rows) for rows in one.rows_by_kind(rare, kinds).values())


def _rare_items(one: Field) -> Iterator[Group]:
    """A label that few of the records' lists hold."""
    pairs = zip(one.column.rows, one.column.values, strict=True)
    holders = defaultdict(list)
    for row, items in pairs:
        if type(items) is list and len(items) <= _MOST_STATES:
            for item in items:
                if type(item) is str:
                    holders[item].append(row)
    counts = Counter[Hashable]({item: len(rows) for item, rows in holders.items()})
    return (Group(Why.RARE, holders[str(item)]) for item in _odd(counts, _MOST_STATES))


def _likenesses(one: Field) -> Iterator[tuple[dict[Value, Hashable], int]]:
    """Ways to sort a field's values into kinds, each with the number of rare kinds that are worth showing."""
    if one.numbers:
        if len(one.numbers) < len(one.counts) or min(one.numbers.values()) <= 0:
            yield {spelling: (number > 0, number < 0) for spelling, number in one.numbers.items()}, _MOST_STATES
    elif one.strings:
        yield one.shapes, _MOST_KINDS if one.is_prose else _MOST_STATES
        # How it starts (of a time, its month) and how it ends (a file's type, an address's domain).
        for part in (slice(7),) if one.holds_times else (slice(4), slice(-4, None)):
            probe = one.values[:: len(one.values) // 64 + 1]
            if len({text[part] for text in probe if isinstance(text, str)}) * 2 <= len(probe):
                ends = pooled(map(itemgetter(part), one.strings))
                yield dict(zip(one.strings, ends, strict=True)), _MOST_STATES if one.is_prose and part.stop else 8
        if one.shape_count > 12:
            yield dict(zip(one.strings, without(one.strings, _ALPHANUMERIC), strict=True)), 8


def _odd(counts: Counter[Hashable], most: int, is_state: bool = False) -> list[Hashable]:
    total, covered, typical = counts.total(), 0, 0
    if len(counts) > total // 2 + 1:
        return []
    for typical in sorted(counts.values(), reverse=True):  # the count of the median record's value
        covered += typical
        if covered * 2 >= total:
            break
    if typical < max(8, total / 100):
        return []
    handful = min(_SMALL_GROUP, total * 3 * _RARE_SHARE) if is_state else min(20, total * 2 * _RARE_SHARE)
    limit = min(max(total * _RARE_SHARE, handful), typical / 4)
    rare = [key for key, times in counts.items() if times <= max(limit, 1)]
    return rare if len(rare) <= most else []


def _kinds(one: Field, *, cover: bool) -> Iterator[Group]:
    """An example of each state and of each kind of message."""
    is_state = signals.STATE_KEY.search(one.key)
    kinds = None
    if one.is_prose and one.strings:
        if not (cover or one.column.sparse or signals.MESSAGE_KEY.search(one.key)):
            return
        kinds = one.shapes
    elif one.numbers or Below in one.column.types:
        if len(one.counts) > 12 or not (is_state or signals.tests_for(one.column.path)):
            return
    elif not (cover or is_state) or len(one.counts) > min(_MOST_KINDS if cover else 12, len(one.values) // 2):
        return
    counts = one.tally(kinds) if kinds else one.counts
    if cover or len(counts) <= min(_MOST_KINDS, max(len(one.values) // 3, 12)):
        rarest = sorted(counts, key=counts.__getitem__)[:_MOST_KINDS]
        yield from (Group(Why.KIND, rows) for rows in one.rows_by_kind(rarest, kinds).values())


def _newcomers(one: Field) -> Iterator[Group]:
    """Where a common value first appears, if that is late: a new version, another host."""
    if len(one.counts) <= 12:
        for value, times in one.counts.items():
            first = one.values.index(value)
            if first * times > 10 * len(one.values):
                yield Group(Why.KIND, [one.column.rows[first]])


def _swollen(one: Field) -> Iterator[Group]:
    """Strings longer than the others of their shape. That finds "took 18000 ms" among "took 40 ms"."""
    shapes = one.shapes
    if one.shape_count > _MOST_KINDS:
        return
    lengths: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for (shape, length), times in Counter(zip(shapes.values(), map(len, shapes), strict=True)).items():
        lengths[shape][length] = times
    for shape, counts in lengths.items():
        ranked = sorted(counts.elements(), reverse=True)
        usual = ranked[min(_EXTREMES, len(ranked) // 12)]  # the longest, but for a few
        if ranked[0] >= usual + 2:
            texts = [text for text in shapes if len(text) >= usual + 2 and shapes[text] == shape]
            yield from (Group(Why.OUTLIER, rows) for rows in one.rows_by_kind(texts).values())


def _outliers(one: Field, *, with_ends: bool) -> Iterator[Group]:
    numbers, (low, high) = one.numbers, fences(one.ordered)
    for sign, fence, end in ((1, high, one.ordered[-1]), (-1, low, one.ordered[0])):
        if sign * end > sign * fence:
            beyond = [spelling for spelling, number in numbers.items() if sign * number > sign * fence]
            beyond.sort(key=lambda spelling: -sign * numbers[spelling])
            rows = one.rows_by_kind(beyond)
            far = sum(
                one.counts[spelling] for spelling in beyond if sign * (numbers[spelling] - fence) > 3 * (high - low)
            )
            always = min(max(far, _EXTREMES), 5 * _EXTREMES) if high > low else _EXTREMES
            yield Group(Why.OUTLIER, [row for spelling in beyond for row in rows[spelling]], always)
        elif with_ends and len(numbers) > 12:
            spelling = list(numbers)[list(numbers.values()).index(end)]
            yield Group(Why.KIND, [one.column.rows[one.values.index(spelling)]])
    if not all(map(math.isfinite, numbers.values())):
        strange = [spelling for spelling, number in numbers.items() if not math.isfinite(number)]
        yield from (Group(Why.RARE, rows) for rows in one.rows_by_kind(strange).values())


def _threads(fields: list[Field], errors: list[int]) -> Iterator[Group]:
    """The other records of a failing test or request."""
    failing = set(errors)
    for one in fields:
        if failing and signals.THREAD_KEY.search(one.key) and 1 < len(one.counts) < len(one.values):
            pairs = zip(one.column.rows, one.values, strict=True)
            names = {value for row, value in pairs if row in failing and type(value) in (str, bytes)}
            for rows in one.rows_by_kind(names).values():
                half = _SMALL_GROUP // 2
                yield Group(Why.THREAD, rows if len(rows) <= 2 * half else rows[:half] + rows[-half:], 0)

"""Turns records into columns: nested objects are flattened, nested collections become frames of their own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, repeat

from .cells import KEY, MISSING, OPEN, Below, Path, Value

RARE = 8  # what only one row in this many has is written on that row, by name
_WORTH_COLUMNS = 4  # an object is flattened if one row in this many has it
_SHORT_ARRAY = 8  # records; arrays of one such length are flattened by position
_PROBE = 256  # records that tell whether a long array's objects share their keys
_DEEPEST = 24  # what lies deeper stays JSON in a cell


@dataclass
class Column:
    path: Path
    rows: Sequence[int]  # those that have the column's parent or, in a sparse column, the key itself
    values: list[Value]
    types: set[type]
    sparse: bool = False
    below: "Frame | None" = None  # the records that its `Below` values stand for, end to end


@dataclass
class Frame:
    size: int
    columns: list[Column] = field(default_factory=list)


def records_of(value: Value) -> list[dict[str, Value]] | None:
    """The records of an array of objects, or of an object keyed by id."""
    if type(value) is list:
        if set(map(type, value)) != {dict} or not any(value):
            return None
        return value if len(value) < 2 * _PROBE or _alike(value[:: len(value) // _PROBE]) else None
    if type(value) is dict and len(value) > 2 and type(next(iter(value.values()))) is dict:
        records = list(value.values())
        return records if _alike(records) else None
    return None


def _alike(values: list[Value]) -> bool:
    return set(map(type, values)) == {dict} and 0 < 2 * len(set().union(*values)) <= sum(map(len, values))


def shred(records: list[dict[str, Value]], keys: list[str] | None = None, *, wholly: bool = False) -> Frame:
    """`wholly` also flattens what is too rare to be worth columns in a table."""
    return _Shredder(len(records), wholly, 0).run(records, keys)


class _Shredder:
    def __init__(self, size: int, wholly: bool, depth: int) -> None:
        self.frame, self.wholly, self.depth = Frame(size), wholly, depth

    def run(self, records: list[dict[str, Value]], keys: list[str] | None) -> Frame:
        rows = range(len(records))
        if keys is not None:
            self.frame.columns.append(Column(KEY, rows, list(keys), {str}))
        self._members((), rows, records, Counter(chain.from_iterable(records)))
        return self.frame

    def _members(self, path: Path, rows: Sequence[int], objects: list[dict[str, Value]], keys: Counter[str]) -> None:
        rare = {key for key, times in keys.items() if times * RARE <= self.frame.size}
        # Gathered row by row, since a pass for each rare key would be quadratic.
        holders: dict[str, list[int]] = defaultdict(list)
        if rare:
            for position, shared in enumerate(map(rare.intersection, objects)):
                for key in shared:
                    holders[key].append(position)
        for key in keys:
            if key in rare:
                places = holders[key]
                self._add((*path, key), [rows[i] for i in places], [objects[i][key] for i in places], sparse=True)
            else:
                self._add((*path, key), rows, list(map(dict.get, objects, repeat(key), repeat(MISSING))))

    def _add(self, path: Path, rows: Sequence[int], values: list[Value], *, sparse: bool = False) -> None:
        column = Column(path, rows, values, set(map(type, values)), sparse)
        self.frame.columns.append(column)
        if column.types.isdisjoint((dict, list)) or self.depth + len(path) > _DEEPEST:
            return
        if not (sparse or self.wholly) and len(values) > 1 and values.count(values[0]) == len(values):
            return
        if not (dict in column.types and self._open_objects(column)) and list in column.types:
            self._open_arrays(column)

    def _open_objects(self, column: Column) -> bool:
        chosen = [type(value) is dict and len(value) > 0 for value in column.values]
        objects = list(compress(column.values, chosen))
        keys = Counter(chain.from_iterable(objects))
        # Where the keys are data, such as package names, few objects share one.
        if len(keys) > 2 and (len(objects) == 1 or keys.total() < 0.7 * len(keys) * len(objects)):
            members = list(chain.from_iterable(map(dict.values, objects)))
            if _alike(members):
                self._nest(column, chosen, members, list(chain.from_iterable(objects)))
                return True
        if not self._is_worth_columns(len(objects)):
            return False
        self._members(column.path, self._open(column, chosen), objects, keys)
        return True

    def _open_arrays(self, column: Column) -> None:
        chosen = [type(value) is list and len(value) > 0 for value in column.values]
        arrays = list(compress(column.values, chosen))
        members = list(chain.from_iterable(arrays))
        if records_of(members) is None:
            return
        length, times = Counter(map(len, arrays)).most_common(1)[0]
        even = len(arrays) - times <= (0 if self.wholly else len(arrays) // RARE)
        if even and length <= min(_SHORT_ARRAY, times // 2) and self._is_worth_columns(times):
            chosen = [type(value) is list and len(value) == length for value in column.values]
            arrays = list(compress(column.values, chosen))
            rows = self._open(column, chosen)
            for position, values in enumerate(zip(*arrays, strict=True)):
                self._add((*column.path, position), rows, list(values))
        # Arrays that repeat are cheaper in a legend.
        elif self.wholly or (len(members) > 2 and not _mostly_repeats(arrays)):
            self._nest(column, chosen, members, None)

    def _is_worth_columns(self, holders: int) -> bool:
        return holders > 0 and (self.wholly or holders * _WORTH_COLUMNS >= self.frame.size)

    def _open(self, column: Column, chosen: list[bool]) -> Sequence[int]:
        """Leaves in the column only what is not flattened. Returns the rows that are."""
        if all(chosen) and not column.sparse:
            self.frame.columns.pop()
            return column.rows
        column.values = [OPEN if opened else value for opened, value in zip(chosen, column.values, strict=True)]
        column.types = set(map(type, column.values))
        return list(compress(column.rows, chosen))

    def _nest(self, column: Column, chosen: list[bool], members: list[Value], keys: list[str] | None) -> None:
        pairs = zip(chosen, column.values, strict=True)
        column.values = [Below(len(value)) if nested else value for nested, value in pairs]
        column.types = set(map(type, column.values))
        column.below = _Shredder(len(members), self.wholly, self.depth + len(column.path)).run(members, keys)


def _mostly_repeats(arrays: list[Value]) -> bool:
    probe = arrays[:: len(arrays) // 32 + 1]
    return len(probe) >= 4 and len({repr(array[:16]) for array in probe}) * 4 <= len(probe)

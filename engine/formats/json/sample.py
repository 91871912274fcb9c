"""A collection that may be sampled, examined once however many times a budget is tried."""

from functools import cached_property
from typing import Literal

from refold.engine import tokens
from ..table.cells import Path, Value
from ..table.columns import Column, records_of, shred
from . import dense
from .fields import Field, fields_of
from .notable import Choice, choose

MANY = 100  # records; a collection of no more is acted on item by item
_LARGE = 3000  # tokens in the dense form
_WORTH_IT = 0.7  # a sample that keeps more of the records saves too little for what it hides
_LONGEST_TUPLE = 32

Noun = Literal["record", "string", "number"]


class Sample:
    def __init__(self, value: Value, noun: Noun, beside_text: list[int] | None = None) -> None:
        """`beside_text` is None unless it is a stream; then it lists the records beside other lines."""
        self.value, self.noun, self.beside_text = value, noun, beside_text
        self.keyed = type(value) is dict

    @cached_property
    def records(self) -> list[dict[str, Value]]:
        if self.keyed or type(self.value[0]) is dict:
            return list(self.value.values() if self.keyed else self.value)
        if self.noun == "record":
            names = [f"item {position}" for position in range(len(self.value[0]))]
            return [dict(zip(names, row, strict=True)) for row in self.value]
        return [{"value": item} for item in self.value]

    @cached_property
    def fields(self) -> list[Field]:
        if self.noun == "number":
            return [Field(Column(("value",), range(len(self.value)), self.value, {bytes}))]
        return fields_of(shred(self.records, list(self.value) if self.keyed else None, wholly=True))

    @cached_property
    def choice(self) -> Choice:
        ends = 3 if self.noun == "string" else 2
        choice = choose(self.records, self.fields, stream=self.beside_text is not None, ends=ends)
        choice.rows = list(dict.fromkeys([*choice.rows, *(self.beside_text or [])[:40]]))
        return choice

    @cached_property
    def is_due(self) -> bool:
        """Whether it is sampled when no budget demands it."""
        if len(self.value) <= MANY or not self._is_large():
            return False
        return self.noun == "number" or len(self.choice.rows) <= len(self.value) * _WORTH_IT

    def _is_large(self) -> bool:
        # A floor, which spares most collections being written out. Equal columns are written as one.
        floors = {(len(one.counts), one.values[-1]): _least_tokens(one) for one in self.fields}
        if sum(floors.values()) > _LARGE:
            return True
        text = "\n".join(dense.encode(self.value if self.keyed else self.value[: 2 * _LARGE]))
        return len(text) > 8 * _LARGE or tokens.count(text) > _LARGE

    def keep(self, most: int, *, fill: bool) -> list[int]:
        """The rows to show, in order. `fill` adds ordinary ones, from the start, up to `most`."""
        rows = dict.fromkeys(self.choice.rows[:most])
        if fill:
            for row in range(len(self.value)):
                if len(rows) >= most:
                    break
                rows[row] = None
        return sorted(rows)


def _least_tokens(one: Field) -> int:
    """Each distinct value is written at least once, with a separator."""
    if len(one.counts) > _LARGE:
        return len(one.counts)
    return max(2 * len(one.counts), sum(map(len, one.strings)) // 6)


class Samples:
    def __init__(self, stream: Value, beside_text: list[int]) -> None:
        self._stream, self._beside_text = stream, beside_text
        self._known: dict[int | Path, tuple[Value, Sample | None]] = {}  # holds the value, so that its id stays its own

    def of(self, value: Value, name: Path | None = None) -> Sample | None:
        """None for a mixed array or an ordinary object. A value that is made anew each time needs a name."""
        key = id(value) if name is None else name
        if key not in self._known:
            self._known[key] = value, examine(value, self._beside_text if value is self._stream else None)
        return self._known[key][1]


def examine(value: Value, beside_text: list[int] | None = None) -> Sample | None:
    if records_of(value):
        return Sample(value, "record", beside_text)
    types = set(map(type, value)) if type(value) is list else set()
    if types in ({str}, {bytes}):
        return Sample(value, "string" if str in types else "number")
    if types == {list} and len(set(map(len, value))) == 1 and 0 < len(value[0]) <= _LONGEST_TUPLE:
        return Sample(value, "record")
    return None

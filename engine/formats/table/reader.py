"""Reads a table back into records. It knows only the text, so it can check the encoder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, repeat

from .cells import (
    DECODER,
    KEY,
    MISSING,
    NAME,
    OPEN,
    STRING,
    Below,
    Mark,
    Path,
    Value,
    read_any,
    read_column,
    read_name,
    write_name,
)

_HEADER = re.compile(rf"(?:({NAME}):)?\[([0-9]+)\]\{{")
_FIELD = re.compile(rf"({NAME}(?:={NAME})*+):([a-z]+)\??(:__dict:[0-9]+)?([,}}])")
_NAME = re.compile(NAME)
_STRING = re.compile(STRING)
_NEXT_ENCLOSED = re.compile(r',["\[{]')


def decode(lines: Sequence[str], start: int = 0) -> tuple[Value, int]:
    """The records of the table at `lines[start]`, and the position after it. ValueError if it is malformed."""
    try:
        table, position = _read_head(lines, start, "")
        end = position + table.all_rows()
        if end > len(lines):
            raise ValueError("the table has fewer rows than its header says")
        if table.children:
            remaining = iter(lines[position:end])
            for _ in range(table.size):
                table.take_row(remaining)
        else:
            table.take_flat(lines[position:end])
        keys, records = table.records()
    except (LookupError, StopIteration, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the table is malformed: {error!r}") from error
    return _collection(keys, records), end


def _collection(keys: list[str] | None, records: list[Value]) -> Value:
    return records if keys is None else dict(zip(keys, records, strict=True))


def _plain(values: list[Value]) -> list[Value]:
    types = set(map(type, values))
    if Below in types or (Mark in types and OPEN in values):
        raise ValueError("a + stands for columns or rows that the table lacks")
    return values


@dataclass
class _Field:
    paths: list[Path]
    kind: str
    legend: dict[str, str]


@dataclass
class _Node:
    """One key of the records, with what the table says of it."""

    values: list[Value] | None = None
    named: dict[int, Value] = field(default_factory=dict)  # by row
    members: "dict[str | int, _Node]" = field(default_factory=dict)

    def at(self, path: Path) -> "_Node":
        node = self
        for step in path:
            node = node.members.setdefault(step, _Node())
        return node

    def build(self, shared: Value, size: int) -> list[Value]:
        if self.values is not None and not self.members and shared is MISSING and not self.named:
            return _plain(self.values)
        values = self._assemble(shared, size) if self.members else [shared] * size
        if self.values is not None:
            values = [inner if own is OPEN else own for inner, own in zip(values, self.values, strict=True)]
        for row, value in self.named.items():
            values[row] = value
        return _plain(values)

    def _assemble(self, shared: Value, size: int) -> list[Value]:
        if isinstance(next(iter(self.members)), int):
            given = dict(enumerate([] if shared is MISSING else shared))
            positions = range(len(given.keys() | self.members.keys()))
            items = [self.members.get(i, _Node()).build(given.get(i, MISSING), size) for i in positions]
            if any(MISSING in column for column in items):
                # Only rows without the array lack its items.
                items = [[{} if item is MISSING else item for item in column] for column in items]
            return list(map(list, zip(*items, strict=True)))
        common = {} if shared is MISSING else shared
        objects: list[Value] = list(map(dict.copy, repeat(common, size)))
        for key, node in self.members.items():
            if node.values is None and not node.members:
                changes: Iterator[tuple[int, Value]] = zip(node.named, _plain([*node.named.values()]), strict=True)
            else:
                changes = enumerate(node.build(common.get(key, MISSING), size))
            for row, value in changes:
                if value is MISSING:
                    objects[row].pop(key, None)
                else:
                    objects[row][key] = value
        return objects


@dataclass
class _Table:
    size: int
    fields: list[_Field]
    shared: Value
    prefix: str  # what each row starts with
    children: "dict[Path, _Table]" = field(default_factory=dict)
    cells: list[str] = field(default_factory=list)  # row after row
    named: dict[str, dict[int, Value]] = field(default_factory=lambda: defaultdict(dict))
    counted_in: dict[Path, int] = field(default_factory=dict)  # the field that counts each child's rows
    order: int = 0  # among its parent's children

    def all_rows(self) -> int:
        return self.size + sum(child.all_rows() for child in self.children.values())

    def take_flat(self, lines: Sequence[str]) -> None:
        joined = ",".join(lines)
        if joined.count(",") + 1 == len(self.fields) * self.size:
            self.cells = joined.split(",")
        else:
            for line in lines:
                self._take_cells(line)

    def take_row(self, lines: Iterator[str]) -> None:
        line = next(lines)
        if not line.startswith(self.prefix):
            raise ValueError(f"a row does not start with {self.prefix!r}")
        cells, named = self._take_cells(line[len(self.prefix) :])
        if not self.children:
            return
        counts = {path: read_any(cells[index]) for path, index in self.counted_in.items()}
        counts.update({read_name(name): value for name, value in named.items()})
        for path in sorted(counts.keys() & self.children.keys(), key=lambda path: self.children[path].order):
            if type(count := counts[path]) is Below:
                for _ in range(count.rows):
                    self.children[path].take_row(lines)

    def _take_cells(self, line: str) -> tuple[list[str], dict[str, Value]]:
        width, named = len(self.fields), {}
        cells = line.split(",")
        if len(cells) != width:
            cells, position = _split(line, width)
            while position <= len(line):
                name = _expect(_NAME, line, position)[0]
                start = position + len(name) + 1
                position = _cell_end(line, start) + 1
                named[name] = self.named[name][len(self.cells) // width] = read_any(line[start : position - 1])
        self.cells += cells
        return cells, named

    def records(self) -> tuple[list[str] | None, list[Value]]:
        if len(self.cells) != self.size * len(self.fields):
            raise ValueError("the rows do not match the header")
        root = _Node()
        for index, column in enumerate(self.fields):
            values = read_column(column.kind, self.cells[index :: len(self.fields)], column.legend)
            for path in column.paths:
                root.at(path).values = values
        self.cells = []
        for name, by_row in self.named.items():
            root.at(read_name(name)).named = by_row
        for path, child in self.children.items():
            _attach(root.at(path), *child.records())
        keys = root.members.pop(KEY[0], _Node()).values
        if keys and set(map(type, keys)) != {str}:
            raise ValueError("a key is not a string")
        return keys, root.build({} if self.shared is MISSING else self.shared, self.size)


def _attach(node: _Node, keys: list[str] | None, records: list[Value]) -> None:
    remaining_keys, remaining = iter(keys or ()), iter(records)

    def filled(value: Value) -> Value:
        if type(value) is not Below:
            return value
        return _collection(keys and list(islice(remaining_keys, value.rows)), list(islice(remaining, value.rows)))

    if node.values is not None:
        node.values = list(map(filled, node.values))
    node.named = {row: filled(value) for row, value in node.named.items()}


def _read_head(lines: Sequence[str], position: int, indent: str) -> tuple[_Table, int]:
    line = lines[position]
    header = _expect(_HEADER, line, len(indent))
    fields, end, more = [], header.end(), True
    while more:
        found = _expect(_FIELD, line, end)
        end, more, names = found.end(), found[4] == ",", _NAME.findall(found[1])
        legend = {}
        if found[3]:
            position += 1
            legend = _read_legend(lines[position].removeprefix(f"{indent}@{names[0]}=["))
        fields.append(_Field(list(map(read_name, names)), found[2], legend))
    shared = DECODER.decode(line[end:].partition("=")[2]) if end < len(line) else MISSING
    table = _Table(int(header[2]), fields, shared, indent)
    position += 1
    while position < len(lines) and lines[position].startswith(f"{indent} "):
        path = read_name(_expect(_HEADER, lines[position], len(indent) + 1)[1])
        child, position = _read_head(lines, position, f"{indent} ")
        child.order = len(table.children)
        table.children[path] = child
    if len(table.children) > 1:
        for path, child in table.children.items():
            child.prefix += f"{write_name(path[-1:])}: "
    table.counted_in = {path: i for i, one in enumerate(fields) for path in one.paths if path in table.children}
    return table, position


def _read_legend(entries: str) -> dict[str, str]:
    entries, legend, position = entries.removesuffix("]"), {}, 0
    while position < len(entries):
        start = entries.index(":", position) + 1
        end = _cell_end(entries, start)
        legend[f"@{entries[position : start - 1]}"] = entries[start:end]
        position = end + 1
    return legend


def _split(line: str, width: int) -> tuple[list[str], int]:
    """The first `width` cells, and the position after the comma that follows them."""
    cells: list[str] = []
    position = 0
    while len(cells) < width:
        if position > len(line):
            raise ValueError("a row has too few cells")
        if line.startswith(('"', "[", "{"), position):
            run = [line[position : _cell_end(line, position)]]
        else:
            enclosed = _NEXT_ENCLOSED.search(line, position)
            run = line[position : enclosed.start() if enclosed else None].split(",")[: width - len(cells)]
        cells += run
        position += sum(map(len, run)) + len(run)
    return cells, position


def _cell_end(line: str, start: int) -> int:
    if line.startswith('"', start):
        return _expect(_STRING, line, start).end()
    if line.startswith(("[", "{"), start):
        return DECODER.raw_decode(line, start)[1]
    comma = line.find(",", start)
    return len(line) if comma < 0 else comma


def _expect(pattern: re.Pattern[str], line: str, position: int) -> re.Match[str]:
    if found := pattern.match(line, position):
        return found
    raise ValueError(f"unexpected text in a table: {line[position : position + 40]!r}")

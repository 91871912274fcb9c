"""The dense form of a whole document: compact JSON, in which a table stands for a collection of records."""

import re
from itertools import groupby
from operator import eq

from refold.engine import tokens
from refold.engine.document import Reverted
from refold.engine.options import MAX_BYTES
from .. import table
from ..table.cells import DECODER, Value, compact
from ..table.columns import records_of

_SURELY_A_TABLE = 16  # records; fewer are weighed against compact JSON
_SHORTEST_TABLE = 120  # characters, as compact JSON
_DEEPEST = 24  # what lies deeper stays compact JSON
_RUNS_GAIN = 40  # characters

_TABLE = re.compile(r"\[[0-9]+\]\{")
_RUNS = re.compile(r"\[[0-9]+\]: ")
_SLOT = "\0\0table"  # the key of the object that holds a table's place while the rest is parsed


def write(value: Value) -> list[str]:
    """The dense form's lines, checked by decoding them. Raises Reverted."""
    lines = encode(value)
    try:
        same = decode(lines) == value
    except ValueError as error:
        raise Reverted(f"the dense form does not decode: {error}") from error
    if not same:
        raise Reverted("the dense form decodes to another value")
    return lines


def encode(value: Value) -> list[str]:
    return (_with_tables(value, 0) or compact(value)).strip("\0").replace("\0", "\n").split("\n")


def _with_tables(value: Value, depth: int) -> str | None:
    """None where compact JSON is all that there is to write. A NUL stands at each end of a table."""
    if depth > _DEEPEST:
        return None
    if len(value) > 1 and records_of(value):
        plain = None if len(value) >= _SURELY_A_TABLE else compact(value)
        if plain and len(plain) < _SHORTEST_TABLE:
            return None
        rows = "\n".join(table.encode(value))
        if not plain or len(rows) < 0.6 * len(plain) or tokens.count(rows) + 2 < tokens.count(plain):
            return f"\0{rows}\0"
    keyed = type(value) is dict
    members = value.values() if keyed else value
    types = set(map(type, members))
    if types.isdisjoint((dict, list)):
        return _with_runs(value) if types == {bytes} and not keyed and len(value) >= 12 else None
    inner = [_with_tables(member, depth + 1) if type(member) in (dict, list) else None for member in members]
    if not any(inner):
        return None
    parts = [written or compact(member) for written, member in zip(inner, members, strict=True)]
    if keyed:
        return "{" + ",".join(f"{compact(key)}:{part}" for key, part in zip(value, parts, strict=True)) + "}"
    return f"[{','.join(parts)}]"


def _with_runs(numbers: list[bytes]) -> str | None:
    if sum(map(eq, numbers, numbers[1:])) < len(numbers) / 16:
        return None
    runs = [(number, len(list(run))) for number, run in groupby(numbers)]
    sign = "×".encode()
    parts = [b"%b%b%d" % (n, sign, k) if (k - 1) * len(n) > 1 else n if k == 1 else n + b"," + n for n, k in runs]
    written = b",".join(parts).decode()
    saved = sum(map(len, numbers)) + len(numbers) - len(written)
    return f"\0[{len(numbers)}]: {written}\0" if saved > _RUNS_GAIN else None


def decode(lines: list[str]) -> Value:
    """Raises ValueError."""
    blocks: list[Value] = []
    outline, position = [], 0
    while position < len(lines):
        line = lines[position]
        if _TABLE.match(line):
            block, position = table.decode(lines, position)
        elif runs := _RUNS.match(line):
            block, position = _read_runs(line[runs.end() :]), position + 1
        else:
            outline.append(line)
            position += 1
            continue
        outline.append(compact({_SLOT: b"%d" % len(blocks)}))
        blocks.append(block)
    value = DECODER.decode("".join(outline))
    return _filled(value, blocks, 0) if blocks else value


def _read_runs(text: str) -> list[bytes]:
    numbers: list[bytes] = []
    for run in text.split(","):
        number, _, times = run.partition("×")
        if len(numbers) + int(times or 1) > MAX_BYTES:
            raise ValueError("a run is longer than any input")
        numbers += [number.encode()] * int(times or 1)
    return numbers


def _filled(value: Value, blocks: list[Value], depth: int) -> Value:
    if type(value) is dict and _SLOT in value:
        return blocks[int(value[_SLOT])]
    if type(value) in (dict, list) and depth <= _DEEPEST:
        for key, member in value.items() if type(value) is dict else enumerate(value):
            if type(member) in (dict, list):
                value[key] = _filled(member, blocks, depth + 1)
    return value

"""Values, and how one is spelled as compact JSON or as a table's cell.

A number is the `bytes` of its spelling. So it is never rounded, and `==` tells 1, 1.0, "1" and true apart.
"""

import json
import re
from collections.abc import Callable, Sequence
from enum import Enum
from json.encoder import encode_basestring
from typing import Any, NamedTuple

Value = Any  # str, bytes (a number), bool, None, or a list or dict of them
Path = tuple[str | int, ...]


class Mark(Enum):
    MISSING = "\\N"
    OPEN = "+"  # an object or short array whose members have columns of their own

    __hash__ = object.__hash__  # Enum's own is Python code, and columns are hashed in bulk


MISSING, OPEN = Mark.MISSING, Mark.OPEN


class Below(NamedTuple):
    """A collection whose records follow their parent's row."""

    rows: int


class RepeatedKey(ValueError):
    """An object has a key twice, and a dict would drop one."""


def _object(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise RepeatedKey("an object has the same key twice")
    return members


DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode
)

# The C encoder cannot write raw text, so a number passes through it as a string between noncharacters.
_BEFORE, _AFTER = "\ufdd0\uffff\ufdd1", "\ufdd2\uffff\ufdd3"
_ENCODER = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    separators=(",", ":"),
    default=lambda number: f"{_BEFORE}{number.decode()}{_AFTER}",
)
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# What would read as another cell, as nested JSON, as a legend's index or as a gap.
_NEEDS_QUOTES = re.compile(r'[",\\]|^(?:[ \[{…]|@[0-9]|$)| $')
_SIGNS_OF_QUOTES = ('"', "\\", ",,", ", ", " ,", ",[", ",{", ",…", ",@")
_BARE_NAME = re.compile(r'(?!\$key$)[^\s",.:=\\\[\]{}](?:[^",.:=\\\[\]{}]*[^\s",.:=\\\[\]{}])?')
_LITERAL_MISSING = '"\\N"'
_FIXED = {None: "", True: "true", False: "false", MISSING: MISSING.value, OPEN: OPEN.value}
_FIXED_VALUES = {cell: value for value, cell in _FIXED.items()}

VERBATIM = "\ufdd4"  # starts a string that stands for a value of another language
KEY: Path = (-1,)  # the column that holds the keys of an object of records
STRING = r'"(?:[^"\\]++|\\.)*+"'
NAME = rf'(?:{STRING}|\[[0-9]+\]|[^",:=\\\[\]{{}}]++)++'
_STEP = re.compile(rf'({STRING})|\[([0-9]+)\]|([^".\[]+)')


def compact(value: Value) -> str:
    """JSON on one line, without spaces."""
    if type(value) is bytes:
        return value.decode()
    if type(value) is list and value and type(value[0]) is bytes and set(map(type, value)) == {bytes}:
        return f"[{b','.join(value).decode()}]"
    if type(value) is str:
        text = encode_basestring(value)
    else:
        text = _ENCODER.encode(value).replace(f'"{_BEFORE}', "").replace(f'{_AFTER}"', "")
    return text if text.isascii() else _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write_name(path: Path) -> str:
    if path == KEY:
        return "$key"
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step if _is_bare_name(step) else compact(step)}" for step in path
    )
    return "".join(steps).removeprefix(".")


def _is_bare_name(key: str) -> bool:
    return key.isprintable() and not key.startswith("…") and _BARE_NAME.fullmatch(key) is not None


def read_name(name: str) -> Path:
    if name == "$key":
        return KEY
    steps = _STEP.findall(name)
    if not steps:
        raise ValueError(f"{name!r} names no column")
    return tuple(DECODER.decode(quoted) if quoted else int(index) if index else bare for quoted, index, bare in steps)


def write_any(value: Value) -> str:
    """A cell that shows its own type: strings are quoted."""
    if value is None or type(value) in (bool, Mark):
        return _FIXED[value]
    if type(value) is Below:
        return f"+{value.rows}"
    return _LITERAL_MISSING if value == MISSING.value else compact(value)


def read_any(cell: str) -> Value:
    if cell in _FIXED_VALUES:
        return _FIXED_VALUES[cell]
    if cell[0] == "+":
        return Below(int(cell))
    return MISSING.value if cell == _LITERAL_MISSING else DECODER.decode(cell)


def _write_text(value: Value) -> str:
    bare = type(value) is str and value.isprintable() and not _NEEDS_QUOTES.search(value)
    return value if bare else write_any(value)


def _read_text(cell: str) -> Value:
    return cell if cell and cell[0] not in '"\\' else read_any(cell)


def _read_number(cell: str) -> Value:
    return _FIXED_VALUES[cell] if cell in _FIXED_VALUES else cell.encode()


def write_column(values: list[Value], types: set[type]) -> tuple[str, list[str]]:
    """The column's type, and its cells."""
    present = types - {type(None), Mark}
    if Mark in types and OPEN in values:
        present.add(dict)
    if present == {str} and not all(value[:1] == VERBATIM for value in values if type(value) is str):
        if len(types) == 1 and _all_bare(values):
            return "str", values
        return "str", _each_distinct(_write_text, values)
    if present == {bytes}:
        cells = list(map(bytes.decode, values)) if len(types) == 1 else _each_distinct(write_any, values)
        return "num" if "".join(cells).replace(MISSING.value, "").strip("-0123456789") else "int", cells
    if types.isdisjoint((list, dict)):
        cells = _each_distinct(write_any, values)
    else:
        spellings = list(map(repr, values))
        written = {key: write_any(value) for key, value in dict(zip(spellings, values, strict=True)).items()}
        cells = list(map(written.__getitem__, spellings))
    return "rows" if Below in types else "bool" if present == {bool} else "any", cells


def read_column(kind: str, cells: Sequence[str], legend: dict[str, str]) -> list[Value]:
    if legend:
        cells = list(map(legend.get, cells, cells))
    if kind not in ("str", "int", "num"):
        return _each_distinct(read_any, cells)
    joined = "".join(cells)
    if "\\" in joined or '"' in joined or "" in cells:
        return _each_distinct(_read_text if kind == "str" else _read_number, cells)
    return list(cells) if kind == "str" else list(map(str.encode, cells))


def _all_bare(strings: list[str]) -> bool:
    joined = f",{','.join(strings)},"
    if joined.count(",") != len(strings) + 1 or not joined.isprintable():
        return False
    return not any(sign in joined for sign in _SIGNS_OF_QUOTES)


def _each_distinct(convert: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    converted = {item: convert(item) for item in set(items)}
    return list(map(converted.__getitem__, items))

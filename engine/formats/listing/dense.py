"""Each shape of listing, written densely."""

import re
from collections.abc import Callable, Iterator, Sequence

from . import columns, prefix, records
from .shapes import BRANCH, Shape

_BLOCK = 1 << 20  # characters handled at once, to bound memory
_DRAWING = re.compile(rf"(?m)^(?:{BRANCH}|[ \xa0]*+│[│ \xa0]*+)")
_PADDED_STAT = re.compile(r"(?m)^( \S++) ++\| ++(?=\d|Bin)")
_PADDED_SIZE = re.compile(rf"(?m)^ *({prefix.SIZE}) (?=\S+$)")


def write(shape: Shape, text: str) -> str:
    """`text` ends with a line feed, and so does the result."""
    transform, boundary = _TRANSFORMS[shape]
    dense = "".join(map(transform, _blocks(text, boundary) if boundary else [text]))
    return min(dense, text, key=len)


def places(shape: Shape, text: str, dense: str) -> Sequence[int]:
    """For each dense line, its line in the text. Empty where lines were joined."""
    if dense == text or shape is Shape.TREE:
        return range(1, text.count("\n") + 1)
    found = prefix.places_of_hits(dense) if shape is Shape.HITS else ()
    return found if found and found[-1] == text.count("\n") else ()


def _blocks(text: str, boundary: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find(boundary, start + _BLOCK) + 1 or len(text)
        yield text[start:end]
        start = end


def _paths(text: str) -> str:
    if " | " in text:
        text = _PADDED_STAT.sub(r"\1 | ", text)
    return prefix.paths(_PADDED_SIZE.sub("\\1\t", text) if text.startswith("  ") else text)


def _tree(text: str) -> str:
    """The drawing is padding: a name's column already gives its depth."""
    return _DRAWING.sub(lambda drawing: " " * len(drawing[0]), text)


def _tables(text: str) -> str:
    lines = text.split("\n")
    parts: list[str] = []
    done = 0
    for grid, start, end in columns.find(lines):
        parts += [*(f"{line}\n" for line in lines[done:start]), grid.write()]
        done = end
    return "".join(parts) + "\n".join(lines[done:])


def _delimited(text: str) -> str:
    header, _, body = text.partition("\n")
    parts: list[str] = []
    for block in _blocks(body, "\n"):
        found = columns.delimited([header, *block.split("\n")[:-1]])
        if not found:
            return text
        grid, has_header = found
        if parts and not has_header:
            grid.rows = grid.rows[1:]
        parts.append(grid.write())
    return "".join(parts) or text


# Each transform, and where a long text may be cut for it.
_TRANSFORMS: dict[Shape, tuple[Callable[[str], str], str | None]] = {
    Shape.HITS: (prefix.hits, "\n"),
    Shape.PATHS: (_paths, "\n"),
    Shape.TREE: (_tree, "\n"),
    Shape.LONG: (records.long_listing, "\n"),
    Shape.HISTORY: (records.history, "\ncommit "),
    Shape.TABLES: (_tables, None),
    Shape.DELIMITED: (_delimited, None),
    Shape.DENSE: (str, None),
}

"""A line's shape is the line with every number made 0. Most output has few."""

import re
import string
from array import array
from collections import Counter
from collections.abc import Sequence

from . import classify

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_LOWER_CASE = (string.ascii_lowercase + string.digits).encode()
_BATCH = r"((?s:.{0,262144})[^\n]{0,999999}+)[^\n]*+\n?"  # of an endless line, only the start
# Past so many shapes, one more of a much-repeated outline takes the shape of the outline's last.
_MANY_SHAPES, _PER_OUTLINE = 20_000, 200


def of(text: str) -> tuple[list[str], Sequence[int]]:
    """The distinct shapes, and which of them each line has."""
    numbering: dict[bytes, int] = {}
    sizes, full = Counter[bytes](), dict[bytes, int]()  # of each outline: how many shapes it has, and its last
    shape_of = array("i")
    for batch in re.finditer(_BATCH, text):
        data = batch[1].replace("\xa0", " ").encode(errors="replace")
        zeroed = data.translate(_ZEROED).split(b"\n")
        distinct = dict.fromkeys(zeroed)
        short = b"\n".join(distinct).replace(b"0000", b"0").replace(b"000", b"0").replace(b"00", b"0")
        shapes = dict(zip(distinct, short.split(b"\n"), strict=True))
        if len(numbering) <= _MANY_SHAPES:
            numbers = {line: numbering.setdefault(shape, len(numbering)) for line, shape in shapes.items()}
            shape_of.extend(map(numbers.__getitem__, zeroed))
            continue
        for shape, outline in zip(map(shapes.__getitem__, zeroed), _outlines(data), strict=True):
            if outline not in full and shape not in numbering:
                numbering[shape], sizes[outline] = len(numbering), sizes[outline] + 1
                full.update({outline: numbering[shape]} if sizes[outline] >= _PER_OUTLINE else {})
            shape_of.append(full[outline] if outline in full else numbering[shape])
    del shape_of[text.count("\n") + 1 :]  # the last batch is empty
    return [shape.decode() for shape in numbering], shape_of


def _outlines(data: bytes) -> list[bytes]:
    """An outline is a line's punctuation, capitals and alarm words. It bounds the work where every line differs."""
    for word in sorted(classify.telling_vocabulary(data)):
        data = data.replace(word, word.upper())
    return data.translate(None, _LOWER_CASE).split(b"\n")

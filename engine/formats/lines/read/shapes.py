"""A line's shape is the line with every number made 0. Most output has few."""

import string
from collections import Counter

from . import classify

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_LOWER_CASE = (string.ascii_lowercase + string.digits).encode()
_BATCH = 1 << 18
# Past so many shapes, one more of a much-repeated outline takes the shape of the outline's last.
_MANY_SHAPES, _PER_OUTLINE = 20_000, 200


def of(text: str) -> tuple[list[str], list[int]]:
    """The distinct shapes, and which of them each line has."""
    numbering: dict[bytes, int] = {}
    outlines = _Outlines(numbering)
    shape_of: list[int] = []
    start = 0
    while start <= len(text):
        end = text.find("\n", start + _BATCH)
        end = len(text) if end < 0 else end
        batch = text[start:end].replace("\xa0", " ").encode(errors="replace")
        if len(numbering) > _MANY_SHAPES:
            shape_of += outlines.number(batch)
        else:
            shapes = _zeroed(batch).split(b"\n")
            for shape in dict.fromkeys(shapes):
                numbering.setdefault(shape, len(numbering))
            shape_of += map(numbering.__getitem__, shapes)
        start = end + 1
    return [shape.decode() for shape in numbering], shape_of


def _zeroed(data: bytes) -> bytes:
    return data.translate(_ZEROED).replace(b"0000", b"0").replace(b"000", b"0").replace(b"00", b"0")


class _Outlines:
    """An outline is a line's punctuation, capitals and alarm words. It bounds the work where every line differs."""

    def __init__(self, numbering: dict[bytes, int]) -> None:
        self.numbering = numbering
        self.sizes: Counter[bytes] = Counter()
        self.full: dict[bytes, int] = {}

    def number(self, batch: bytes) -> list[int]:
        marked = batch
        for word in sorted(classify.telling_vocabulary(batch)):
            marked = marked.replace(word, word.upper())
        outlines = marked.translate(None, _LOWER_CASE).split(b"\n")
        numbers = [self.full.get(outline, -1) for outline in outlines]
        if -1 in numbers:
            lines = batch.split(b"\n")
            for index, outline in enumerate(outlines):
                if numbers[index] < 0:
                    numbers[index] = self.full.get(outline) or self._admit(_zeroed(lines[index]), outline)
        return numbers

    def _admit(self, shape: bytes, outline: bytes) -> int:
        if shape not in self.numbering:
            self.numbering[shape] = len(self.numbering)
            self.sizes[outline] += 1
            if self.sizes[outline] >= _PER_OUTLINE:
                self.full[outline] = self.numbering[shape]
        return self.numbering[shape]

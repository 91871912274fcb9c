"""Tells the lines of a note that its author wrote from those that a tool printed. In doubt, the author did."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto


class Line(Enum):
    BLANK = auto()
    FENCED = auto()
    PROSE = auto()
    OUTPUT = auto()


_FENCE = re.compile(r"\s*(?:[-*>] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,}(?=\s*[\w+-]*\s*$))")
_MARKDOWN = re.compile(r" {0,3}(?:[-*+•] \S|\d{1,2}[.)] \S|#{1,6} \S|\|.*\|\s*$)")
_INLINE_CODE = re.compile(r"`[^`]+`")
_WORD = re.compile(r"[(\[\"'“‘*_@¿¡]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\]\"'”’*_.,:;!?]*|[^\0-\u036f\u2190-\u2bff].*")
_NUMBER = re.compile(r"\d+")
_SENTENCE_ENDS = tuple(".!?:。！？：")
_REPEATS = 4  # an author seldom opens this many unfinished sentences with one word


def classify(lines: Sequence[str]) -> list[Line]:
    """`lines` have no colour codes."""
    shapes = [_NUMBER.sub("0", line.strip()) for line in lines]
    repeats = Counter(shapes)
    openings = Counter(shape.split(maxsplit=1)[0] for shape in shapes if shape)
    kinds: list[Line] = []
    fence, in_hunk = "", False
    for line, shape in zip(lines, shapes, strict=True):
        in_hunk = line.startswith("@@ ") or (in_hunk and line.startswith(("+", "-", " ", "\\")))
        if fence:
            kind = Line.FENCED
            fence = "" if shape.startswith(fence) and not shape.strip(fence[0]) else fence
        elif in_hunk:
            kind = Line.OUTPUT
        elif opened := _FENCE.match(line):
            kind, fence = Line.FENCED, opened[1]
        elif not shape:
            kind = Line.BLANK
        elif _MARKDOWN.match(line) and repeats[shape] < _REPEATS:
            kind = Line.PROSE
        else:
            continues = bool(kinds) and kinds[-1] is Line.PROSE
            is_prose = (continues or not line.startswith(("  ", "\t"))) and repeats[shape] < _REPEATS
            kind = Line.PROSE if is_prose and _is_wordy(shape) and not _is_record(shape, openings) else Line.OUTPUT
        kinds.append(kind)
    return kinds


def _is_wordy(line: str) -> bool:
    pieces = _INLINE_CODE.sub("code", line).split()
    return 2 * sum(1 for piece in pieces if _WORD.fullmatch(piece)) >= len(pieces)


def _is_record(line: str, openings: Counter[str]) -> bool:
    """One of many lines that open alike, with a time, a level or a verb such as Compiling."""
    opening = line.split(maxsplit=1)[0]
    return openings[opening] >= _REPEATS and not (_WORD.fullmatch(opening) and line.endswith(_SENTENCE_ENDS))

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
    UNSURE = auto()  # may be folded with the output around it, but must stay in view


_FENCE = re.compile(r"[^`]*(`{3,})[^`]*$| {0,3}(~{3,4})[\w +-]*$")  # more tildes are a compiler's underline
_MARKDOWN = re.compile(r" {0,3}(?:[-*+•] \S|\d{1,2}[.)] \S|#{1,6} \S|\|.*\|\s*$)")
_INLINE_CODE = re.compile(r"`[^`]+`")
# Letters between punctuation, or anything in a script past Latin, some of which have no spaces.
_WORD = re.compile(r"[(\[\"'“‘*_@¿¡]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\]\"'”’*_.,:;!?]*|(?=\w)[^\0-\u036f].*")
_NUMBER = re.compile(r"\d+")
_SENTENCE_ENDS = tuple(".!?:。！？：")
_REPEATS = 4  # an author seldom opens this many lines alike
_SOME_WORDS, _WORDY, _VERY_WORDY = 0.3, 0.5, 0.8  # shares of a line's pieces that are words


def classify(lines: Sequence[str]) -> list[Line]:
    """`lines` have no colour codes."""
    shapes = [_NUMBER.sub("0", line.strip()) for line in lines]
    repeats = Counter(shapes)
    openings: Counter[str] = Counter()
    for shape, times in repeats.items():
        openings[shape.partition(" ")[0]] += times
    reads_as_prose = {shape: _is_prose(shape, times, openings) for shape, times in repeats.items() if shape}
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
            kind, fence = Line.FENCED, opened[1] or opened[2]
        elif not shape:
            kind = Line.BLANK
        else:
            is_payload = line.startswith(("  ", "\t")) and kinds[-1:] != [Line.PROSE]
            is_prose = _MARKDOWN.match(line) or (reads_as_prose[shape] and not is_payload)
            kind = Line.PROSE if is_prose else Line.OUTPUT
        kinds.append(kind)
    written = [index for index, shape in enumerate(shapes) if shape]
    for edge in written[:1] + written[-1:]:  # where an author is most likely to write
        is_rare = openings[shapes[edge].partition(" ")[0]] < _REPEATS
        if kinds[edge] is Line.OUTPUT and is_rare and _share_of_words(shapes[edge]) >= _SOME_WORDS:
            kinds[edge] = Line.UNSURE
    return kinds


def _share_of_words(line: str) -> float:
    pieces = _INLINE_CODE.sub("code", line).split()
    return sum(1 for piece in pieces if _WORD.fullmatch(piece)) / len(pieces)


def _is_prose(line: str, times: int, openings: Counter[str]) -> bool:
    pieces, share = line.split(), _share_of_words(line)
    if share < _WORDY or openings[line.partition(" ")[0]] < _REPEATS:
        return share >= _WORDY
    # One of many lines that open alike is a tool's record, unless it reads like a sentence.
    if not _WORD.fullmatch(pieces[0]) or (pieces[0].isupper() and len(pieces[0]) > 2):
        return False
    return line.endswith(_SENTENCE_ENDS) or (times < _REPEATS and share >= _VERY_WORDY and len(pieces) > 3)

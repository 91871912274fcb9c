"""Tells the lines that a person wrote from those that a tool printed. In doubt, the person did."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Line(Enum):
    BLANK = auto()
    FENCED = auto()
    PROSE = auto()
    OUTPUT = auto()
    UNSURE = auto()  # may be folded with the output around it, but must stay in view


# A longer or indented run of tildes with no language after it is a compiler's underline, unless it comes
# again and no output stands above it.
_FENCE = re.compile(r"[^`]*(`{3,})[^`]*$| *(~{3,})(?= ?[a-z{])[^~^]*$| {0,3}(~{3,4})[\w +-]*$")
_TILDES = re.compile(r" *(~{3,})$")
# What a person does not write on line after line: a clock to the second, a level, an address, a place in a file.
_STAMP = re.compile(
    r"\d:\d\d:\d\d|\d\.\d{6}|\b1\d{9}|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\[(?:debug|info|warn|error)"
    r"|\blevel\W{1,4}\w|\.\d{1,3}\.\d{1,3}\.\d|\w\.[a-z]{1,4}[:(]\d|\d ?[mµn]s\b|\b0x[0-9a-f]{4}"
)
_MARKDOWN = re.compile(r"[-*+•] \S|\d{1,2}[.)] \S|#{1,6} \w+(?: |$)|\|.*\|$")
# JSON, a banner, an assignment.
_MACHINE = re.compile(r'\[?\{"|\["|[=_-]{8,} |\w+ = ')
_LOCATION = re.compile(r"\S+\.\w+[:(]0")
_INLINE_CODE = re.compile(r"`[^`]+`")
# Letters between punctuation, or anything in a script past Latin, some of which have no spaces.
_WORD = re.compile(r"[(\[\"'“‘*_@¿¡]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\]\"'”’*_.,:;!?]*|(?=\w)[^\0-\u036f].*")
_NUMBER = re.compile(r"\d+")
_SENTENCE_ENDS = tuple(".!?:。！？：")
_HEADING_OR_PAUSE = re.compile(r"^#{1,6}\s|[。、，]")  # the pauses of scripts that have no spaces
_SENTENCE_PIECES = 8
_REPEATS = 4  # an author seldom writes this many lines alike
_SOME_WORDS, _WORDY, _VERY_WORDY = 0.3, 0.5, 0.8  # shares of a line's pieces that are words


class _Wording(NamedTuple):
    """What a line is made of."""

    opening: str  # its first piece; all places in files count as one
    template: str  # its words alone
    pieces: int
    share: float


def classify(lines: Sequence[str]) -> list[Line]:
    """`lines` have no colour codes."""
    shapes = [_NUMBER.sub("0", line.strip()) for line in lines]
    readings = _read_each(Counter(filter(None, shapes)))
    kinds: list[Line] = []
    fence, in_hunk, last = "", False, Line.BLANK
    last_at = {line: index for index, line in enumerate(lines)}
    for index, (line, shape) in enumerate(zip(lines, shapes, strict=True)):
        in_hunk = line.startswith("@@ ") or (in_hunk and line.startswith(("+", "-", " ", "\\")))
        if fence:
            kind = Line.FENCED
            fence = "" if shape.startswith(fence) and not shape.strip(fence[0]) else fence
        elif in_hunk:
            kind = Line.OUTPUT
        elif opened := _FENCE.match(line) or (
            last is not Line.OUTPUT and last_at[line] > index and _TILDES.match(line)
        ):
            kind, fence = Line.FENCED, next(filter(None, opened.groups()))
        elif not shape:
            kind = Line.BLANK
        else:
            is_payload = line.startswith(("  ", "\t")) and last in (Line.OUTPUT, Line.UNSURE)
            kind = Line.OUTPUT if is_payload else readings[shape]
        kinds.append(kind)
        last = last if kind is Line.BLANK else kind
    written = [index for index, shape in enumerate(shapes) if shape]
    for index in written[1:-1]:  # a doubtful line is likely to be the author's only at either end
        if kinds[index] is Line.UNSURE:
            kinds[index] = Line.OUTPUT
    return kinds


def is_prose(line: str) -> bool:
    """Whether a line, taken alone, is a heading or a sentence."""
    if line.count(" ") < _SENTENCE_PIECES - 1 or line.isspace():
        return _HEADING_OR_PAUSE.search(line) is not None
    wording = _wording(line)
    return (wording.pieces >= _SENTENCE_PIECES and wording.share >= _WORDY) or bool(_HEADING_OR_PAUSE.search(line))


def is_stamped(lines: Sequence[str]) -> bool:
    """Whether lines alike are a log. Without such marks they may be a plan or a list of assignments."""
    return sum(bool(_STAMP.search(line)) for line in lines) >= _REPEATS


def _read_each(shapes: Counter[str]) -> dict[str, Line]:
    wordings = {shape: _wording(shape) for shape in shapes}
    openings: Counter[str] = Counter()
    templates: Counter[str] = Counter()
    for shape, wording in wordings.items():
        openings[wording.opening] += shapes[shape]
        templates[wording.template] += shapes[shape]
    return {
        shape: _read(shape, wording, openings[wording.opening] >= _REPEATS, templates[wording.template] >= _REPEATS)
        for shape, wording in wordings.items()
    }


def _wording(line: str) -> _Wording:
    pieces = _INLINE_CODE.sub("code", line).split()
    words = list(filter(_WORD.fullmatch, pieces))
    opening = ":0" if _LOCATION.match(pieces[0]) else pieces[0]
    return _Wording(opening, " ".join(words), len(pieces), len(words) / len(pieces))


def _read(line: str, wording: _Wording, opens_like_others: bool, is_worded_like_others: bool) -> Line:
    if _MARKDOWN.match(line):
        return Line.PROSE
    if _MACHINE.match(line):
        return Line.OUTPUT
    opening = wording.opening
    opens_with_a_word = bool(_WORD.fullmatch(opening))
    if not opens_like_others and (opens_with_a_word or not is_worded_like_others):
        return Line.PROSE if wording.share >= _WORDY else Line.UNSURE if wording.share >= _SOME_WORDS else Line.OUTPUT
    # One of many lines alike is a tool's record, unless it reads like a sentence.
    opens_with_a_level = opening.isupper() and len(opening) > 2
    is_sentence = line.endswith(_SENTENCE_ENDS) and wording.share >= _WORDY and not opens_with_a_level
    is_remark = not is_worded_like_others and wording.share >= _VERY_WORDY and wording.pieces > 3
    return Line.PROSE if opens_with_a_word and (is_sentence or is_remark) else Line.OUTPUT

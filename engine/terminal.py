"""What a terminal would have shown: no colour codes, no overdrawn text, no byte order mark."""

import codecs
import json
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise

from . import alarms

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # UTF-32 LE's starts as UTF-16 LE's
_ESCAPED_MARKS = tuple(mark.decode(errors="surrogateescape") for mark in _WIDE_MARKS)

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>cDEM])")
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
_AFTER_TEXT = re.compile(r"\x1b(?<=\w\x1b)\[[01]?G")  # without it, two rows would run together
_LINK = re.compile(r"\x1b\]8;[^;\x07\x1b]*;(http[^\x07\x1b]+)")
# The colours of grep, then those of ripgrep and git grep: around a hit's place, and around its match.
_GREP_COLOUR = re.compile(r"\x1b\[[\d;]*m\x1b\[K")
_ON, _OFF = r"(?:\x1b\[[\d;]*m){1,3}", r"\x1b\[0?m"
_PLACE_COLOUR = re.compile(rf"(?m)^{_ON}[^\x1b\n]*+{_OFF}(?:[:=-]?{_ON}(?:\d+|[:=-]){_OFF}){{0,5}}")
_MATCH_COLOUR = re.compile(rf"(?:\x1b\[0m\x1b\[1m\x1b\[31m|\x1b\[1;31m)([^\x1b\n]*+){_OFF}")
# A diff's own colours start a line or follow a reset.
_INSIDE_A_HUNK = re.compile(r"(?m)^(?:\x1b\[[\d;]*m)?[-+ ].*?(?<!\x1b\[m)\x1b\[(?!0?m)")

# What only a progress display draws: a bar, a spinner, curl's clocks.
_DRAWN = re.compile(
    r"[━█▓▒░⠀-⣿]|[\[|][#=]*[#=>][ .-]*[\]|]|#{5}|\d%\| |^\s*[-\\|/](?: \D|\s*$)|[a-z.] [-\\|/]\s*$"
    r"|^\W*[A-Za-z]+ing(?: ?\.\.\.| \d+%) *$|--:--|(?: +\d+:\d\d:\d\d){3}"
)
# What measures progress if it rises: a share, a count of a total, a size, a count of things done.
_AMOUNT = r"(?<![\d.])(\d{1,12}(?:\.\d+)?)"
_MEASURE = re.compile(
    rf"{_AMOUNT} ?(?:%|\w{{0,3}} ?/ ?\d+(?![\d/])|[kKMG]i?B\b)"
    rf"|(?:ing|rogress|rocessed|ompleted|oaded)\b[a-zA-Z :.(]{{0,30}}?(\d{{1,12}}(?:\.\d+)?)\D*$"
)
_WORD = re.compile(r"\b[^\W\d]\w{3,}")
_TERM = re.compile(r"[-+]?\w+")
_FRAMES = re.compile(r"(?:[^\r]++\r*+){1,50000}+")  # so many at a time, to bound the memory
_BACKSPACES = re.compile(r"([^\x08]*+)(\x08*)")
_RISING = 0.8  # the share of steps that must not fall; a display starts again with each file
_FEW_FRAMES = 3  # more are rows, and a space would not show where each ends


def decoded(text: str) -> str:
    """Bytes travel as UTF-8 with `surrogateescape`. This reads them as a byte order mark says, if they have one."""
    if text.startswith(_ESCAPED_MARKS):
        with suppress(UnicodeError):
            data = text.encode(errors="surrogateescape")
            return codecs.getincrementaldecoder(json.detect_encoding(data))().decode(data)  # its end may be cut off
    return text


def with_visible_nuls(text: str) -> str:
    """Shells drop a NUL, and some readers stop at one. Positions do not move."""
    return text.replace("\0", "␀")


def unmarked(text: str) -> str:
    """Without a leading byte order mark."""
    return text.removeprefix("\ufeff")


def strip_escapes(text: str) -> str:
    """Without colour codes and a leading byte order mark. Line numbers do not move."""
    text = unmarked(text)
    return ESCAPE.sub("", _AFTER_TEXT.sub("\r", text)) if "\x1b" in text else text


def strip_search_colours(text: str) -> str:
    """Without the colours that a search added. Any other escape sequence is part of a matched line."""
    if _GREP_COLOUR.search(text, 0, 1000):
        return _GREP_COLOUR.sub("", text)
    if _PLACE_COLOUR.match(text):
        return _MATCH_COLOUR.sub(r"\1", _PLACE_COLOUR.sub(lambda place: strip_escapes(place[0]), text))
    return text


def lost_escapes(text: str, shown: str, *, is_search: bool, is_diff: bool) -> bool:
    """Whether a view lacks escape sequences that say something: a link's address, or part of a file's line."""
    if "\x1b" not in text or "\x1b" in shown:
        return False
    if _LINK.search(text) or (is_diff and _INSIDE_A_HUNK.search(text)):
        return True
    return is_search and "\x1b" in strip_search_colours(unmarked(text))


def resolve(text: str) -> str:
    """As `strip_escapes`, with CRLF made LF and redraws resolved. Line numbers do not move."""
    if "\x1b" in text:
        text = _TO_FIRST_COLUMN.sub("\r", text)
    text = strip_escapes(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text or "\b" in text:
        lines = text.split("\n")
        text = "\n".join([_last_drawn(line) if "\r" in line or "\b" in line else line for line in lines])
    return text


def ends_lines_with_cr(text: str) -> bool:
    """Many different lines, with no line feed to number them by."""
    if "\r" not in text or text.find("\n", 0, len(text) - 1) >= 0:
        return False
    return len(_lasting(strip_escapes(text[:20_000]))) > 10


def _last_drawn(line: str) -> str:
    batches = (_lasting(batch[0]) for batch in _FRAMES.finditer(line))
    return " ␍ ".join((" " if len(frames) <= _FEW_FRAMES else " ␍ ").join(frames) for frames in batches if frames)


def _lasting(line: str) -> list[str]:
    """The last frame, after each earlier one that was a message or a row rather than progress."""
    frames = [frame for frame in map(_backspaced, line.split("\r")) if frame.strip()]
    if len(frames) < 2:
        return frames
    measures = list(map(_measure, frames))
    steps = [b[1] - a[1] for a, b in pairwise(measures) if a and b and a[0] == b[0]]
    rises = any(steps) and sum(step >= 0 for step in steps) >= _RISING * len(steps)
    subjects = Counter(measure[0] for measure in measures if measure)
    kept = [
        frame
        for (frame, later), measure in zip(pairwise(frames), measures, strict=False)
        if not _is_redrawn(frame, later, is_progress=bool(rises and measure and subjects[measure[0]] > 1))
    ]
    return [*kept, frames[-1]]


def _measure(frame: str) -> tuple[str, float] | None:
    """What a frame measures, and how far that has come. Another word, or a number before, makes it another row."""
    frame = frame[:400].lstrip(" ([")
    words = _WORD.findall(frame)
    if not (found := _MEASURE.search(frame) if words else _MEASURE.match(frame)):
        return None
    numbers = re.findall(r"\d+", frame[: found.start()])
    return " ".join(words + numbers), float(found[1] or found[2])


def _is_redrawn(frame: str, later: str, *, is_progress: bool) -> bool:
    if _WORD.search(frame) and set(_TERM.findall(frame)) <= set(_TERM.findall(later)):
        return True  # the later frame says it all again
    if not is_progress and not _DRAWN.search(frame, 0, 400):
        return False
    return not alarms.is_raised(frame[:200]) or alarms.is_raised(later[:200])


def _backspaced(frame: str) -> str:
    """Backspaces erase a spinner, a measure or an overstruck letter. Other text stays, before a space."""
    if "\b" not in frame:
        return frame
    kept: list[str] = []
    for typed, backspaces in map(re.Match.groups, _BACKSPACES.finditer(frame)):
        kept.extend(typed)
        start = max(len(kept) - len(backspaces), 0)
        erased = "".join(kept[start : start + 400])
        if (
            len(erased) > 1
            and any(map(str.isalnum, erased))
            and not (_DRAWN.search(erased) or _MEASURE.match(erased.lstrip(" ([")))
        ):
            kept.append(" ")
        else:
            del kept[start:]
    return "".join(kept)

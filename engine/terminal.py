"""What a terminal would have shown: no colour codes, no overdrawn text, no byte order mark."""

import re

from . import alarms

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>cDEM])")
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
_PROGRESS = re.compile(r"\d ?%|\(\d+\)|\d ?\w{0,3} ?/ ?\d|[━█▓▒░⠀-⣿]|[#=]{3}|\.\.\. ?$|^\s*[-\\|/](?: |$)| [-\\|/]\s*$")
_NO_DIGITS = str.maketrans("", "", "0123456789")


def strip_escapes(text: str) -> str:
    """Without colour codes and a leading byte order mark. Line numbers do not move."""
    text = text.removeprefix("\ufeff")
    return ESCAPE.sub("", text) if "\x1b" in text else text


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


def _last_drawn(line: str) -> str:
    """The last frame, after any earlier one that was a message rather than progress."""
    *earlier, last = [frame for frame in map(_backspaced, line.split("\r")) if frame.strip()] or [""]
    following = [*earlier[1:], last]
    kept = (frame for frame, later in zip(earlier, following, strict=False) if not _is_redrawn(frame, later))
    return " ".join([*dict.fromkeys(kept), last])


def _is_redrawn(frame: str, later: str) -> bool:
    if alarms.is_raised(frame[:200]) and not alarms.is_raised(later[:200]):
        return False
    but_last_word = frame.rstrip().rpartition(" ")[0]
    if frame.strip() in later or (len(but_last_word) > 12 and later.startswith(but_last_word)):
        return True
    return _PROGRESS.search(frame, 0, 400) is not None or frame.translate(_NO_DIGITS) == later.translate(_NO_DIGITS)


def ends_lines_with_cr(text: str) -> bool:
    """Many different lines, with no line feed to number them by."""
    if "\r" not in text or text.find("\n", 0, len(text) - 1) >= 0:
        return False
    frames = re.findall(r"[^\r]+", re.sub(r"[^\w\r]|\d", "", text[:20_000]))
    return len(set(frames)) > 10 or (len(frames) > 10 and not _PROGRESS.search(text, 0, 400))


def _backspaced(frame: str) -> str:
    if "\b" not in frame:
        return frame
    kept: list[str] = []
    for part in frame.split("\b")[:-1]:
        kept.extend(part)
        del kept[-1:]
    return "".join(kept) + frame.rpartition("\b")[2]

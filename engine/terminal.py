"""What a terminal would have shown: no colour codes, no overdrawn text, no byte order mark."""

import re

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>cDEM])")
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")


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
    return next((_backspaced(frame) for frame in reversed(line.split("\r")) if frame.strip()), "")


def _backspaced(frame: str) -> str:
    kept: list[str] = []
    for part in frame.split("\b")[:-1]:
        kept.extend(part)
        del kept[-1:]
    return "".join(kept) + frame.rpartition("\b")[2]

"""The reasons for which a text passes through unchanged. Each check raises Gate."""

import re
from typing import SupportsInt

from .. import terminal, tokens, view
from ..options import MAX_BYTES, MAX_LINES, Options, Reason
from . import origin

_SAMPLE = 1 << 16  # characters, of the start and of the end
_HOLE = re.compile("\n\0+")
_NO_TEXT = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f\udc80-\udcff]")  # control codes, and bytes that are not UTF-8
_NUL_SHARE, _NO_TEXT_SHARE = 0.03, 0.1


class Gate(Exception):
    def __init__(self, reason: Reason, detail: str, kind: str = "text", count: SupportsInt | None = None) -> None:
        self.reason, self.detail, self.kind, self.count = reason, detail, kind, count


def admit(text: str, options: Options) -> str:
    """The original, decoded, if it passes the gates that need no reading."""
    too_large = Gate("too-large", f"it is over {MAX_BYTES >> 20} MiB", count=0)
    if len(text) > MAX_BYTES:
        raise too_large
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise Gate("too-large", f"it is over {MAX_LINES:,} lines", count=0)
    if options.protect or options.level == "none":
        raise Gate("protected", "the caller protects it")
    try:
        size = len(text) if text.isascii() else len(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError as error:
        raise Gate("binary", f"character {error.start} is a lone surrogate", "binary") from None
    if size > MAX_BYTES:
        raise too_large
    text = terminal.decoded(text)
    if "\0" in text and _is_binary(text):
        raise Gate("binary", "it is binary, or UTF-16 without a byte order mark", "binary")
    if view.holds_view(text):
        raise Gate("already", "it holds a refold view")
    return text


def _is_binary(text: str) -> bool:
    """Text may hold a stray NUL, or a hole of them where a log was truncated, but has more lines than that."""
    text = _HOLE.sub("\n\0", f"\n{text[:_SAMPLE]}{text[_SAMPLE:][-_SAMPLE:]}")
    is_riddled = text.count("\0") > min(text.count("\n") - 1, _NUL_SHARE * len(text))
    return is_riddled or len(_NO_TEXT.findall(text)) > _NO_TEXT_SHARE * len(text)


def check_content(text: str, options: Options) -> tokens.Count:
    """The text's tokens, if it is long enough to fold and may be stored."""
    floor = options.min_tokens if options.budget is None else min(options.min_tokens, options.budget + 1)
    if len(text[: floor + 1].encode(errors="surrogateescape")) < max(floor, 1):
        raise Gate("short", f"it is under {floor} tokens")
    if (count := tokens.Count(text)).is_under(floor):
        raise Gate("short", f"it is under {floor} tokens", count=count)
    if terminal.ends_lines_with_cr(text):
        raise Gate("binary", "its lines end with a carriage return alone: convert them to line feeds", count=count)
    if origin.is_dump_of_secrets(text):
        raise Gate("secret", "it is a dump of secrets, which are never stored", count=count)
    return count

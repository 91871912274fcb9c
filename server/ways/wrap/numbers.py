"""Reads and writes JSON with every number spelled as it was. A float would round 0.12345678901234567890."""

import json
import os
import re
from decimal import Decimal
from typing import Any

_MARK = os.urandom(12).hex().encode()
# A string, which is skipped, or a number that is not a small whole one.
_FRAGILE = re.compile(
    rb'"(?:[^"\\]++|\\.)*+"|(?<![^\s:,\[])(?!(?:0|-?[1-9]\d{0,14})(?![\d.eE]))(-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)(?![^\s,\]}])'
)
_MASKED = re.compile(rb'"%s([-+.\deE]+)"' % _MARK)


class _Spelled(Decimal):
    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=_Spelled, parse_int=lambda n: _Spelled(n) if n == "-0" else int(n))


def dumps(value: Any, *, readable: bool = False) -> bytes:
    """Compact, and in ASCII unless a model is to read it."""

    def mask(number: _Spelled) -> str:
        return _MARK.decode() + number.spelling

    written = json.dumps(value, separators=(",", ":"), ensure_ascii=not readable, allow_nan=False, default=mask)
    return unmasked(written.encode())


def masked(text: bytes) -> bytes:
    """With each number that a parser could change disguised as a string, for its way through the SDK."""
    return _FRAGILE.sub(lambda found: b'"%s%s"' % (_MARK, found[1]) if found[1] else found[0], text)


def unmasked(text: bytes) -> bytes:
    return _MASKED.sub(rb"\1", text)

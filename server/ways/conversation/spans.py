"""Reads JSON so that its text strings can be edited in place, leaving every other byte as it is."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

Patch = tuple[int, int, bytes]  # start, end, and the bytes that go there

# An escaped quote cannot end these names, so a match is a real key wherever it stands.
_TEXT_START = re.compile(rb'"(?:content|text|output|stdout|stderr|system|instructions)"[ \t\r\n]*:[ \t\r\n]*"')
# Passes over quotes behind one or three backslashes, which are most escaped ones, at C speed.
_LIKELY_END = re.compile(rb'"(?<![^\\]\\")(?<![^\\]\\\\\\")')
_ESCAPE = re.compile(rb"\\(?:u(?:[dD][89abAB]..\\u[dD][c-fC-F]..|....)|.)")
_BRACKET_OR_STRING = re.compile(rb'[][{}]|"(?:[^"\\]++|\\.)*+"')
_NESTING = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}
_PUNCTUATION = re.compile(r"[ \t\r\n]*[{:,][ \t\r\n]*")


class Text:
    """A string that is not decoded until it is needed. `start` and `end` lie inside its quotes."""

    def __init__(self, document: bytes, start: int, end: int) -> None:
        self.document, self.start, self.end = document, start, end

    @cached_property
    def value(self) -> str:
        """Raises ValueError if it is not a valid JSON string."""
        return str(json.loads(self.document[self.start - 1 : self.end + 1].decode()))

    @property
    def raw(self) -> bytes:
        return self.document[self.start : self.end]

    def encoded(self) -> bytes:
        return self.value.encode(errors="surrogatepass")

    def patches(self, edits: Iterable[tuple[int, int, str]]) -> list[Patch]:
        """Turns ordered edits of the value, counted in UTF-8 bytes, into patches of `raw`."""
        raw, length, edits = self.raw, len(self.encoded()), list(edits)
        offsets = _raw_offsets(raw, length, (offset for start, end, _ in edits for offset in (start, end)))
        return [(next(offsets), next(offsets), escape(text).encode()) for _, _, text in edits]


def split(document: bytes) -> tuple[list[Text], list[bytes]]:
    """Each string under a key that holds text, and what stands before, between and after them."""
    texts, between, position = [], [], 0
    while (key := _TEXT_START.search(document, position)) and (end := _closing_quote(document, key.end())):
        texts.append(Text(document, key.end(), end))
        between.append(document[position : key.end() - 1])
        position = end + 1
    return texts, [*between, document[position:]]


def parse(document: bytes) -> tuple[Any, list[Text]]:
    """The value, with a Text for each string that `split` finds, and all those Texts.

    Raises ValueError for invalid or ambiguous JSON. The inside of a Text is checked when it is read.
    """
    texts, between = split(document)
    # NaN is not JSON, so it is free to stand for each Text in turn.
    waiting = iter(texts)

    def next_text(constant: str) -> Text:
        if constant != "NaN" or (text := next(waiting, None)) is None:
            raise ValueError(f"{constant} is not JSON")
        return text

    try:
        value = json.loads(b"NaN".join(between).decode(), parse_constant=next_text, object_pairs_hook=_unambiguous)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if next(waiting, None):
        raise ValueError("a quote is out of place")
    return value, texts


def member(document: bytes, name: str) -> tuple[int, int] | None:
    """Where the value of a top-level key stands in a valid, non-empty object."""
    text, decode, end = document.decode("latin-1"), json.JSONDecoder().raw_decode, 0
    while before_key := _PUNCTUATION.match(text, end):
        key, end = decode(text, before_key.end())
        colon = _PUNCTUATION.match(text, end)
        assert colon
        _, end = decode(text, colon.end())
        if key == name:
            return colon.end(), end
    return None


def member_set(document: bytes, name: str, value: bytes) -> Patch:
    """Gives a top-level key of a valid, non-empty object a value."""
    key = b'"%s"' % name.encode()
    if key in document and (span := member(document, name)):
        return *span, value
    end = document.rindex(b"}")
    return end, end, b",%s:%s" % (key, value)


def appended(text: Text, depth: int, block: bytes) -> list[Patch]:
    """Ends the list that closes `depth` brackets after a string with a block. At 0, the string becomes that list."""
    if not depth:
        opening, end = text.start - 1, text.end + 1
        return [(opening, opening, b'[{"type":"text","text":'), (end, end, b"},%s]" % block)]
    for token in _BRACKET_OR_STRING.finditer(text.document, text.end + 1):
        depth += _NESTING.get(token[0], 0)
        if not depth:
            return [(token.start(), token.start(), b",%s" % block)]
    raise ValueError("a list is not closed")


def splice(document: bytes, patches: Iterable[Patch]) -> bytes:
    pieces, position = [], 0
    for start, end, replacement in sorted(patches):
        if not position <= start <= end <= len(document):
            raise ValueError("a patch overlaps another, or lies outside the text")
        pieces += [document[position:start], replacement]
        position = end
    return b"".join([*pieces, document[position:]]) if pieces else document


def spelled(value: Any) -> bytes:
    """JSON as the providers' SDKs write it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def escape(text: str) -> str:
    """The inside of a JSON string."""
    return json.encoder.encode_basestring(text)[1:-1]


def _closing_quote(document: bytes, position: int) -> int | None:
    # `find` reaches the next quote many times faster than a pattern does.
    while (position := document.find(b'"', position)) >= 0 and (quote := _LIKELY_END.search(document, position)):
        end = backslashes = quote.start()
        while document[backslashes - 1] == 0x5C:
            backslashes -= 1
        if (end - backslashes) % 2 == 0:
            return end
        position = end + 1
    return None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("an object has a key twice")
    return members


def _raw_offsets(raw: bytes, length: int, offsets: Iterable[int]) -> Iterator[int]:
    escapes, surplus = _ESCAPE.finditer(raw), 0
    upcoming = next(escapes, None)
    for offset in offsets:
        if offset == length:
            yield len(raw)
            continue
        while upcoming and upcoming.start() < offset + surplus:
            spelled = upcoming[0]
            meant = 1 if len(spelled) == 2 else len(json.loads(b'"%s"' % spelled).encode(errors="surrogatepass"))
            surplus += len(spelled) - meant
            upcoming = next(escapes, None)
        yield offset + surplus

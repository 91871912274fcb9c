"""Finds a whole HTML document that was fetched. A file that is being read, or a part of one, stays exact."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from refold.engine.document import Source
from refold.engine.options import Use
from ..offsets import in_string
from .tree import Span

_DOCUMENT = r"(?i:<!doctype html|<html[\s>\\])"
_OPENING = re.compile(rf"\s*+(?:<\?xml[^>]*+>\s*+|<!--(?s:.*?)-->\s*+){{0,3}}+{_DOCUMENT}")
_LATER_OPENING = re.compile(rf'(?m)^["\ufeff]?(?={_DOCUMENT})')  # a body may have a byte order mark
_END = re.compile(r"(?is).*</html>")
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
# What a client or a browser tool says before the page.
_RESPONSE = re.compile(
    r"(?m)^(?:(?:< |  )?HTTP[/ ].*\d{3}| +% Total |Contents of https?://)|\A(?:### Result\s|Script ran on page)"
)
_FETCHERS = re.compile(r"(?:^|[\s;&|(/])(?:curl|wget|https?|xh)(?:\.exe)?\s")
_RAW_FILE = re.compile(r"//raw\.|[/?&]raw\b|\bfile:|format=text|(?i:content-type): text/plain")
_OPENS_A_QUOTE = re.compile(r"""(?:```\w*|~~~\w*|[`"'(=]|<<-?\W?\w+\W?)\s*\Z""")
_LONGEST_TITLE = 2  # lines that any other tool may put first
_NARROWS = re.compile(r"(?<!\|)\|\s*(?!tee |curl )\w|(?:^|[;&(\n])\s*(?:cat|head|tail|sed|awk|grep|rg|bat|less)\b")
_TEMPLATE = re.compile(r"<\?php|<%[=@ ]|\{%-? *(?:block|extends|load|include|if|for)\b")
_GENERATED = re.compile(r"(?i)<meta[^>]{0,200}name=[\"']?generator|\n[^\n]{2000}|\A[^\n]{2000}")


class Markup(NamedTuple):
    text: str
    span: Span
    place: Callable[[int], int]  # from a position in `text` to one in the original


def find(source: Source, within: int) -> Markup | None:
    """The document, if it starts within that many characters."""
    text, head = source.text, source.text[:within]
    if not (opening := _OPENING.match(head) or _LATER_OPENING.search(head)):
        return None
    start = opening.start()
    if source.kind != "page" and (_is_quoted(head, start) or not _was_fetched(source, head, start)):
        return None
    if text[start] == '"':
        return _from_string(text, start)
    closed = _END.match(text, start)
    end = closed.end() if closed else len(text)
    return Markup(text[start:end], (start, end), lambda position: start + position)


def _is_quoted(head: str, start: int) -> bool:
    """Whether it is an example in a document, or a string in source."""
    before = head[:start]
    if head[start] != '"' and _OPENS_A_QUOTE.search(before[-20:]):
        return True
    return before.count("\n") > _LONGEST_TITLE and not _RESPONSE.search(before)


def _was_fetched(source: Source, head: str, start: int) -> bool:
    command = source.command or ""
    if source.use in (Use.READ, Use.FILE, Use.RUN, Use.DIFF) or _NARROWS.search(command):
        return False
    if _RAW_FILE.search(command) or _RAW_FILE.search(head, 0, start):
        return False
    if _FETCHERS.search(command) or _RESPONSE.search(head, 0, start):
        return True
    is_unexplained = source.use is Use.UNKNOWN and not command and not start
    return is_unexplained and bool(_GENERATED.search(head)) and not _TEMPLATE.search(head)


def _from_string(text: str, start: int) -> Markup | None:
    """A browser tool gives the value of a script as JSON."""
    if not (literal := _STRING.match(text, start)):
        return None
    try:
        markup: str = json.loads(literal[0])
        markup.encode()
    except ValueError:
        return None
    return Markup(markup, literal.span(), in_string(text, *literal.span()))

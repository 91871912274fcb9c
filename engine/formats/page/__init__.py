"""Web pages: browsers' accessibility snapshots, and fetched HTML. See docs/pages.md."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from refold.engine.document import BadSlice, Bid, Format, Source
from . import devtools, fetched, playwright
from .tree import Span, Tree

if TYPE_CHECKING:
    from .document import Page  # other output never loads it

_SNAPSHOT_STARTS = 32_768  # characters; a console's messages may come first
_HTML_STARTS = 8192
_LEAST_SHARE = 0.25  # with less, the text only quotes a page
_REF = re.compile(r"/?\[?(?:ref=|uid=|@)?(\w+)\]?")


class Snapshot(NamedTuple):
    span: Span
    read: Callable[[str, Span], Tree]
    subtree: Callable[[str, Span, str], str | None]


def find_snapshot(text: str) -> Snapshot | None:
    for dialect in (playwright, devtools):
        if (span := dialect.find(text, _SNAPSHOT_STARTS)) and span[1] - span[0] >= _LEAST_SHARE * len(text):
            return Snapshot(span, dialect.read, dialect.subtree)
    return None


def read(source: Source) -> "Page | None":
    text = source.text
    if snapshot := find_snapshot(text):
        span, tree = snapshot.span, partial(snapshot.read, text, snapshot.span)
    elif markup := fetched.find(source, _HTML_STARTS):
        from . import html

        span, tree = markup.span, partial(html.read, *markup)
    else:
        return None
    from .document import Page

    return Page(text, span, cache(tree), is_snapshot=bool(snapshot), read_other=read)


def select(text: str, pointer: str) -> str | None:
    """The lines of the element whose ref is `pointer`, and of all in it. None if the text is not a snapshot."""
    if not (snapshot := find_snapshot(text)):
        return None
    if (ref := _REF.fullmatch(pointer.strip())) and (part := snapshot.subtree(text, snapshot.span, ref[1])):
        return part
    raise BadSlice(f"no element of this snapshot has the ref {pointer[:40]!a}: use grep to find one")


FORMAT = Format("page", lambda _: Bid.SYNTAX, read, select)

"""Web pages: browsers' accessibility snapshots, and fetched HTML. See docs/pages.md."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from refold.engine.document import BadSlice, Bid, Format, Source
from refold.engine.options import memory_for
from . import devtools, fetched, playwright
from .tree import Node, Span, Tree

if TYPE_CHECKING:
    from .document import Page  # other output never loads it

_SNAPSHOT_STARTS = 32_768  # characters; a console's messages may come first
_HTML_STARTS = 8192
_LEAST_SHARE = 0.25  # with less, the text only quotes a page
_PER_ELEMENT = 3000  # bytes, from its node to its line of the view
_LINE, _TAG = re.compile(r"(?m)^."), re.compile(r"<[A-Za-z]")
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
        span, tree = snapshot.span, partial(_of_snapshot, text, snapshot)
    elif markup := fetched.find(source, _HTML_STARTS):
        span, tree = markup.span, partial(_of_markup, markup)
    else:
        return None
    from .document import Page

    return Page(text, span, cache(tree), is_snapshot=bool(snapshot), read_other=read)


def _of_snapshot(text: str, snapshot: Snapshot) -> Tree:
    start, end = snapshot.span
    stop = _stop(_LINE, text, start, end)
    return _with_rest(snapshot.read(text, (start, stop)), (stop, end))


def _of_markup(markup: fetched.Markup) -> Tree:
    from . import html

    text, span, place = markup
    stop = _stop(_TAG, text, 0, len(text))
    tree = html.read(text[:stop], span, place)
    return tree if stop == len(text) else _with_rest(tree, (place(stop), span[1]))


def _stop(element: re.Pattern[str], text: str, start: int, end: int) -> int:
    """Where the first element starts that there is no memory for."""
    most = memory_for(text) // _PER_ELEMENT
    over = next(islice(element.finditer(text, start, end), most, None), None) if end - start > 2 * most else None
    return over.start() if over else end


def _with_rest(tree: Tree, rest: Span) -> Tree:
    if rest[0] == rest[1]:
        return tree
    tree.root.children.append(Node("gap", rest, "the rest of the page, which has too many elements to read"))
    return replace(tree, is_whole=False)


def select(text: str, pointer: str) -> str | None:
    """The lines of the element whose ref is `pointer`, and of all in it. None if the text is not a snapshot."""
    if not (snapshot := find_snapshot(text)):
        return None
    if (ref := _REF.fullmatch(pointer.strip())) and (part := snapshot.subtree(text, snapshot.span, ref[1])):
        return part
    raise BadSlice(f"no element of this snapshot has the ref {pointer[:40]!a}: use grep to find one")


FORMAT = Format("page", lambda _: Bid.SYNTAX, read, select)

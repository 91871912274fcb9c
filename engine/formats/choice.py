"""Chooses the format of a text. To add one, write its `read` and give it a place here."""

from ..document import Document, Source
from ..hints import authored
from ..options import Use
from . import diff, json, lines, listing
from .lines import against
from .lines import read as read_lines

__all__ = ["against", "read", "read_lines"]

_BY_KIND = {"json": json.read, "diff": diff.read, "listing": listing.read}


def read(source: Source, *, forced: bool) -> Document | str:
    """The document, or the reason why it is something that a person wrote. `forced` trusts `source.kind`."""
    if forced:
        return _BY_KIND.get(source.kind or "", lines.read)(source) or lines.read(source)
    if document := json.read(source) or diff.read(source):
        return document
    is_known_data = source.use in (Use.ITEMS, Use.DATA)
    if is_known_data and (document := listing.read(source)):
        return document
    if what := authored.recognise(source):
        return f"it reads as {what}"
    # A compiler's `file:line: message` looks like a search hit, but is not acted on like one.
    if source.use is not Use.RUN and not is_known_data and not source.exit_code and (document := listing.read(source)):
        return document
    return "nothing in it reads as a tool's output" if authored.shows_no_output(source) else lines.read(source)

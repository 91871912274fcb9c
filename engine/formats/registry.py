"""The list of formats, and the choice among them."""

from collections.abc import Iterable
from dataclasses import replace

from .. import terminal
from ..document import Bid, Document, Format, Source
from . import cut_json, diff, json, lines, listing, page

# Order breaks a tie.
FORMATS = (page.FORMAT, cut_json.FORMAT, json.FORMAT, diff.FORMAT, listing.FORMAT, lines.FORMAT)


def read(source: Source, least: Bid) -> Document | None:
    """As the highest bidder that can read it, of those that bid at least that much."""
    bidders = [each for each in FORMATS if each.bid(source) >= least]
    return _first(sorted(bidders, key=lambda each: -each.bid(source)), source)


def read_as(source: Source) -> Document | None:
    """As the format of `source.kind`."""
    return _first((each for each in FORMATS if each.kind == source.kind), source)


def _first(formats: Iterable[Format], source: Source) -> Document | None:
    """No format sees a leading byte order mark. What none of them reads may be a file, and keeps it."""
    source = replace(source, text=terminal.unmarked(source.text))
    return next((document for each in formats if (document := each.read(source))), None)

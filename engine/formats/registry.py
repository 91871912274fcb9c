"""The list of formats, and the choice among them."""

from ..document import Bid, Document, Source
from . import authored, cut_json, diff, json, lines, listing, page

# Order breaks a tie.
FORMATS = (
    page.FORMAT,
    cut_json.FORMAT,
    json.FORMAT,
    diff.FORMAT,
    listing.FORMAT,
    lines.WRAPPED,
    *authored.FORMATS,
    lines.FORMAT,
)


def read(source: Source, *, forced: bool = False) -> Document:
    """As the highest bidder that can read it. Raises Authored. `forced` trusts `source.kind`."""
    if forced:
        candidates = [*(each for each in FORMATS if each.kind == source.kind), lines.FORMAT]
    else:
        candidates = sorted((each for each in FORMATS if each.bid(source) > Bid.NONE), key=lambda f: -f.bid(source))
    return next(document for each in candidates if (document := each.read(source)))

"""Claims what a person wrote, so that no other format folds it."""

from ..document import Authored, Bid, Format, Source
from ..hints import authored


def _recognised(source: Source) -> None:
    if what := authored.recognise(source):
        raise Authored(f"it reads as {what}")


def _unexplained(source: Source) -> None:
    if authored.shows_no_output(source):
        raise Authored("nothing in it reads as a tool's output")


FORMATS = (Format(None, lambda _: Bid.WORDING, _recognised), Format(None, lambda _: Bid.DOUBT, _unexplained))

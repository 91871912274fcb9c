"""Line output: test runs, builds, linters, installers, service logs and CI logs.

Its patterns are slow to compile and other formats seldom need them, so they load on first use.
"""

from collections.abc import Callable

from refold.engine.document import Bid, Document, Format, Source


def of(source: Source) -> Document:
    """Never declines: any text is lines."""
    from .output import Output

    return Output(source)


def against(document: Document, id: str, fetch: Callable[[str], bytes]) -> Document:
    """The same document, folded to what changed since the original `id`."""
    from .rerun.document import Rerun

    return Rerun(document, id, fetch)


def _select(text: str, name: str) -> str | None:
    from .pointer import select

    return select(text, name)


FORMAT = Format(None, lambda _: Bid.NONE, of, _select)  # it gets what no other format reads

"""Line output: test runs, builds, linters, installers, service logs and CI logs.

Its patterns are slow to compile and other formats seldom need them, so they load on first use.
"""

from collections.abc import Callable
from dataclasses import replace

from refold.engine.document import Bid, Document, Format, Source
from refold.engine.hints import authored
from refold.engine.options import Use
from .read import wrapping


def read(source: Source) -> Document:
    """Never declines: any text is lines."""
    from .output import Output

    return Output(source)


def against(document: Document, id: str, fetch: Callable[[str], bytes]) -> Document:
    """The same document, folded to what changed since the original `id`."""
    from .rerun import Rerun

    return Rerun(document, id, fetch)


def _select(text: str, name: str) -> str | None:
    from .pointer import select

    return select(text, name)


def _read_wrapped(source: Source) -> Document | None:
    """A task's prefix on every line can make a run look like source or a listing."""
    bare = wrapping.sample_without_prefixes(source.text)
    if bare is None or authored.recognise(sample := replace(source, text=bare)) or authored.shows_no_output(sample):
        return None
    return read(source)


FORMAT = Format(None, lambda _: Bid.FALLBACK, read, _select)
WRAPPED = Format(None, lambda source: Bid.EXPECTED if source.use in (Use.RUN, Use.UNKNOWN) else Bid.NONE, _read_wrapped)

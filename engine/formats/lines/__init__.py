"""Line output: test runs, builds, linters, installers, service logs and CI logs.

Its patterns are slow to compile and other formats seldom need them, so they load on first use.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from refold.engine import terminal
from refold.engine.document import Bid, Document, Format, Source
from refold.engine.hints import authored
from refold.engine.options import Use
from .dialects.common import PLAN_VERDICT
from .read import wrapping  # before `read` is defined: importing the folder binds that name too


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
    """A job of many tools, a plan, or a prefix on every line can make a run look like prose, source or a listing."""
    if wrapping.system_of(source.text) and "```" not in source.text[:8000]:
        from .output import Output

        return job if all((job := Output(source)).run.steps) else None
    if re.search(PLAN_VERDICT, terminal.strip_escapes(source.text[-2000:])):
        return read(source)
    bare = replace(source, text=wrapping.sample_without_prefixes(source.text))
    return read(source) if bare.text and not (authored.recognise(bare) or authored.shows_no_output(bare)) else None


FORMAT = Format(None, lambda _: Bid.FALLBACK, read, _select)
WRAPPED = Format(None, lambda source: Bid.EXPECTED if source.use in (Use.RUN, Use.UNKNOWN) else Bid.NONE, _read_wrapped)

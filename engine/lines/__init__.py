"""Line output: test runs, builds, linters, installers, service logs and CI logs."""

from collections.abc import Callable

from ..format import Document, Source
from . import rerun
from .output import Output


def read(source: Source) -> Document:
    """Never declines: any text is lines."""
    return Output(source)


def against(document: Document, id: str, fetch: Callable[[str], bytes]) -> Document:
    """The same document, folded to what changed since the original `id`."""
    return rerun.Rerun(document, id, fetch)

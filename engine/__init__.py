"""Folds tool output into a short view. Pure: the same input and options give the same bytes."""

from importlib import import_module
from typing import Any

from .document import Originals
from .options import Kind, Level, Options, Use
from .parts import expand_tool
from .parts.slices import expand
from .result import Result

__all__ = ["Kind", "Level", "Options", "Result", "Use", "compress", "expand", "expand_tool", "warm"]


def warm() -> None:
    """Load the formats, the shell's grammar and the vocabulary. Call it early, in a thread, to hide the time."""
    from . import alarms, tokens
    from .hints import commands

    import_module(f"{__package__}.pipeline")
    for module in ("registry", "lines.rerun.document", "json.document", "page.document", "page.html"):
        import_module(f"{__package__}.formats.{module}")
    commands.classify("true")
    alarms.pattern()
    tokens.load()


def compress(text: str, *, store: Originals | None = None, **options: Any) -> Result:
    """Fold tool output into a view, or return it unchanged with the reason.

    `options` are the fields of `Options`; a bad one raises. Nothing else does. Bytes that are not
    UTF-8 travel as `surrogateescape` characters. With no store, nothing is omitted.
    `command` may also be a list, as `subprocess` takes it.
    """
    from .pipeline import fold  # its patterns take longer to compile than all else takes to import

    return fold(text, store, Options(**options))

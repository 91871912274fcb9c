"""The one way through the engine: gates, a format, the budget, the store."""

import logging
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain
from typing import Any, Protocol

from . import budget, terminal, tokens, view
from .budget import Written
from .document import Authored, Document, Fold, Reverted, Source
from .earlier import again
from .hints import commands, policy, programs, secrets
from .options import MAX_BYTES, MAX_LINES, Earlier, Kind, Level, Options, gentlest
from .result import Reason, Result

log = logging.getLogger("refold")


class Originals(Protocol):
    """What the engine needs of a store."""

    is_shared: bool  # others can read it, so no credential may reach it

    def identify(self, data: bytes) -> str: ...

    def put(self, data: bytes, *, kind: str) -> str: ...

    def get(self, id: str) -> bytes:
        """Raises LookupError if there is no such original."""


class _Gate(Exception):
    def __init__(self, reason: Reason, detail: str, kind: str = "text", count: int | None = None) -> None:
        self.reason, self.detail, self.kind, self.count = reason, detail, kind, count


@dataclass
class _Masked:
    """A document that was read from a masked text. Its view says so, and cannot claim to omit nothing."""

    document: Document
    note: str

    @property
    def kind(self) -> Kind:
        return self.document.kind

    def fold(self, level: Level, budget: int | None) -> Fold:
        fold = self.document.fold(level, budget and max(budget - tokens.count(self.note), 1))
        return replace(fold, body=fold.body + self.note, omitted=True)


def warm() -> None:
    """Load the formats and the vocabulary. Call it early, in a thread, to hide their loading time."""
    for module in ("formats.registry", "formats.lines.rerun"):
        import_module(f"{__package__}.{module}")
    tokens.load()


def compress(text: str, *, store: Originals | None = None, **options: Any) -> Result:
    """Fold tool output into a view, or return it unchanged with the reason.

    `options` are the fields of `Options`; a bad one raises. Nothing else does. Bytes that are not
    UTF-8 travel as `surrogateescape` characters. With no store, nothing is omitted.
    `command` may also be a list, as `subprocess` takes it.
    """
    if isinstance(command := options.get("command"), list | tuple):
        options["command"] = shlex.join(map(os.fsdecode, command))
    return fold(text, store, Options(**options))


def fold(text: str, store: Originals | None, options: Options) -> Result:
    """As `compress`, with the options checked already."""
    try:
        return _compress(text, store, options)
    except _Gate as gate:
        counted = None if gate.count is None else (gate.count, gate.count)
        return Result(text, gate.kind, reason=gate.reason, detail=gate.detail, counted=counted)
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        log.warning("output passed through unchanged: %s", detail, exc_info=log.isEnabledFor(logging.DEBUG))
        return Result(text, reason="error", detail=detail, reverted=int(isinstance(error, Reverted)))


def _compress(text: str, store: Originals | None, options: Options) -> Result:
    size = _admit(text, options)
    hint = commands.classify(options.command)
    if hint.prints_secrets:
        raise _Gate("secret", "the command prints secrets, which are never stored")
    use = options.use or hint.use
    may_refer = store is not None and bool(options.earlier) and policy.may_omit(options)
    is_file = policy.is_left_alone(replace(hint, use=use), text, options)
    if is_file and not (may_refer and options.rereads):
        raise _Gate("code", "these are a file's contents", "code")
    if store is None:
        options = replace(options, ceiling=gentlest(options.ceiling, "lossless"))
    if options.ceiling == "lossless":  # a cut would omit something too
        options = _uncut(options)

    floor = options.min_tokens if options.budget is None else min(options.min_tokens, options.budget + 1)
    if size < max(floor, 1):
        raise _Gate("short", f"it is under {floor} tokens")
    before = tokens.count(text)
    if before < floor:
        raise _Gate("short", f"it is under {floor} tokens", count=before)

    if terminal.ends_lines_with_cr(text):
        raise _Gate("binary", "its lines end with a carriage return alone: convert them to line feeds", count=before)

    if policy.is_dump_of_secrets(text):
        raise _Gate("secret", "it is a dump of secrets, which are never stored", count=before)
    kept = secrets.mask(text) if store and store.is_shared else text
    if kept != text and options.ceiling == "lossless":
        raise _Gate("secret", "it holds a credential, which a team's store must not", count=before)

    from .formats import lines, listing, registry  # their patterns take a tenth of a second to compile

    source = Source(
        kept, use, options.kind or hint.kind, options.exit_code, options.command, options.keep, options.sought
    )
    try:
        document = again.Verbatim(kept) if is_file else registry.read(source, forced=options.kind is not None)
    except Authored as what:
        if not (may_refer and (options.rereads or policy.is_an_answer(hint))):
            raise _Gate("code", str(what), "code", before) from None
        document = again.Verbatim(kept)
    if isinstance(document, again.Verbatim) and kept != text:
        raise _Gate("secret", "it holds a credential, which a team's store must not", count=before)
    kind, level = document.kind, policy.level_for(use, document.kind, kept, options)
    if isinstance(document, listing.Listing) and policy.may_omit(options):
        level = "aggressive" if document.has_overlong_hits else level
    may_be_file = not policy.may_cut(use, kind, kept, options)
    if may_be_file or isinstance(document, again.Verbatim):
        options = _uncut(options)
    may_refer = may_refer and (options.rereads or policy.is_an_answer(hint) or not may_be_file)
    id = None if store is None else store.identify(_bytes(kept))

    def fitted(document: Document) -> Written:
        # Line output can be cut to any size, so it is the last resort.
        documents: Iterator[Document] = chain([document], map(lines.read, [source]))
        if kept != text:
            note = view.masked(max(kept.count(secrets.MASK) - text.count(secrets.MASK), 1))
            documents = (_Masked(each, f"{note}\n") for each in documents)
        return budget.fit(documents, level, options, kept, before, id)

    refers: list[Earlier] = []
    written = fitted(again.against(document, options.since, store.get) if options.since and store else document)
    if may_refer and store and not options.since:
        last = again.forerunner(document, level, options.earlier)
        if last and again.is_worth_it(
            changes := fitted(again.against(document, str(last.id), store.get)), written, before
        ):
            written, refers = changes, [last]
        written, sources = again.without_repeats(written, kind, kept, before, id, options.earlier)
        refers += sources
    body, shown, after = written
    del document  # it may be several times the size of the text
    if after >= before:
        raise _Gate("no-gain", "the view would not be smaller", kind, before)
    if not body.omitted and terminal.lost_escapes(
        kept, shown, is_search=hint.name in programs.SEARCHERS, is_diff=kind == "diff"
    ):
        raise _Gate("binary", "its escape sequences are content, which the view would lose", kind, before)
    if store is not None:
        store.put(_bytes(kept), kind=kind)
    detail = f"{kind} content at level {level}; the command's use is {use}"
    counted = (before, after)
    referred = tuple(at for at, each in enumerate(options.earlier) if any(each is source for source in refers))
    facts = (body.omitted, body.lossless, body.reverted, counted, referred, options.exit_code, kept, body.omissions)
    return Result(shown, kind, level, id, None, detail, *facts)


def _uncut(options: Options) -> Options:
    return replace(options, budget=None, max_chars=None, max_bytes=None, max_lines=None)


def _admit(text: str, options: Options) -> int:
    """The original's size in bytes, if it passes the gates that need no reading."""
    too_large = _Gate("too-large", f"it is over {MAX_BYTES >> 20} MiB", count=0)
    if len(text) > MAX_BYTES:
        raise too_large
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise _Gate("too-large", f"it is over {MAX_LINES:,} lines", count=0)
    if options.protect or options.level == "none":
        raise _Gate("protected", "the caller protects it")
    if "\0" in text:
        raise _Gate("binary", "it holds NUL bytes: if it is UTF-16 text, convert it to UTF-8", "binary")
    try:
        size = len(text) if text.isascii() else len(_bytes(text))
    except UnicodeEncodeError as error:
        raise _Gate("binary", f"character {error.start} is a lone surrogate", "binary") from None
    if size > MAX_BYTES:
        raise too_large
    if view.holds_view(text):
        raise _Gate("already", "it holds a refold view")
    return size


def _bytes(text: str) -> bytes:
    """Made when needed rather than kept: a second copy of a large input would raise the peak."""
    return text.encode(errors="surrogateescape")

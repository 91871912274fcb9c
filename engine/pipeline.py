"""The one way through the engine: gates, a format, the budget, the store."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import SupportsInt

from . import budget, gates, terminal, tokens, view
from .budget import Written
from .document import Authored, Document, Fold, Originals, Reverted, Source
from .earlier import again
from .gates import Gate
from .hints import commands, policy, programs, secrets
from .hints.commands import Hint
from .options import Earlier, Kind, Level, Options, gentlest
from .result import Result

log = logging.getLogger("refold")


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


def fold(text: str, store: Originals | None, options: Options) -> Result:
    """As `compress`, with the options checked already."""
    try:
        return _fold(text, store, options)
    except Gate as gate:
        counted = None if gate.count is None else (int(gate.count),) * 2
        return Result(text, gate.kind, reason=gate.reason, detail=gate.detail, counted=counted)
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        log.warning("output passed through unchanged: %s", detail, exc_info=log.isEnabledFor(logging.DEBUG))
        return Result(text, reason="error", detail=detail, reverted=int(isinstance(error, Reverted)))


def _fold(original: str, store: Originals | None, options: Options) -> Result:
    text = gates.admit(original, options)
    hint = commands.classify(options.command)
    hint = replace(hint, use=options.use or hint.use)
    if store is None:
        options = replace(options, ceiling=gentlest(options.ceiling, "lossless"))
    if not policy.may_omit(options):
        options = replace(options, earlier=())
    if options.ceiling == "lossless":  # a cut would omit something too
        options = _uncut(options)

    is_file = gates.check_call(hint, text, options)
    before = gates.check_content(text, options)
    kept = secrets.mask(text) if store is not None and store.is_shared else text
    stored = original if kept == text else kept
    read, expected = terminal.with_visible_nuls(kept), options.kind or hint.kind
    source = Source(
        read, hint.use, expected, options.exit_code, options.command, options.keep, options.sought, options.focus
    )
    document = again.Verbatim(read) if is_file else _read(source, hint, options, before)
    kind, is_verbatim = document.kind, isinstance(document, again.Verbatim)
    if kept != text and (is_verbatim or options.ceiling == "lossless"):
        raise Gate("secret", "it holds a credential, which a team's store must not", count=before)
    level = policy.level_for(hint.use, kind, kept, options)
    if getattr(document, "has_overlong_hits", False) and policy.may_omit(options):  # a search in a minified file
        level = "aggressive"
    may_be_file = not policy.may_cut(hint.use, kind, kept, options)
    if may_be_file and not (options.rereads or policy.is_an_answer(hint)):
        options = replace(options, earlier=())
    if may_be_file or is_verbatim:
        options = _uncut(options)

    masks = max(kept.count(secrets.MASK) - text.count(secrets.MASK), 1) if kept != text else 0
    id = None if store is None else store.identify(_bytes(stored))
    draft = _Draft(source, level, options, before, id, masks)
    (body, shown, after), refers = (draft.write(document), []) if store is None else draft.shortest(document, store)
    del document  # it may be several times the size of the text
    if after >= int(before):
        raise Gate("no-gain", "the view would not be smaller", kind, before)
    is_search = hint.name in programs.SEARCHERS
    if not body.omitted and terminal.lost_escapes(kept, shown, is_search=is_search, is_diff=kind == "diff"):
        raise Gate("binary", "its escape sequences are content, which the view would lose", kind, before)
    if store is not None:
        store.put(_bytes(stored), kind=kind)
    return Result(
        shown,
        kind,
        level,
        id,
        detail=f"{kind} content at level {level}; the command's use is {hint.use}",
        omitted=body.omitted,
        lossless=body.lossless,
        reverted=body.reverted,
        counted=(int(before), after),
        refers=tuple(at for at, each in enumerate(options.earlier) if any(each is other for other in refers)),
        exit_code=options.exit_code,
        original=kept,
        omissions=body.omissions,
    )


def _read(source: Source, hint: Hint, options: Options, before: SupportsInt) -> Document:
    """What a person wrote never folds, but a part of it that was shown before may be left out."""
    from .formats import registry  # their patterns take a tenth of a second to compile

    try:
        return registry.read(source, forced=options.kind is not None)
    except Authored as what:
        if options.earlier and (options.rereads or policy.is_an_answer(hint)):
            return again.Verbatim(source.text)
        raise Gate("code", str(what), "code", before) from None


@dataclass(frozen=True)
class _Draft:
    """Writes views of one source."""

    source: Source
    level: Level
    options: Options
    before: SupportsInt  # the original's tokens, which are counted while it is read
    id: str | None
    masks: int  # credentials that the source has masks for

    def write(self, document: Document) -> Written:
        from .formats import lines

        # Line output can be cut to any size, so it is the last resort.
        documents: Iterator[Document] = chain([document], map(lines.read, [self.source]))
        if self.masks:
            documents = (_Masked(each, f"{view.masked(self.masks)}\n") for each in documents)
        return budget.fit(documents, self.level, self.options, self.source.text, self.before, self.id)

    def shortest(self, document: Document, store: Originals) -> tuple[Written, list[Earlier]]:
        """The view without what its reader has seen, and the earlier outputs that it refers to."""

        def fetch(id: str) -> bytes:
            return _bytes(terminal.with_visible_nuls(terminal.decoded(store.get(id).decode(errors="surrogateescape"))))

        since, earlier = self.options.since, self.options.earlier
        written, refers = self.write(again.against(document, since, fetch) if since else document), []
        if since or not earlier:
            return written, []
        if last := again.forerunner(document, self.level, earlier):
            changes = self.write(again.against(document, str(last.id), fetch))
            if again.is_worth_it(changes, written, int(self.before)):
                written, refers = changes, [last]
        text = self.source.text
        written, sources = again.without_repeats(written, document.kind, text, int(self.before), self.id, earlier)
        return written, refers + sources


def _uncut(options: Options) -> Options:
    return replace(options, budget=None, max_chars=None, max_bytes=None, max_lines=None)


def _bytes(text: str) -> bytes:
    """Made when needed rather than kept: a second copy of a large input would raise the peak."""
    return text.encode(errors="surrogateescape")

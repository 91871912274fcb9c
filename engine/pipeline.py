"""The one way through the engine: a plan, its view, the budget, the store."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from . import budget, terminal
from .budget import Written
from .document import Document, Originals, Reverted
from .earlier import again
from .hints import secrets
from .hints.gates import Gate
from .options import Earlier, Options
from .plan import Plan, make_plan
from .result import Result

log = logging.getLogger("refold")

# What a view must save to be worth an omission: this many tokens, and this share of the original.
_LEAST_SAVING, _LEAST_SHARE = 100, 0.1


def fold(text: str, store: Originals | None, options: Options) -> Result:
    """As `compress`, with the options checked already."""
    try:
        result, masked = _view(text, make_plan(text, options, store), store)
        if store is None:
            return result
        # By now the document, which may be several times the size of the text, is freed.
        store.put(_bytes(text), kind=result.kind, masked=masked)
        # A view may also quote an earlier output.
        return replace(result, is_private=bool(masked) or (store.is_shared and secrets.needs_masking(result.text)))
    except Gate as gate:
        counted = None if gate.count is None else (int(gate.count),) * 2
        return Result(text, gate.kind, reason=gate.reason, detail=gate.detail, counted=counted)
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        log.warning("output passed through unchanged: %s", detail, exc_info=log.isEnabledFor(logging.DEBUG))
        return Result(text, reason="error", detail=detail, reverted=int(isinstance(error, Reverted)))


def keep(text: str, store: Originals, kind: str) -> None:
    store.put(_bytes(text), kind=kind, masked=_masked_copy(text, store))


def _masked_copy(text: str, store: Originals | None) -> bytes | None:
    """What the store's other readers get, if that is not the text itself."""
    if store is None or not store.is_shared:
        return None
    decoded = terminal.decoded(text)
    masked = secrets.mask(decoded)
    return None if masked == decoded else _bytes(masked)


def _view(original: str, plan: Plan, store: Originals | None) -> tuple[Result, bytes | None]:
    """With the masked copy, on which its id depends."""
    masked = _masked_copy(original, store)
    id = None if store is None else store.identify(_bytes(original), masked=masked)
    written, refers = (_write(plan, plan.document, id), []) if store is None else _shortest(plan, store, id)
    _check(plan, written)
    body = written.fold
    result = Result(
        written.text,
        plan.document.kind,
        plan.level,
        id,
        detail=plan.reason,
        omitted=body.omitted,
        lossless=body.lossless,
        counted=(int(plan.count), written.tokens),
        refers=tuple(at for at, each in enumerate(plan.options.earlier) if any(each is other for other in refers)),
        exit_code=plan.options.exit_code,
        original=plan.text,
        omissions=body.omissions,
    )
    return result, masked


def _check(plan: Plan, written: Written) -> None:
    """Raises Gate if the original serves better than this view."""
    kind, before, options, omitted = plan.document.kind, int(plan.count), plan.options, written.fold.omitted
    if written.tokens >= before:
        raise Gate("no-gain", "the view would not be smaller", kind, before)
    is_marginal = before - written.tokens < max(_LEAST_SAVING, _LEAST_SHARE * before)
    is_optional = options.level == "auto" and not options.since
    if omitted and is_marginal and is_optional and budget.fits(plan.text, before, options):
        raise Gate("no-gain", "the view would save too little for what it omits", kind, before)
    if not omitted and terminal.lost_escapes(plan.text, written.text, is_search=plan.is_search, is_diff=kind == "diff"):
        raise Gate("binary", "its escape sequences are content, which the view would lose", kind, before)
    lines = plan.source.text.split("\n") if plan.source.exact else []
    if any("\n".join(lines[each.start : each.stop]) not in written.text for each in plan.source.exact):
        raise Gate("code", "the view would change lines that may be a file's", "code", before)


def _write(plan: Plan, document: Document, id: str | None) -> Written:
    from .formats import lines

    # Line output can be cut to any size, so it is the last resort.
    documents: Iterator[Document] = chain([document], map(lines.of, [plan.source]))
    return budget.fit(documents, plan.level, plan.options, plan.source.text, plan.count, id)


def _shortest(plan: Plan, store: Originals, id: str | None) -> tuple[Written, list[Earlier]]:
    """The view without what its reader has seen, and the earlier outputs that it refers to."""

    def fetch(id: str) -> bytes:
        return _bytes(terminal.with_visible_nuls(terminal.decoded(store.get(id).decode(errors="surrogateescape"))))

    document, since, earlier = plan.document, plan.options.since, plan.options.earlier
    written, refers = _write(plan, again.against(document, since, fetch) if since else document, id), []
    if since or not earlier:
        return written, []
    if last := again.forerunner(document, plan.level, earlier):
        changes = _write(plan, again.against(document, str(last.id), fetch), id)
        if again.is_worth_it(changes, written, int(plan.count)):
            written, refers = changes, [last]
    written, sources = again.without_repeats(written, document.kind, plan.source.text, int(plan.count), id, earlier)
    return written, refers + sources


def _bytes(text: str) -> bytes:
    """Made when needed rather than kept: a second copy of a large input would raise the peak."""
    return text.encode(errors="surrogateescape")

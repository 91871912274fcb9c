"""Turns a client's request into the one that goes upstream: old results as before, the newest folded."""

import hashlib
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from refold.engine import Result
from refold.server.service import Service
from refold.store import StoreError
from refold.store.memo import Edit, Edits, Memo
from ..calls import Call, terms_of
from . import envelopes, origins, spans, terse
from .apis import Conversation, Shape, ToolResult
from .origins import Origin

log = logging.getLogger("refold")

MAX_NEW_BYTES = 8 << 20  # folded for the first time in one request; several context windows' worth
CACHE_BREAK = "cache-break"
_SHORTEST = 100  # bytes; no view of this is smaller, so it needs no memo
_RECENT_BYTES = 16 << 20
_PRUNE_SECONDS = 600

# A result as the client wrote it: call id, error state, and the length and hash of its bytes. The hash is
# Python's own, because hashlib lets go of the interpreter for each result and must then queue for it.
Spelling = tuple[str, bool, int, int]


class Sent(NamedTuple):
    """How a result goes upstream, for one spelling of it."""

    key: str
    edits: Edits
    patches: list[spans.Patch]

    @property
    def size(self) -> int:
        return 600 + sum(4 * len(replacement) for _, _, replacement in self.patches)


@dataclass
class Rewrite:
    body: bytes
    sent: list[Sent] = field(default_factory=list)
    replayed: list[Edit] = field(default_factory=list)


class Rewriter:
    """Safe to share between threads."""

    def __init__(self, service: Service, *, terse: bool = False) -> None:
        self._service, self._terse, self._memo = service, terse, Memo(service.store)
        # Spares a replay all decoding and all queries, and carries it through an outage of the store.
        self._recent: OrderedDict[Spelling, Sent] = OrderedDict()
        self._recent_bytes, self._lock, self._next_prune = 0, threading.Lock(), 0.0

    def rewrite(self, body: bytes, shape: Shape, agent: str | None = None) -> Rewrite:
        """Never raises: whatever goes wrong, the original goes upstream."""
        try:
            rewrite = self._rewrite(body, shape, agent)
        except Exception as error:
            # The message might quote the body.
            log.log(
                logging.INFO if isinstance(error, ValueError) else logging.WARNING,
                "request forwarded unchanged: %s",
                type(error).__name__,
            )
            self.note(CACHE_BREAK, agent)
            return Rewrite(body)
        if self._service.is_on("proxy"):
            return rewrite
        if rewrite.replayed:
            self.note(CACHE_BREAK, agent)
        return Rewrite(body)

    def note(self, reason: str, agent: str | None) -> None:
        self._service.record("proxy", reason=reason, agent=agent)

    def settle(self, rewrite: Rewrite, agent: str | None, *, is_turn: bool) -> None:
        """The bookkeeping that a request need not wait for."""
        for kind in sorted({edit.kind for edit in rewrite.replayed} if is_turn else ()):
            edits = [edit for edit in rewrite.replayed if edit.kind == kind]
            before, after = sum(edit.before for edit in edits), sum(edit.after for edit in edits)
            self._service.record("proxy", kind=kind, before=before, after=after, agent=agent, replay=True)
        with suppress(StoreError):
            if ids := {edit.id for edit in rewrite.replayed}:
                self._service.store.renew(*sorted(ids))
            keys = {sent.key for sent in rewrite.sent}
            if keys and (gone := keys - self._memo.renew(keys)):
                self._forget(gone, agent)
            if time.monotonic() >= self._next_prune:
                self._next_prune = time.monotonic() + _PRUNE_SECONDS
                self._memo.prune()

    def _rewrite(self, body: bytes, shape: Shape, agent: str | None) -> Rewrite:
        request, texts = spans.parse(body)
        if not isinstance(request, dict) or not request:
            return Rewrite(body)
        conversation = shape.read(request)
        results = conversation.results
        spellings = {
            index: (result.call_id, result.failed, len(raw), hash(raw))
            for index, result in enumerate(results)
            if len(raw := result.text.raw) >= _SHORTEST
        }
        sent = self._recall(spellings)
        checked = {results[index].text for index in sent}
        for text in texts:
            if text not in checked:
                text.value  # noqa: B018  (raises if it is invalid)

        first: set[str] = set()
        if unseen := [index for index in spellings if index not in sent]:
            settled, first = self._decide(conversation, unseen, agent)
            self._keep({spellings[index]: how for index, how in settled.items()})
            sent |= settled

        patches = terse.patches(body, shape, conversation.system) if self._terse else []
        for index, how in sent.items():
            offset = results[index].text.start
            patches += [(offset + start, offset + end, replacement) for start, end, replacement in how.patches]
        replayed = [edit for how in sent.values() if how.key not in first for edit in how.edits]
        return Rewrite(spans.splice(body, patches), list(sent.values()), replayed)

    def _decide(
        self, conversation: Conversation, unseen: list[int], agent: str | None
    ) -> tuple[dict[int, Sent], set[str]]:
        """How results that this process has not met will go, and the keys of those folded just now."""
        results = conversation.results
        outputs = {index: envelopes.without_reminders(results[index].text.encoded()) for index in unseen}
        keys = {index: _key(results[index], output) for index, output in outputs.items()}
        try:
            known = self._memo.recall(set(keys.values()))
        except StoreError as error:
            log.warning("tool results forwarded unchanged: %s", error)
            self.note(CACHE_BREAK if unseen[0] < conversation.answered else "error", agent)
            # An old result may have a view that can be replayed once the store is back.
            return {index: Sent(keys[index], (), []) for index in unseen if index >= conversation.answered}, set()

        can_expand = origins.offers_expand(conversation.tools)
        decided: dict[str, Edits] = {}
        folds: list[tuple[str, Result, str | None]] = []
        room = MAX_NEW_BYTES
        for index, key in keys.items():
            if known.get(key) and index >= conversation.answered:
                self._store_originals(outputs[index], _origin(conversation, index), known[key])
            if key in known or key in decided:
                continue
            decided[key] = ()
            if index < conversation.answered:
                continue
            if not (origin := _origin(conversation, index)):
                self.note("protected" if self._service.is_on("proxy") else "off", agent)
                continue
            if len(outputs[index]) > room:
                self.note("work-limit", agent)
                continue
            room -= len(outputs[index])
            for result, edit in self._fold(outputs[index], results[index], origin, can_expand):
                folds.append((key, result, origin.call.command))
                decided[key] += (edit,) if edit else ()

        try:
            known |= self._memo.remember(decided) if decided else {}
        except StoreError as error:
            # A view that is not remembered could not be replayed.
            log.warning("tool results forwarded unchanged: %s", error)
            self.note("error", agent)
            known |= dict.fromkeys(decided, ())
        first = {key for key, edits in decided.items() if known[key] == edits}
        for key, result, command in folds:
            if key in first:
                self._service.record_fold(result, "proxy", command=command, agent=agent)
        return {index: _spelled(results[index], key, known[key]) for index, key in keys.items()}, first

    def _fold(
        self, output: bytes, result: ToolResult, origin: Origin, can_expand: bool
    ) -> Iterator[tuple[Result, Edit | None]]:
        try:
            payloads = envelopes.payloads(output, origin)
        except UnicodeError:  # a client cut a character in two
            return
        for payload in payloads:
            code = result.exit_code if payload.exit_code is None else payload.exit_code
            code = 1 if code is None and result.failed else code
            call = replace(origin.call, exit_code=code, may_omit=can_expand and not payload.reshaped)
            options, _ = terms_of(call, payload.text, self._service.defaults)
            fold = self._service.preview(payload.text, "proxy", options)
            if fold.id is None:
                yield fold, None
            else:
                view = spans.escape(fold.text) if payload.escaped else fold.text
                counts = fold.tokens_before, fold.tokens_after
                yield fold, Edit(payload.start, payload.end, view, fold.id, fold.kind, *counts)

    def _store_originals(self, output: bytes, origin: Origin | None, edits: Edits) -> None:
        """The memo may have these views from another project, whose copies this one's tokens cannot expand."""
        kinds = {edit.start: edit.kind for edit in edits}
        with suppress(StoreError):
            for payload in envelopes.payloads(output, origin) if origin else ():
                if payload.start in kinds:
                    self._service.store.for_source("proxy").put(payload.text.encode(), kind=kinds[payload.start])

    def _recall(self, spellings: dict[int, Spelling]) -> dict[int, Sent]:
        found = {}
        with self._lock:
            for index, spelling in spellings.items():
                if sent := self._recent.get(spelling):
                    found[index] = sent
                    self._recent.move_to_end(spelling)
        return found

    def _keep(self, settled: dict[Spelling, Sent]) -> None:
        with self._lock:
            for spelling in settled.keys() - self._recent.keys():
                self._recent[spelling] = settled[spelling]
                self._recent_bytes += settled[spelling].size
            while self._recent_bytes > _RECENT_BYTES:
                self._recent_bytes -= self._recent.popitem(last=False)[1].size

    def _forget(self, keys: set[str], agent: str | None) -> None:
        """The store no longer has these, as after a purge, so their views must not outlive their originals."""
        with self._lock:
            gone = [self._recent.pop(spelling) for spelling, sent in list(self._recent.items()) if sent.key in keys]
            self._recent_bytes -= sum(sent.size for sent in gone)
        if any(sent.edits for sent in gone):
            self.note(CACHE_BREAK, agent)
        # What went unchanged during an outage must still go unchanged after a restart.
        self._memo.remember({sent.key: () for sent in gone})


def _key(result: ToolResult, content: bytes) -> str:
    """Keys outlive upgrades: never change this."""
    id = result.call_id.encode(errors="surrogatepass")
    return hashlib.sha256(b"%d:%d:%s%s" % (result.failed, len(id), id, content)).hexdigest()


def _spelled(result: ToolResult, key: str, edits: Edits) -> Sent:
    return Sent(key, edits, result.text.patches(edit[:3] for edit in edits) if edits else [])


def _origin(conversation: Conversation, index: int) -> Origin | None:
    """A call that waits for a running command takes that command's place."""
    origin = origins.origin_of(conversation.results[index].call)
    if origin is None or not origin.sessions:
        return origin
    commands, waiting = [origin.call.command or ""], set(origin.sessions)
    for earlier in reversed(conversation.results[max(0, index - 200) : index]):
        started = origins.origin_of(earlier.call)
        if started and started.call.command and (found := waiting & envelopes.sessions_in(earlier.text.encoded())):
            commands.append(started.call.command)
            if not (waiting := waiting - found):
                return origin._replace(call=Call("\n".join(commands).strip()))
    return None

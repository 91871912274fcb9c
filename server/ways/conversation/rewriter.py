"""Turns a client's request into the one that goes upstream: old results as before, the newest folded."""

import hashlib
import logging
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field

from refold.engine import Result
from refold.server.service import Service
from refold.store import StoreError
from refold.store.memo import Edit, Edits, Memo
from refold.store.patience import hurried
from . import envelopes, lean, origins, spans, terse
from .apis import Conversation, Shape, ToolResult
from .folding import Folding, origin_in
from .lean import Lean, Past
from .sent import Sent
from .terse import TerseChoice

log = logging.getLogger("refold")

MAX_NEW_BYTES = 8 << 20  # folded for the first time in one request; several context windows' worth
CACHE_BREAK = "cache-break"
_SHORTEST = 100  # bytes; no view of this is smaller, so it needs no memo
_RECENT_BYTES = 6 << 20  # the results of about ten long conversations; the store has the rest
_PRUNE_SECONDS = 600
_SPOILED = 0.25  # the share of a request that is written to the cache, past which it counts as a miss
_LOST = (
    "%s. If this conversation has been through refold before, its earlier views now go as originals: the model may"
    " lose its earlier reasoning, or the provider may refuse the request. If so, compact it or start anew."
)

# A result as the client wrote it: call id, error state, and the length and hash of its bytes. The hash is
# Python's own, because hashlib lets go of the interpreter for each result and must then queue for it.
Spelling = tuple[str, bool, int, int]


@dataclass
class Rewrite:
    body: bytes
    sent: dict[int, Sent] = field(default_factory=dict)  # by the result's place in the conversation
    replayed: list[Edit] = field(default_factory=list)
    conversation: Conversation | None = None
    past: Past | None = None

    @property
    def needs_beta(self) -> bool:
        return bool(self.past and self.conversation and lean.uses_edit(self.past, self.conversation))


class Rewriter:
    """Safe to share between threads."""

    def __init__(self, service: Service, *, terse: bool = False, lean: bool = False) -> None:
        self._service, self._memo = service, Memo(service.store)
        self._terse = TerseChoice(self._memo, wanted=terse and service.is_on("proxy"))
        self._lean = Lean(service, self._memo, wanted=lean and service.is_on("proxy"))
        self._warned: set[tuple[str, str | None]] = set()
        # Spares a replay all decoding and all queries, and carries it through an outage of the store.
        self._recent: OrderedDict[Spelling, Sent] = OrderedDict()
        self._recent_bytes, self._lock, self._next_prune = 0, threading.Lock(), 0.0

    def rewrite(self, body: bytes, shape: Shape, agent: str | None = None, *, now: float | None = None) -> Rewrite:
        """Never raises: whatever goes wrong, the original goes upstream."""
        try:
            with hurried():
                return self._rewrite(body, shape, agent, time.time() if now is None else now)
        except Exception as error:
            # The error's own message might quote the body.
            self.lost(f"a request could not be read ({type(error).__name__})", agent)
            return Rewrite(body)

    def note(self, reason: str, agent: str | None) -> None:
        self._service.record("proxy", reason=reason, agent=agent)

    def lost(self, cause: str, agent: str | None) -> None:
        """Records that originals may be going where views went before, and tells the user once."""
        self.note(CACHE_BREAK, agent)
        if (cause, agent) not in self._warned:
            self._warned.add((cause, agent))
            log.warning(_LOST, cause)

    def settle(self, rewrite: Rewrite, agent: str | None, *, is_turn: bool) -> None:
        """The bookkeeping that a request need not wait for."""
        for kind in sorted({edit.kind for edit in rewrite.replayed} if is_turn else ()):
            edits = [edit for edit in rewrite.replayed if edit.kind == kind]
            before, after = sum(edit.before for edit in edits), sum(edit.after for edit in edits)
            self._service.record("proxy", kind=kind, before=before, after=after, agent=agent, replay=True)
        with suppress(StoreError), hurried():
            if rewrite.conversation and rewrite.past:
                self._renew(rewrite.conversation, rewrite.sent, rewrite.past)
            if time.monotonic() >= self._next_prune:
                self._next_prune = time.monotonic() + _PRUNE_SECONDS
                self._memo.prune()

    def observe(self, rewrite: Rewrite, read: object, written: object, *, is_refused: bool = False) -> None:
        """Takes the provider's answer: the tokens that it read from its cache and wrote to it, or a refusal."""
        if not (rewrite.past and rewrite.needs_beta):
            return
        is_hit = not (isinstance(read, int) and isinstance(written, int)) or written < _SPOILED * (read + written) + 1
        with hurried():
            if self._lean.observe(rewrite.past, is_hit=is_hit, is_refused=is_refused):
                cause = "the provider refused a request" if is_refused else "it spoils the prompt cache"
                log.warning("lean has stopped clearing this conversation: %s", cause)

    def recognise(self, body: bytes, shape: Shape) -> Rewrite:
        """A request that has gone, for `observe`."""
        conversation = shape.read(spans.parse(body)[0])
        return Rewrite(body, conversation=conversation, past=self._lean.past_of(conversation))

    def _renew(self, conversation: Conversation, sent: dict[int, Sent], past: Past) -> None:
        """Keeps what the request relies on, and puts back what an expiry, a purge or an outage has taken."""
        rows = {how.key: how.edits for how in sent.values()} | past.rows
        if gone := rows.keys() - self._memo.renew([*rows, conversation.key("terse")]):
            self._memo.note({key: rows[key] for key in gone})
        ids = {edit.id for how in sent.values() for edit in how.edits if edit.id}
        ids.update(*(clearing.ids for clearing in past.clearings))
        if ids and (missing := ids - self._service.store.renew(*sorted(ids))):
            self._lean.restore(past, conversation, sent, missing)
            for index, how in sent.items():
                if any(edit.id in missing for edit in how.edits):
                    self._store_originals(conversation, index, how.edits)

    def _rewrite(self, body: bytes, shape: Shape, agent: str | None, now: float) -> Rewrite:
        request, texts = spans.parse(body)
        if not isinstance(request, dict) or not request:
            return Rewrite(body)
        conversation = shape.read(request)
        conversation.offers_expand = origins.offers_expand(conversation.tools)
        results, past = conversation.results, self._lean.past_of(conversation)
        spellings = {
            index: (result.call_id, result.failed, len(raw), hash(raw))
            for index, result in enumerate(results)
            if len(raw := result.text.raw) >= _SHORTEST or b"nchanged" in raw
        }
        sent = self._recall(spellings)
        checked = {results[index].text for index in sent}
        for text in texts:
            if text not in checked:
                text.value  # noqa: B018  (raises if it is invalid)

        first: set[str] = set()
        if unseen := [index for index in spellings if index not in sent]:
            first = self._decide(conversation, unseen, sent, past, agent)
            self._keep({spellings[index]: sent[index] for index in unseen if index in sent})
        if shape.is_turn and not self._memo.is_full:
            try:
                self._lean.advance(past, conversation, sent, now)
            except Exception as error:  # it must cost no earlier view
                self._failed(type(error).__name__, agent)

        is_terse = self._terse.holds_for(conversation, is_ours=any(how.edits for how in sent.values()))
        patches = terse.patches(body, shape, conversation.system) if is_terse else []
        stubbed = lean.stubbed(past, conversation, sent)
        patches += lean.patches(past, conversation, stubbed, body)
        for index, how in sent.items():
            if index not in stubbed:
                offset = results[index].text.start
                patches += [(offset + start, offset + end, replacement) for start, end, replacement in how.patches]
        replayed = [edit for how in sent.values() if how.key not in first for edit in how.edits if edit.id]
        return Rewrite(
            spans.splice(body, patches), sent, replayed + lean.savings(past, conversation), conversation, past
        )

    def _decide(
        self, conversation: Conversation, unseen: list[int], sent: dict[int, Sent], past: Past, agent: str | None
    ) -> set[str]:
        """Adds to `sent` the results that this process has not met. Returns the keys of those folded just now."""
        results = conversation.results
        outputs = {index: envelopes.without_reminders(results[index].text.encoded()) for index in unseen}
        keys = {index: _key(results[index], output) for index, output in outputs.items()}
        old = [index for index in unseen if index < conversation.answered]
        try:
            known = self._memo.recall(set(keys.values()))
        except StoreError as error:
            self.lost(str(error), agent) if old else self._failed(error, agent)
            # An old result may have a view that can be replayed once the store is back.
            sent |= {index: Sent.of(results[index], keys[index], ()) for index in unseen[len(old) :]}
            return set()
        if any(keys[index] not in known for index in old) and conversation.signed:
            self.lost("the store has no record of some earlier results", agent)

        folding = Folding(self._service, conversation, sent, past.horizon, lean=self._lean.wanted)
        decided: dict[str, Edits] = {}
        folds: list[tuple[str, Result, str | None]] = []
        room = MAX_NEW_BYTES
        for index, key in keys.items():
            is_new, output = index >= conversation.answered, outputs[index]
            if is_new and known.get(key):
                self._store_originals(conversation, index, known[key])
            if key not in known:
                known[key] = decided[key] = ()
                try:
                    if not is_new:
                        pass
                    elif (self._lean.wanted or past.cut) and (edit := folding.for_unchanged_file(index, output)):
                        known[key] = decided[key] = (edit,)
                    elif not (origin := folding.origin(index)):
                        self.note("protected" if self._service.is_on("proxy") else "off", agent)
                    elif len(output) > room or self._memo.is_full:
                        self.note("work-limit", agent)
                    else:
                        room -= len(output)
                        made, decided[key] = folding.folds(index, output, origin)
                        folds += [(key, result, origin.call.command) for result in made]
                        known[key] = decided[key]
                except Exception as error:  # it must cost no earlier view
                    self._failed(type(error).__name__, agent)
            sent[index] = Sent.of(results[index], key, known[key])

        try:
            known |= self._memo.remember(decided) if decided else {}
        except StoreError as error:
            # A view that is not remembered could not be replayed.
            self._failed(error, agent)
            known |= dict.fromkeys(decided, ())
        first = {key for key, edits in decided.items() if known[key] == edits}
        for key, result, command in folds:
            if key in first:
                self._service.record_fold(result, "proxy", command=command, agent=agent)
        sent |= {
            index: Sent.of(results[index], key, known[key])
            for index, key in keys.items()
            if known[key] != sent[index].edits
        }
        return first

    def _failed(self, cause: object, agent: str | None) -> None:
        log.warning("new tool results forwarded unchanged: %s", cause)
        self.note("error", agent)

    def _store_originals(self, conversation: Conversation, index: int, edits: Edits) -> None:
        """For views from the memo, whose originals may be gone, or another project's."""
        output = envelopes.without_reminders(conversation.results[index].text.encoded())
        kinds, origin = {edit.start: edit.kind for edit in edits if edit.id}, origin_in(conversation, index)
        with suppress(StoreError):
            for payload in envelopes.payloads(output, origin) if origin else ():
                if payload.start in kinds:
                    kept = self._service.storable(payload.text).encode()
                    self._service.store.for_source("proxy").put(kept, kind=kinds[payload.start])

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


def _key(result: ToolResult, content: bytes) -> str:
    """Keys outlive upgrades: never change this."""
    id = result.call_id.encode(errors="surrogatepass")
    return hashlib.sha256(b"%d:%d:%s%s" % (result.failed, len(id), id, content)).hexdigest()

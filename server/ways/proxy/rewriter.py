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
from refold.store.patience import hurried
from ..calls import Call, terms_of
from . import envelopes, origins, spans, terse
from .apis import Conversation, Shape, ToolResult
from .origins import Origin
from .terse import TerseChoice

log = logging.getLogger("refold")

MAX_NEW_BYTES = 8 << 20  # folded for the first time in one request; several context windows' worth
CACHE_BREAK = "cache-break"
_SHORTEST = 100  # bytes; no view of this is smaller, so it needs no memo
_RECENT_BYTES = 16 << 20
_PRUNE_SECONDS = 600
_LOST = (
    "%s. If this conversation has been through refold before, its earlier views now go as originals: the model may"
    " lose its earlier reasoning, or the provider may refuse the request. If so, compact it or start anew."
)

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
    sent: dict[int, Sent] = field(default_factory=dict)  # by the result's place in the conversation
    replayed: list[Edit] = field(default_factory=list)
    conversation: Conversation | None = None


class Rewriter:
    """Safe to share between threads."""

    def __init__(self, service: Service, *, terse: bool = False) -> None:
        self._service, self._memo = service, Memo(service.store)
        self._terse = TerseChoice(self._memo, wanted=terse and service.is_on("proxy"))
        self._warned: set[tuple[str, str | None]] = set()
        # Spares a replay all decoding and all queries, and carries it through an outage of the store.
        self._recent: OrderedDict[Spelling, Sent] = OrderedDict()
        self._recent_bytes, self._lock, self._next_prune = 0, threading.Lock(), 0.0

    def rewrite(self, body: bytes, shape: Shape, agent: str | None = None) -> Rewrite:
        """Never raises: whatever goes wrong, the original goes upstream."""
        try:
            with hurried():
                return self._rewrite(body, shape, agent)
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
            if rewrite.conversation:
                self._renew(rewrite.conversation, rewrite.sent)
            if time.monotonic() >= self._next_prune:
                self._next_prune = time.monotonic() + _PRUNE_SECONDS
                self._memo.prune()

    def _renew(self, conversation: Conversation, sent: dict[int, Sent]) -> None:
        """Keeps what the request relies on, and puts back what an expiry, a purge or an outage has taken."""
        edits = {how.key: how.edits for how in sent.values()}
        if gone := edits.keys() - self._memo.renew([*edits, self._terse.key_of(conversation)]):
            self._memo.remember({key: edits[key] for key in gone})
        ids = {edit.id for how in sent.values() for edit in how.edits}
        if ids and (missing := ids - self._service.store.renew(*sorted(ids))):
            for index, how in sent.items():
                if any(edit.id in missing for edit in how.edits):
                    output = envelopes.without_reminders(conversation.results[index].text.encoded())
                    self._store_originals(output, _origin(conversation, index), how.edits)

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

        is_terse = self._terse.holds_for(conversation, is_ours=any(how.edits for how in sent.values()))
        patches = terse.patches(body, shape, conversation.system) if is_terse else []
        for index, how in sent.items():
            offset = results[index].text.start
            patches += [(offset + start, offset + end, replacement) for start, end, replacement in how.patches]
        replayed = [edit for how in sent.values() if how.key not in first for edit in how.edits]
        return Rewrite(spans.splice(body, patches), sent, replayed, conversation)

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
            if unseen[0] < conversation.answered:
                self.lost(str(error), agent)
            else:
                self._failed(error, agent)
            # An old result may have a view that can be replayed once the store is back.
            return {index: Sent(keys[index], (), []) for index in unseen if index >= conversation.answered}, set()

        if conversation.signed and any(keys[index] not in known for index in unseen if index < conversation.answered):
            self.lost("the store has no record of some earlier results", agent)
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
            try:
                if not (origin := _origin(conversation, index)):
                    self.note("protected" if self._service.is_on("proxy") else "off", agent)
                elif len(outputs[index]) > room or self._memo.is_full:
                    self.note("work-limit", agent)
                else:
                    room -= len(outputs[index])
                    made = list(self._fold(outputs[index], results[index], origin, can_expand))
                    folds += [(key, result, origin.call.command) for result, _ in made]
                    decided[key] = tuple(edit for _, edit in made if edit)
            except Exception as error:  # it must cost no earlier view
                self._failed(type(error).__name__, agent)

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
        return {index: _spelled(results[index], key, known[key]) for index, key in keys.items()}, first

    def _failed(self, cause: object, agent: str | None) -> None:
        log.warning("new tool results forwarded unchanged: %s", cause)
        self.note("error", agent)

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
        """For views from the memo, whose originals may be gone, or another project's."""
        kinds = {edit.start: edit.kind for edit in edits}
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

"""Turns a client's request into the one that goes upstream: old results as before, the newest folded."""

import logging
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field

from refold.engine import Result, pipeline
from refold.engine.hints import secrets
from refold.server.service import Service
from refold.store import StoreError
from refold.store.memo import CLEARINGS, RESULTS, TERSE, Edit, Edits, FirstSent, Memo
from refold.store.patience import hurried
from . import definitions, envelopes, lean, origins, spans, terse
from .apis import Conversation, Shape
from .folding import Folding, origin_in
from .lean import ClearingLog, Lean
from .memory import Memory
from .sent import Name, Sent
from .terse import TerseChoice

log = logging.getLogger("refold")

MAX_NEW_BYTES = 8 << 20  # folded for the first time in one request; several context windows' worth
CACHE_BREAK = "cache-break"
_PRUNE_SECONDS = 600
_SPOILED = 0.25  # the share of a request that is written to the cache, past which it counts as a miss
_LOST = (
    "%s. If this conversation has been through refold before, its earlier views now go as originals: the model may"
    " lose its earlier reasoning, or the provider may refuse the request. If so, compact it or start anew."
)


@dataclass
class Rewrite:
    body: bytes
    sent: dict[int, Sent] = field(default_factory=dict)  # by the result's place in the conversation
    replayed: list[Edit] = field(default_factory=list)
    conversation: Conversation | None = None
    past: ClearingLog | None = None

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
        self._memory, self._next_prune = Memory(self._memo, service.store), 0.0

    def rewrite(self, body: bytes, shape: Shape, agent: str | None = None, *, now: float | None = None) -> Rewrite:
        """Never raises: whatever goes wrong, the original goes upstream."""
        try:
            with hurried():
                return self._rewrite(body, shape, agent, time.time() if now is None else now)
        except Exception as error:
            # The error's own message might quote the body.
            self.lost(f"a request could not be read ({type(error).__name__})", agent)
            return Rewrite(body)

    def lost(self, cause: str, agent: str | None) -> None:
        """Records that originals may be going where views went before, and tells the user once."""
        self._service.record("proxy", reason=CACHE_BREAK, agent=agent)
        if (cause, agent) not in self._warned:
            self._warned.add((cause, agent))
            log.warning(_LOST, cause)

    def settle(self, rewrite: Rewrite, agent: str | None, *, is_turn: bool) -> None:
        """The bookkeeping that a request need not wait for."""
        for kind in sorted({edit.kind for edit in rewrite.replayed} if is_turn else ()):
            edits = [edit for edit in rewrite.replayed if edit.kind == kind]
            before, after = sum(edit.before for edit in edits), sum(edit.after for edit in edits)
            self._service.record("proxy", kind=kind, before=before, after=after, agent=agent, replay=True)
        if is_turn and rewrite.conversation:
            self._service.record_definitions(definitions.tokens_in(rewrite.body, rewrite.conversation.tools), agent)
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
        names, _ = self._memory.recognise(conversation)
        return Rewrite(body, conversation=conversation, past=self._lean.past_of(conversation, names))

    def _renew(self, conversation: Conversation, sent: dict[int, Sent], past: ClearingLog) -> None:
        """Keeps what the request relies on, and puts back what an expiry, a purge or an outage has taken."""
        rows = {how.key: how.first for how in sent.values()}
        held = self._memo.renew({RESULTS: rows, CLEARINGS: past.rows, TERSE: [conversation.key("terse")]})
        if gone := rows.keys() - held:
            self._remember([how for how in sent.values() if how.key in gone])
        if gone := past.rows.keys() - held:
            self._memo.remember(CLEARINGS, {key: past.rows[key] for key in gone})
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
        names, sent = self._memory.recognise(conversation)
        results, past = conversation.results, self._lean.past_of(conversation, names)
        checked = {results[index].text for index in sent}
        for text in texts:
            if text not in checked:
                text.value  # noqa: B018  (raises if it is invalid)

        first: set[str] = set()
        if unseen := [index for index in names if index not in sent]:
            first = self._decide(conversation, names, unseen, sent, past, agent)
            self._memory.keep(sent[index] for index in unseen if index in sent)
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
            if how.patches and index not in stubbed and not lean.is_stranded(past, conversation, index, how):
                offset = results[index].text.start
                patches += [(offset + start, offset + end, replacement) for start, end, replacement in how.patches]
        replayed = [edit for how in sent.values() if how.key not in first for edit in how.edits if edit.id]
        return Rewrite(
            spans.splice(body, patches), sent, replayed + lean.savings(past, conversation), conversation, past
        )

    def _decide(
        self,
        conversation: Conversation,
        names: dict[int, Name],
        unseen: list[int],
        sent: dict[int, Sent],
        past: ClearingLog,
        agent: str | None,
    ) -> set[str]:
        """Adds to `sent` the results that this process has not met. Returns the keys of those folded just now."""
        results, new = conversation.results, {index for index in unseen if index >= conversation.answered}

        def goes(index: int, row: FirstSent) -> None:
            sent[index] = Sent.of(results[index], names[index], names[index].key, row)

        try:
            recalled, stranded = self._memory.recall(conversation, names, unseen)
        except StoreError as error:
            if len(new) == len(unseen):
                self._failed(error, agent)
            else:
                self.lost(str(error), agent)
            for index in new:  # an old result may have a view that can be replayed once the store is back
                goes(index, names[index].record(()))
            return set()
        sent |= recalled
        for index in new & recalled.keys():
            if sent[index].edits:
                self._store_originals(conversation, index, sent[index].edits)
        undecided = [index for index in unseen if index not in recalled]
        to_fold = new | stranded
        if not to_fold.issuperset(undecided) and conversation.signed:
            self.lost("the store has no record of some earlier results", agent)

        folding = Folding(self._service, conversation, sent, past.horizon, lean=self._lean.wanted)
        folds: list[tuple[str, Result, str | None]] = []
        room = MAX_NEW_BYTES
        for index in undecided:
            edits: Edits = ()
            output = envelopes.output_of(results[index])
            try:
                if index not in to_fold:
                    pass
                elif (self._lean.wanted or past.cut) and (edit := folding.for_unchanged_file(index, output)):
                    edits = (edit,)
                elif not (origin := folding.origin(index)):
                    reason = "protected" if self._service.is_on("proxy") else "off"
                    self._service.record_pass("proxy", reason, output.decode(errors="replace"), agent=agent)
                elif len(output) > room or self._memo.is_full:
                    self._service.record_pass("proxy", "work-limit", output.decode(errors="replace"), agent=agent)
                else:
                    room -= len(output)
                    made, edits = folding.folds(index, output, origin)
                    folds += [(names[index].key, result, origin.call.command) for result in made]
            except Exception as error:  # it must cost no earlier view
                self._failed(type(error).__name__, agent)
            goes(index, names[index].record(edits))

        decided = {sent[index].key: sent[index].first for index in undecided}
        try:
            kept = self._remember([sent[index] for index in undecided])
        except StoreError as error:
            # A view that is not remembered could not be replayed.
            self._failed(error, agent)
            kept = {key: row._replace(edits=()) for key, row in decided.items()}
        first = {key for key, row in decided.items() if kept[key] == row}
        for key, result, command in folds:
            if key in first:
                self._service.record_fold(result, "proxy", command=command, agent=agent)
        for index in undecided:
            if sent[index].key not in first:
                goes(index, kept[sent[index].key])
        return first

    def _remember(self, sent: list[Sent]) -> dict[str, FirstSent]:
        """As `Memo.remember`. The view of a result that holds a credential stays out of a team's store."""
        store, rows, private = self._service.store, {}, {}
        for how in sent:
            if how.edits and store.is_shared and _holds_credential(how):
                private[how.key] = how.first
            else:
                rows[how.key] = how.first
        kept = self._memo.remember(RESULTS, rows) if rows else {}
        if private:
            with closing((exact := store.exact()).db):
                kept |= Memo(exact).remember(RESULTS, private)
        return kept

    def _failed(self, cause: object, agent: str | None) -> None:
        log.warning("new tool results forwarded unchanged: %s", cause)
        self._service.record("proxy", reason="error", agent=agent)

    def _store_originals(self, conversation: Conversation, index: int, edits: Edits) -> None:
        """For views from the memo, whose originals may be gone, or another project's."""
        output = envelopes.output_of(conversation.results[index])
        kinds, origin = {edit.start: edit.kind for edit in edits if edit.id}, origin_in(conversation, index)
        with suppress(StoreError):
            for payload in envelopes.payloads(output, origin) if origin else ():
                if payload.start in kinds:
                    pipeline.keep(payload.text, self._service.store.for_source("proxy"), kinds[payload.start])


def _holds_credential(how: Sent) -> bool:
    return how.name.digest != how.name.plain_digest or any(secrets.needs_masking(edit.text) for edit in how.edits)

"""`lean`: when a conversation's old results are cleared, and the record that keeps them so."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from refold.server.service import Service
from refold.store import StoreError
from refold.store.memo import CLEARINGS, LEAN_STATES, Clearing, Edit, LeanState, Memo
from . import envelopes, spans, stubs
from .apis import Conversation, objects
from .sent import Name, Sent

BETA = "context-management-2025-06-27"  # which a request needs, in `anthropic-beta`, to carry our edit

RECENT = 10  # requests for which a result stays as it was sent
_CACHED = 0.1  # the price of a cached token, against an uncached one
# Most conversations are short, and one that has outlived that stage goes on for about half as long again. Counting
# on more than a few dozen requests would make the batches frequent. A user who has just spoken has more work to do.
_SHORT, _GOES_ON, _MOST_AHEAD, _ON_A_NEW_TASK = 20, 0.6, 30, 2
_WORTH_A_BATCH = 6_000  # bytes
_MOST_MISSES, _FORGIVEN = 3, 0.25  # misses of the cache that end clearing, and the share of one that a hit makes up for
_MOST_KNOWN = 1_000  # conversations


@dataclass
class ClearingLog:
    """A conversation's clearings."""

    key: str
    recorded: list[Clearing]  # of all its branches
    clearings: list[Clearing]  # of this one
    state: LeanState

    @property
    def cut(self) -> int:
        return self.clearings[-1].cut if self.clearings else 0

    @property
    def horizon(self) -> int:
        """The first place that a new gap may refer to."""
        return max(self.cut, self.state.announced)

    @property
    def is_stopped(self) -> bool:
        return self.state.misses >= _MOST_MISSES

    @property
    def rows(self) -> dict[str, Clearing]:
        return {f"{self.key}:{number}": clearing for number, clearing in enumerate(self.recorded)}


class Lean:
    """Clearings that were made are replayed whether or not `wanted` still is."""

    def __init__(self, service: Service, memo: Memo, *, wanted: bool) -> None:
        self._service, self._memo, self.wanted = service, memo, wanted
        self._known: dict[str, list[Clearing]] = {}

    def past_of(self, conversation: Conversation, names: Mapping[int, Name]) -> ClearingLog:
        key = conversation.key("lean")
        past = ClearingLog(key, list(self._known.get(key, ())), [], LeanState())
        with suppress(StoreError):
            if conversation.turns > RECENT:
                past.state = self._memo.recall(LEAN_STATES, [key]).get(key, past.state)
                while row := self._memo.recall(CLEARINGS, [f"{key}:{len(past.recorded)}"]):
                    past.recorded += row.values()
        self._keep(past)
        past.clearings = [each for each in past.recorded if _is_of_this_branch(each, conversation, names)]
        if past.state.announced > conversation.places:  # it was rewound
            past.state.announced = 0
        return past

    def advance(self, past: ClearingLog, conversation: Conversation, sent: Mapping[int, Sent], now: float) -> None:
        """Clears a batch if that should pay."""
        if not self.wanted or conversation.turns <= RECENT:
            return
        state = past.state
        is_cold = state.at is not None and now - state.at > conversation.cache_seconds
        state.expects_hit, state.at = state.at is not None and not is_cold, now
        with suppress(StoreError):
            if self._may_clear(past, conversation) and (cut := self._cut(past, conversation, sent, is_cold)):
                names = {index: how.name for index, how in sent.items()}
                anchor = _anchor(conversation, names, conversation.turns)
                clearing = stubs.clearing(conversation, sent, past.cut, cut, anchor, self._service)
                row = f"{past.key}:{len(past.recorded)}"
                past.recorded.append(kept := self._memo.remember(CLEARINGS, {row: clearing})[row])
                self._keep(past)
                if _is_of_this_branch(kept, conversation, names):  # another branch may have taken the row
                    past.clearings.append(kept)
                    state.expects_hit = False
            self._memo.remember(LEAN_STATES, {past.key: state}, replace=True)

    def observe(self, past: ClearingLog, *, is_hit: bool, is_refused: bool) -> bool:
        """Counts the provider's answer to a request that carried our edit. True if clearing stops here."""
        state, before = past.state, replace(past.state)
        if is_refused:  # once it has been accepted, a refusal has another cause
            state.misses = state.misses if state.is_accepted else _MOST_MISSES
        else:
            state.is_accepted = True
            if state.expects_hit:
                state.misses = max(state.misses - _FORGIVEN, 0) if is_hit else state.misses + 1
        if state != before:
            with suppress(StoreError):
                self._memo.remember(LEAN_STATES, {past.key: state}, replace=True)
        return past.is_stopped

    def restore(
        self, past: ClearingLog, conversation: Conversation, sent: Mapping[int, Sent], missing: set[str]
    ) -> None:
        """Stores again the originals that are gone."""
        for clearing in past.clearings:
            if not missing.isdisjoint(clearing.ids):
                stubs.clearing(
                    conversation, sent, clearing.start, clearing.cut, clearing.anchor, self._service, like=clearing
                )

    def _keep(self, past: ClearingLog) -> None:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        if past.recorded:
            self._known[past.key] = list(past.recorded)

    def _may_clear(self, past: ClearingLog, conversation: Conversation) -> bool:
        if past.is_stopped or not conversation.offers_expand or conversation.is_aside:
            return False
        if past.clearings and past.clearings[-1].turn == conversation.turns:  # the request is being sent again
            return False
        return not conversation.signed or (conversation.takes_edit and bool(conversation.ending(conversation.turns)))

    def _cut(self, past: ClearingLog, conversation: Conversation, sent: Mapping[int, Sent], is_cold: bool) -> int:
        """The place up to which results are cleared now, or 0."""
        results = conversation.results
        freed = {
            index: stubs.saving(conversation, index, how, self._service)
            for index, how in sent.items()
            if results[index].place >= past.cut
        }
        if sum(freed.values()) < _WORTH_A_BATCH:
            return 0
        size = conversation.spoken + sum(how.length for how in sent.values())
        size -= sum(clearing.freed for clearing in past.clearings)
        ahead = min(_GOES_ON * max(conversation.turns - _SHORT, 0), _MOST_AHEAD)
        ahead *= _ON_A_NEW_TASK if conversation.has_new_words else 1

        def pays(cut: int, *, is_cold: bool) -> bool:
            saved = sum(saving for index, saving in freed.items() if results[index].place < cut)
            rewrite = 0 if is_cold else (conversation.write_price - _CACHED) * (size - saved)
            return saved >= _WORTH_A_BATCH and saved * _CACHED * (1 + ahead) >= rewrite

        old = next((each.place for each in results if conversation.turns - each.turn <= RECENT), conversation.places)
        cut = old
        # A result that stays must keep what its gaps refer to.
        for index in sorted(sent, reverse=True):
            if results[index].place >= cut:
                cut = min(cut, results[index].place - sent[index].reach)
        is_waiting = old < past.state.announced
        if (is_cold or not is_waiting) and pays(cut, is_cold=is_cold):
            return cut
        if not is_waiting and pays(conversation.places, is_cold=False):
            past.state.announced = conversation.places
        return 0


def _anchor(conversation: Conversation, names: Mapping[int, Name], turn: int) -> str:
    """Stands for the history up to a turn. Anchors outlive upgrades: never change this."""
    digests = [names[index].digest for index in sorted(names) if conversation.results[index].turn < turn]
    return f"{conversation.anchors.get(turn)} {hashlib.sha256(''.join(digests).encode()).hexdigest()}"


def _is_of_this_branch(clearing: Clearing, conversation: Conversation, names: Mapping[int, Name]) -> bool:
    """Up to schema 7, an anchor was the call's id alone."""
    return clearing.anchor in (conversation.anchors.get(clearing.turn), _anchor(conversation, names, clearing.turn))


def is_stranded(past: ClearingLog, conversation: Conversation, index: int, how: Sent) -> bool:
    """Whether a view refers to what is cleared, by a batch of another branch or because `lean` came later."""
    place = conversation.results[index].place
    is_cleared_too = conversation.signed and place < past.cut
    return bool(how.reach) and place - how.reach < past.cut and not is_cleared_too


def stubbed(past: ClearingLog, conversation: Conversation, sent: Mapping[int, Sent]) -> dict[int, str]:
    """Each cleared result's stub, by its index."""
    by_digest = {key: stub for clearing in past.clearings for key, stub in clearing.stubs.items()}
    found = ((index, by_digest.get(how.name.digest)) for index, how in sent.items()) if by_digest else ()
    return {index: stub for index, stub in found if stub and conversation.results[index].place < past.cut}


def savings(past: ClearingLog, conversation: Conversation) -> list[Edit]:
    """What the clearings take off this request, for the ledger. A note is paid for even if its edit is not sent."""
    applies = uses_edit(past, conversation)
    return [
        Edit(0, 0, "", "", "cleared", each.before if applies or not each.note else 0, each.after)
        for each in past.clearings
    ]


def uses_edit(past: ClearingLog, conversation: Conversation) -> bool:
    return not past.is_stopped and conversation.takes_edit and any(clearing.note for clearing in past.clearings)


def patches(
    past: ClearingLog, conversation: Conversation, stubbed: Mapping[int, str], body: bytes
) -> Iterator[spans.Patch]:
    """The stubs, the notes that were appended, and the edit that has Anthropic clear what the notes list."""
    for index, stub in stubbed.items():
        result = conversation.results[index]
        text = result.text
        if text.document.find(envelopes.REMINDER[1:-1], text.start, text.end) >= 0:
            ((start, end, spelled),) = text.patches([(0, len(envelopes.output_of(result)), stub)])
            yield text.start + start, text.start + end, spelled
        else:
            yield text.start, text.end, spans.escape(stub).encode()
    for clearing in past.clearings:
        if clearing.note and (ending := conversation.ending(clearing.turn)):
            yield from spans.appended(
                *ending, spans.spelled({"type": "text", "text": stubs.note(conversation, clearing)})
            )
    if uses_edit(past, conversation):
        edit = {
            "type": "clear_tool_uses_20250919",
            "trigger": {"type": "tool_uses", "value": past.cut},
            "keep": {"type": "tool_uses", "value": conversation.places - past.cut},
            "exclude_tools": sorted(name for name in conversation.names if not stubs.is_clearable(name)),
        }
        own = conversation.management
        value = spans.spelled(own | {"edits": [*objects(own.get("edits")), edit]})
        yield spans.member_set(body, "context_management", value)

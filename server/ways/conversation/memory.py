"""Finds how each result of a request went before, in this process or in the store.

Call ids repeat between conversations, and between the branches of one. So a result's key covers its conversation and
every call and result since that began or was compacted. Where the key matches, so does all that a gap can refer to.
"""

import hashlib
import json
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from refold.engine import view
from refold.engine.hints import secrets
from refold.store import Store
from refold.store.memo import RESULTS, FirstSent, Memo
from . import envelopes, origins
from .apis import Conversation, ToolResult
from .folding import origin_in
from .sent import Name, Sent

_SHORTEST = 100  # bytes; no view of this is smaller, so it needs no memo
_CACHE_BYTES = 12 << 20  # the results of about ten long conversations; the store has the rest
_spell = json.JSONEncoder(default=attrgetter("value"), sort_keys=True).encode


class Recalled(NamedTuple):
    """What the store has for some results, by their indexes."""

    sent: dict[int, Sent]
    stranded: set[int]  # they went with gaps, and the client has since changed what came before them


class Memory:
    """Safe to share between threads."""

    def __init__(self, memo: Memo, store: Store) -> None:
        self._memo, self._store = memo, store
        # Spares a replay all decoding and all queries, and carries it through an outage of the store.
        self._cache: OrderedDict[tuple[object, ...], Sent] = OrderedDict()
        self._cached_bytes, self._lock = 0, threading.Lock()

    def recognise(self, conversation: Conversation) -> tuple[dict[int, Name], dict[int, Sent]]:
        """By index: the name of each result that could have a view, and how those go that this process has met."""
        names, sent = {}, {}
        stretch, key = None, ""
        for index, result in enumerate(conversation.results):
            if len(raw := result.text.raw) < _SHORTEST and b"nchanged" not in raw:
                continue
            if result.stretch is not stretch:
                stretch = result.stretch
                key = f"{stretch.name} {conversation.offers_expand}"
            place, call = result.place - stretch.first_place, _spell(result.call)
            # The hash is Python's own, because hashlib lets go of the interpreter and must then queue for it.
            spelling = key, place, hash(call), result.call_id, result.failed, len(raw), hash(raw)
            if known := self._cached(spelling):
                names[index], sent[index] = known.name, known
            else:
                digest = plain = _digest(result)
                if self._store.is_shared and _holds_credential(conversation, index):
                    digest = self._store.keyed_digest(plain.encode())
                if self._store.is_shared and _was_given_credential(result):
                    call = self._store.keyed_digest(call.encode())
                # Keys outlive upgrades: never change this.
                chained = hashlib.sha256(f"{key} {place} {digest} {call}".encode()).hexdigest()
                names[index] = Name(chained, digest, plain, stretch.name, place, spelling)
            key = names[index].key
        return names, sent

    def recall(self, conversation: Conversation, names: Mapping[int, Name], wanted: Collection[int]) -> Recalled:
        """Raises StoreError. A new result has only its own row, and one that the model has seen may inherit."""
        rows = self._memo.recall(RESULTS, [each for at in wanted for each in (names[at].key, names[at].plain_digest)])
        missing = [index for index in wanted if names[index].key not in rows]
        alike = defaultdict(list)
        if old := {names[index].digest for index in missing if index < conversation.answered}:
            for key, row in self._memo.with_digests(old).items():
                alike[row.digest].append((key, row))
        has_unnamed = any(names[index].plain_digest in rows for index in missing)
        unnamed = self._from_schema_7(conversation, names) if has_unnamed else {}
        recalled = Recalled({}, set())
        for index in wanted:
            name, result = names[index], conversation.results[index]
            before = _before_a_change(name, alike[name.digest]) if index < conversation.answered else []
            if name.key in rows:
                recalled.sent[index] = Sent.of(result, name, name.key, rows[name.key])
            elif index in unnamed and not any(row.conversation for _, row in before):
                recalled.sent[index] = Sent.of(result, name, name.key, unnamed[index])
            elif alone := [(key, row) for key, row in before if not _has_references(row)]:
                recalled.sent[index] = Sent.of(result, name, *alone[0])
            elif before:
                recalled.stranded.add(index)
        return recalled

    def keep(self, settled: Iterable[Sent]) -> None:
        with self._lock:
            for sent in settled:
                if sent.name.spelling not in self._cache:
                    self._cache[sent.name.spelling] = sent
                    self._cached_bytes += sent.size
            while self._cached_bytes > _CACHE_BYTES:
                self._cached_bytes -= self._cache.popitem(last=False)[1].size

    def _cached(self, spelling: tuple[object, ...]) -> Sent | None:
        with self._lock:
            if sent := self._cache.get(spelling):
                self._cache.move_to_end(spelling)
            return sent

    def _from_schema_7(self, conversation: Conversation, names: Mapping[int, Name]) -> dict[int, FirstSent]:
        """Rows that name no conversation. One counts if each result before it has one too, and its claims hold."""
        rows = self._memo.recall(RESULTS, {name.plain_digest for name in names.values()})
        adopted, places = {}, set[int]()
        for index, name in names.items():
            if (row := rows.get(name.plain_digest)) is None:
                break
            place, reach = conversation.results[index].place, max((edit.reach for edit in row.edits), default=0)
            refers = _has_references(row)
            holds = place - reach in places if reach else bool(places) or not refers
            if index >= conversation.answered:
                omits = any(each.omitted for edit in row.edits for each in view.find(edit.text))
                holds = holds and reach <= name.place and (conversation.offers_expand or not omits)
            if holds:
                adopted[index] = name.record(tuple(edit._replace(refers=refers) for edit in row.edits))
            places.add(place)
        return adopted


def _before_a_change(name: Name, rows: list[tuple[str, FirstSent]]) -> list[tuple[str, FirstSent]]:
    """Of the rows for a result's digest, those from before the client cleared, cut or compacted its history.

    Cutting the start renames a conversation, and moves its results up. In another conversation with the same call ids,
    the result has the same place.
    """
    ours = [(key, row) for key, row in rows if row.conversation == name.conversation]
    return ours + [(key, row) for key, row in rows if row.place > name.place or not row.conversation]


def _has_references(row: FirstSent) -> bool:
    if row.conversation:
        return row.refers
    return any(edit.reach or "shown before by" in edit.text for edit in row.edits)  # schema 7 had no flag


def _holds_credential(conversation: Conversation, index: int) -> bool:
    output = envelopes.output_of(conversation.results[index])
    texts = {output.decode(errors="replace")}
    if origin := origin_in(conversation, index):
        with suppress(Exception):  # it must cost no earlier view
            texts.update(payload.text for payload in envelopes.payloads(output, origin))
    return any(map(secrets.needs_masking, texts))


def _was_given_credential(result: ToolResult) -> bool:
    return secrets.needs_masking(_spell(result.call)) or secrets.needs_masking(origins.read(result.call).subject)


def _digest(result: ToolResult) -> str:
    """Digests outlive upgrades: never change this."""
    id, output = result.call_id.encode(errors="surrogatepass"), envelopes.output_of(result)
    return hashlib.sha256(b"%d:%d:%s%s" % (result.failed, len(id), id, output)).hexdigest()

"""The one service behind every way in: it joins the engine, the store, the settings and the ledger."""

import gc
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from refold.engine import Options, Result, pipeline, terminal, tokens, warm
from refold.engine.hints import commands, secrets
from refold.store import Missing, Store, StoreError, ledger
from refold.store.address import SQLITE, database_at
from refold.store.database import Database
from refold.store.ledger import USAGE_KINDS, Action, Entry, reads
from refold.store.ledger.reads import Fold, Scope
from refold.store.ledger.writer import Writer
from refold.store.patience import hurried
from .settings import Settings, Way

if TYPE_CHECKING:
    from refold.engine.parts.slices import Slice

_QUICK_TO_COUNT = 1 << 17  # characters
_CHARACTERS_PER_TOKEN = 4
_RECENT_ORIGINALS, _RECENT_FOLDS = 20, 200  # an output may be folded many times
_YOUNG_OBJECTS = 50_000  # between collections; a fold makes many objects and few cycles


class Service:
    """A shallow copy with other settings and another store on the same database shares the ledger's writer."""

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.settings = settings
        self.store = store or Store(
            settings.home,
            ttl=settings.ttl,
            max_bytes=settings.max_store_bytes,
            project=settings.project,
            db=database_at(settings.store, settings.home),
        )
        self.store.is_shared |= settings.store != SQLITE
        self._writer = Writer(self.store)
        self.stopping = threading.Event()  # once it is set, calls that wait answer at once

    def current(self) -> Self:
        """The service for the call in progress. Tools ask on every call."""
        return self

    def is_on(self, way: Way) -> bool:
        return way not in self.settings.off

    @property
    def defaults(self) -> Options:
        """The options that the settings give, for a way in to build on."""
        return Options(level=self.settings.level, min_tokens=self.settings.min_tokens, keep=self.settings.keep)

    def storable(self, text: str) -> str:
        """The text as this store may hold it: exact in a local one, with credentials masked in a team's."""
        return secrets.mask(text) if self.store.is_shared else text

    def warm_up(self, delay: float = 0) -> threading.Timer:
        """Load the formats and the vocabulary in the background, so that the first fold need not."""

        def load() -> None:
            warm()
            gc.freeze()  # or each full collection, in the middle of some call, walks all that was loaded
            gc.set_threshold(_YOUNG_OBJECTS)

        timer = threading.Timer(delay, load)
        timer.start()
        return timer

    def fold(
        self,
        text: str,
        way: Way,
        options: Options | None = None,
        delivered: str | None = None,
        *,
        paid: bool = False,
        agent: str | None = None,
        **given: Any,
    ) -> Result:
        """Compress and record. `given` are the library's options, which change `options` or the settings' own.

        `delivered` is what the client would have shown without refold, if that is not all of `text`.
        `paid` marks text that is in the agent's context already.
        """
        options = replace(options or self.defaults, **{name: each for name, each in given.items() if each is not None})
        result = self.preview(text, way, options)
        self.record_fold(result, way, delivered=delivered, paid=paid, command=options.command, agent=agent)
        return result

    def preview(self, text: str, way: Way, options: Options) -> Result:
        """Compress without recording, for a caller that may not deliver the view. See `record_fold`."""
        if self.is_on(way):
            # Whoever asked for a view would rather wait for it. Anyone else has the original to go on with.
            with nullcontext() if options.asked else hurried():
                return pipeline.fold(text, self.store.for_source(way), options)
        unchanged = pipeline.fold(text, None, replace(options, protect=True))
        return replace(unchanged, detail=f"the `off` setting switches {way} off")

    def record_fold(
        self,
        result: Result,
        way: Way,
        *,
        delivered: str | None = None,
        paid: bool = False,
        command: str | None = None,
        agent: str | None = None,
    ) -> None:
        """Record a result that the agent is given."""
        action: Action = "pass" if result.reason else "paste" if paid else "fold"
        entry = self._entry(way, action, result.kind, agent)
        if result.reason:
            entry = entry._replace(reason=result.reason if self.is_on(way) else "off")
        if result.reason and self._is_counted_later(way):
            delivered = ""
        self._writer.add(lambda: _named(_counted(entry, result, delivered), command))
        self._writer.settle()

    def expand(self, id: str, wanted: "Slice", *, paged: bool = True) -> str:
        """Raises StoreError or BadSlice. Bytes that are not UTF-8 are `surrogateescape` characters."""
        from refold.engine.parts.slices import cut

        with hurried():  # its renewal can wait for another time
            original = self.store.get(id).decode(errors="surrogateescape")
        answer = cut(original, id, wanted, paged=paged)
        entry, is_whole = self._entry("tool", "expand", "unknown"), answer == original

        def charged() -> Entry:
            return self._charged_to_its_fold(entry, id, answer, is_whole)

        # A server counts after it has answered. A command that is about to exit cannot.
        self._writer.add(charged if paged and tokens.is_loaded() else charged())
        return answer

    def find(self, wanted: "Slice") -> str:
        """What `expand` answers with no id. It renews nothing. Raises StoreError or BadSlice."""
        from refold.engine.parts import recent

        def originals() -> Iterator[recent.Original]:
            for fold in self._latest_folds():
                with suppress(Missing):
                    text = terminal.decoded(self.store.get(fold.original, renew=False).decode(errors="surrogateescape"))
                    age = int(time.time()) - fold.moment // 1000
                    yield recent.Original(fold.original, fold.command or fold.kind, age, fold.exit_code, text)

        answer = recent.find(originals(), wanted)
        entry = self._entry("tool", "expand", "unknown")
        self._writer.add(entry._replace(before=0, after=tokens.count(answer), switches=""))
        return answer

    def record(
        self,
        way: Way,
        *,
        kind: str = "text",
        before: int | None = None,
        after: int | None = None,
        id: str | None = None,
        reason: str | None = None,
        command: str | None = None,
        agent: str | None = None,
        replay: bool = False,
    ) -> None:
        """Record a view that `fold` did not make, a pass-through (with `reason`) or a replay. Does not wait."""
        entry = self._entry(way, "replay" if replay else "pass" if reason else "fold", kind, agent)
        entry = entry._replace(before=before, after=after, reason=reason or "", original=None if replay else id)
        self._writer.add(lambda: _named(entry, command))

    def record_pass(
        self, way: Way, reason: str, text: str, *, command: str | None = None, agent: str | None = None
    ) -> None:
        """Record output that went to the agent without being tried. Does not wait."""
        entry = self._entry(way, "pass", "text", agent)._replace(reason=reason)
        self._writer.add(lambda: _named(_passed(entry, "" if self._is_counted_later(way) else text), command))

    def record_definitions(self, count: int, agent: str | None = None) -> None:
        """Record a request, with the tokens that refold's own tools and instructions took in it."""
        self._writer.add(self._entry("proxy", "definitions", "", agent)._replace(before=0, after=count))

    def record_usage(
        self,
        *,
        input: int | None = None,
        cache_read: int | None = None,
        cache_write: int | None = None,
        output: int | None = None,
        agent: str | None = None,
    ) -> None:
        """Record one model turn as its provider reported it. `input` is the uncached part. Does not wait."""
        turn = self._entry("proxy", "usage", "", agent=agent)
        counts = map(_believable, (input, cache_read, cache_write, output))
        self._writer.add(*(turn._replace(kind=k, before=n, after=n) for k, n in zip(USAGE_KINDS, counts, strict=True)))

    def record_poll(self, *input: int | None, agent: str | None = None) -> None:
        """Record a poll that was not needed. `input` is the provider's counts for the request that came instead."""
        size = sum(_believable(count) or 0 for count in input)
        self._writer.add(self._entry("proxy", "poll", "", agent=agent)._replace(before=size, after=0))

    def record_visit(self, way: Way, agent: str | None = None) -> None:
        """Record that a labelled run was active, for a call that neither folds nor passes anything through."""
        if self.settings.group:
            self._writer.add(self._entry(way, "visit", "", agent=agent))

    def flush(self) -> None:
        """Wait for the ledger. A normal exit does this; call it before `exec`, `os._exit` or dying by a signal."""
        self._writer.flush()

    def whole_ledger(self) -> Database:
        """The database for a report, once it has taken over what sandboxed commands recorded in the fallback store."""
        for fallback in self.store.fallbacks():
            with closing(fallback.db), suppress(StoreError):
                ledger.move(fallback.db, self.store.db)
        return self.store.db

    def _entry(self, way: Way, action: Action, kind: str, agent: str | None = None) -> Entry:
        settings = self.settings
        switches = f"level={settings.level} min_tokens={settings.min_tokens} off={','.join(sorted(settings.off))}"
        labels = (settings.project, settings.group, way, action, kind)
        return Entry(time.time_ns() // 1_000_000, *labels, agent=agent or "", switches=switches)

    def _is_counted_later(self, way: Way) -> bool:
        """Whether output that passes through this way in goes on to the proxy, which then counts it."""
        return way == "hook" and self.settings.is_behind_proxy

    def _charged_to_its_fold(self, entry: Entry, id: str, answer: str, is_whole: bool) -> Entry:
        fold = self._origin(id)
        count = fold.whole if fold and fold.whole and is_whole else tokens.count(answer)
        # The shell that expands need not have the run's switches, so it reports none.
        entry = entry._replace(before=0, after=count, switches="")
        if fold is None:
            return entry
        if not entry.group:
            entry = entry._replace(group=fold.group, in_run=False)
        return entry._replace(project=fold.project, source=fold.source, kind=fold.kind, command=fold.command)

    def _latest_folds(self) -> list[Fold]:
        """The last fold of each of this project's latest originals, those of sandboxed commands too."""
        scope = Scope(self.settings.project)
        folds = reads.recent_folds(self.store.db, scope, _RECENT_FOLDS)
        for fallback in self.store.fallbacks():
            with closing(fallback.db), suppress(StoreError):
                folds += reads.recent_folds(fallback.db, scope, _RECENT_FOLDS)
        by_id: dict[str, Fold] = {}
        for fold in sorted(folds, key=lambda fold: -fold.moment):
            if fold.kind != "code":  # `lean` folds most file reads, which would crowd out the runs
                by_id.setdefault(fold.original, fold)
        return list(by_id.values())[:_RECENT_ORIGINALS]

    def _origin(self, id: str) -> Fold | None:
        project, group = self.settings.project, self.settings.group
        nearest_first = [Scope(project, group), Scope(project), *([] if self.store.confined else [Scope()])]
        with suppress(StoreError):
            if fold := reads.origin(self.store.db, id, nearest_first):
                return fold
        for fallback in self.store.fallbacks():
            with closing(fallback.db), suppress(StoreError):
                if fold := reads.origin(fallback.db, id, nearest_first):
                    return fold
        return None


def _named(entry: Entry, command: str | None) -> Entry:
    return entry._replace(command=commands.classify(command).name)


def _counted(entry: Entry, result: Result, delivered: str | None) -> Entry:
    if result.reason:
        if delivered is None and result.counted and result.reason != "too-large":
            return entry._replace(before=result.tokens_before, after=result.tokens_before)
        return _passed(entry, result.text if delivered is None else delivered)
    whole, after = result.tokens_before, result.tokens_after
    before = after if entry.action == "paste" else whole if delivered is None else tokens.count(delivered)
    entry = entry._replace(before=before, after=after, original=result.id, whole=whole, exit_code=result.exit_code)
    if result.is_private:  # only the header, from which the dashboard makes a view of the masked copy
        return entry._replace(view=result.text.partition("\n")[0])
    return entry._replace(view=result.text, omissions=result.omissions)


def _passed(entry: Entry, text: str) -> Entry:
    """A pass-through saves nothing, so where a count would hold up the call, its tokens are estimated."""
    if tokens.is_loaded() or entry.source == "proxy":  # which counts on every request anyway
        start = text[:_QUICK_TO_COUNT]
        count = tokens.count(start) * len(text) // max(len(start), 1)
    else:
        count = math.ceil(len(text) / _CHARACTERS_PER_TOKEN)
    return entry._replace(before=count, after=count)


def _believable(count: object) -> int | None:
    return count if isinstance(count, int) and 0 <= count < 1 << 40 else None

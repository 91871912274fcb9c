"""Replays transcripts request by request, and adds up what each request carried and what each route kept out."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from refold.engine import tokens, view
from refold.server import project
from refold.server.settings import Settings
from refold.server.ways.conversation import definitions
from refold.server.ways.conversation.apis import Json
from . import prefix, routes, sources, transcripts
from .polls import Polls
from .requests import Requests
from .routes import Arrival, Scratch
from .turns import Part, Turn

_LARGEST_CONTEXT = 5 << 20  # bytes; no model holds more, so the client must have dropped some unrecorded
# The proxy reads each request whole, which takes quadratic time. So the routes start afresh after this many requests.
_STRETCH = 200
_SCRATCH_LIFE = 64 << 20  # bytes of conversations, after which the scratch stores start empty again
_MOST_THREADS = 8  # of one file, that are remembered at once


@dataclass
class Tally:
    """Of one client. `tokens` counts a text once, and `sent` once for each request that carried it."""

    counts: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)  # by source
    sent: Counter[str] = field(default_factory=Counter)
    results: Counter[str] = field(default_factory=Counter)
    saved: Counter[tuple[str, str]] = field(default_factory=Counter)  # by route and source
    saved_sent: Counter[tuple[str, str]] = field(default_factory=Counter)
    cut: Counter[str] = field(default_factory=Counter)  # by tool
    parts_sent: Counter[Part] = field(default_factory=Counter)
    parts_requests: Counter[Part] = field(default_factory=Counter)  # that carried each
    used: set[Part] = field(default_factory=set)
    requests_in: Counter[str] = field(default_factory=Counter)  # by folder
    polls: Counter[str] = field(default_factory=Counter)
    is_users_own: bool = False  # some were in the client's own folder, so its settings there apply


class Audit:
    def __init__(self, settings: Settings, since: float = 0, only_project: str | None = None) -> None:
        """`only_project` is a folder or a name. Earlier turns than `since` are context, but are not counted."""
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.skipped: Counter[str] = Counter()
        self._settings, self._since, self._project = settings, since, only_project
        self._seen: set[int] = set()  # a resumed session's file starts with a copy of the earlier one
        self._scratch, self._scratch_used = ExitStack(), 0
        self._services: dict[str, Scratch] = {}

    def close(self) -> None:
        self._scratch.close()
        self._services, self._scratch_used = {}, 0

    def add(self, file: Path, advance: Callable[[int], None]) -> None:
        """Replays one transcript. `advance` is told how many of its bytes are done."""
        turns = transcripts.turns(file, self.skipped, advance)
        if (first := next(turns, None)) is None or not _is_in(self._project, first.folder, file):
            return
        is_own = file.is_relative_to(transcripts.folders()[first.client].resolve())
        threads: dict[str, _Conversation] = {}
        counted, ids = set[str](), set[int]()
        with _without_logs():
            for turn in chain([first], turns):
                is_copy = turn.id is not None and hash(turn.id) in self._seen
                ids.add(hash(turn.id))
                if is_copy or (turn.at or self._since) < self._since:
                    tally = Tally()
                else:
                    tally = self.tallies[turn.client]
                    if turn.thread not in counted:
                        tally.counts["conversations"] += 1
                    tally.requests_in[first.folder] += 1
                    tally.is_users_own |= is_own
                    counted.add(turn.thread)
                try:
                    self._conversation_of(turn, threads).take(turn, tally)
                except (ValueError, RecursionError):  # no request could have held it, so nor can a later one
                    self.skipped["damaged_lines"] += 1
                    threads.pop(turn.thread, None)
        self._seen |= ids
        self._scratch_used += sum(each.size for each in threads.values())

    def _conversation_of(self, turn: Turn, threads: "dict[str, _Conversation]") -> "_Conversation":
        conversation = threads.pop(turn.thread, None)
        if conversation is None or turn.is_fresh or conversation.size > _LARGEST_CONTEXT:
            self._scratch_used += conversation.size if conversation else 0
            conversation = _Conversation(turn, self._services_for_one(is_alone=not threads), conversation)
        if len(threads) >= _MOST_THREADS:
            del threads[next(iter(threads))]
        threads[turn.thread] = conversation
        return conversation

    def _services_for_one(self, *, is_alone: bool) -> dict[str, Scratch]:
        if is_alone and self._scratch_used > _SCRATCH_LIFE:
            self.close()
        if not self._services:
            home = Path(self._scratch.enter_context(TemporaryDirectory(prefix="refold-audit-")))
            self._services = {name: Scratch(self._settings, home / name) for name in routes.NAMES}
            for service in self._services.values():
                self._scratch.enter_context(closing(service.store.db))
        return self._services


class _Conversation:
    """From its start, or from a compaction."""

    def __init__(self, first: Turn, services: dict[str, Scratch], before: "_Conversation | None") -> None:
        self._services, self._now, self._taken, self._earlier_size = services, 0.0, 0, 0
        self._prefix: int | None = before._prefix if before else None
        self._last_reply: list[Json] = before._last_reply if before and not first.is_fresh else []
        self._start_routes(first)
        self._polls = Polls()
        self._held: Counter[str] = Counter()  # tokens in the context, by source
        self._kept_out: Counter[tuple[str, str]] = Counter()
        self._announced: dict[tuple[Part, str], int] = dict(before._announced) if before else {}

    @property
    def size(self) -> int:
        return self._earlier_size + self._requests.size

    def _start_routes(self, first: Turn) -> None:
        self._requests = Requests(first.client)
        self._requests.add_reply(self._last_reply)  # the first results answer its calls
        self._routes = routes.for_conversation(self._services, first, self._requests)

    def take(self, turn: Turn, tally: Tally) -> None:
        if self._taken and self._taken % _STRETCH == 0:
            self._kept_out.update(self._cleared())
            self._earlier_size = self.size
            self._start_routes(turn)
        self._taken += 1
        self._now = turn.at or self._now
        self._requests.has_long_cache |= turn.has_long_cache
        self._hold(sources.words_in(turn.arrived), tally)
        arrivals = self._arrive(turn, tally)
        self._announced |= {piece: tokens.count(text) for piece, text in turn.announced.items()}
        # Not every transcript itemises the prefix: its size is what the provider counted beyond the messages.
        if self._prefix is None and turn.input_tokens:
            self._prefix = max(turn.input_tokens - self._held.total(), sum(self._announced.values()))
            tally.tokens[sources.PREFIX] += self._prefix
        tally.counts.update(requests=1, without_prefix=1 if self._prefix is None else 0)
        tally.sent.update(self._held)
        tally.sent[sources.PREFIX] += self._prefix or 0
        size = self._held.total() + (self._prefix or 0)
        self._polls.take(turn, (each.result for each in arrivals), size, tally.polls)
        parts = {part for part, _ in self._announced}
        tally.parts_requests.update(parts)
        for (part, _), count in self._announced.items():
            tally.parts_sent[part] += count
        tally.saved_sent.update(self._kept_out)
        tally.saved_sent.update(self._cleared())
        if prefix.REFOLD not in parts:  # or the transcript has paid for it
            own = definitions.default_tokens()
            tally.counts["definition_tokens"] += own
            tally.saved_sent.subtract({(name, "definitions"): own for name in self._routes if name != "wrap"})
        self._hold(sources.words_in(turn.reply), tally)
        self._requests.add_reply(turn.reply)
        self._last_reply = turn.reply

    def _cleared(self) -> dict[tuple[str, str], int]:
        return {(name, "cleared"): route.cleared for name, route in self._routes.items()}

    def _hold(self, texts: Iterator[tuple[str, str]], tally: Tally) -> None:
        for source, text in texts:
            count = tokens.count(text)
            self._held[source] += count
            tally.tokens[source] += count
            if source == sources.USER:
                tally.used |= prefix.used_in(text)

    def _arrive(self, turn: Turn, tally: Tally) -> list[Arrival]:
        arrivals = [Arrival(each, tokens.count(each.text.value)) for each in self._requests.add_arrivals(turn.arrived)]
        names = [sources.of_result(each.result.call) for each in arrivals]
        for (result, count), source in zip(arrivals, names, strict=True):
            self._held[source] += count
            tally.tokens[source] += count
            tally.results[source] += 1
            tally.counts.update(result_tokens=count, already_folded=1 if view.holds_view(result.text.value) else 0)
            tally.used |= prefix.used_by(result.call)
            if sources.was_cut(result.text.value):
                tally.cut[sources.tool_of(result.call)] += 1
        for name, route in self._routes.items():
            for source, saved in zip(names, route.saved(arrivals, self._now), strict=True):
                self._kept_out[name, source] += saved
                tally.saved[name, source] += saved
        return arrivals


def _is_in(wanted: str | None, folder: str, file: Path) -> bool:
    """Whether a conversation belongs to the project with that path or name."""
    if wanted is None:
        return True
    if not folder:  # Claude Code names a project's folder after its path
        return re.sub(r"[^A-Za-z0-9]", "-", wanted) in file.parts
    own = _project_of(folder)
    return wanted in (own, Path(own).name) or Path(folder).is_relative_to(wanted)


@cache
def _project_of(folder: str) -> str:
    return project.name_of(project.root_of(Path(folder)))


@contextmanager
def _without_logs() -> Iterator[None]:
    """The policy's warnings are about a live conversation, and an error's words might quote a transcript."""
    log = logging.getLogger("refold")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled

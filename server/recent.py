"""Lists or searches a project's latest originals, for an agent that has lost their ids."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from refold.engine import alarms, terminal, tokens, view
from refold.engine.document import BadSlice
from refold.engine.hints import printed
from refold.engine.parts.slices import NoMatch, Slice, cut
from refold.store import Missing, Store, StoreError
from refold.store.ledger.reads import Fold, Scope, recent_folds

_MOST = 20  # originals
_MOST_FOLDS = 200  # in which they are looked for, since an output may be folded many times
_LIST_TOKENS = 380
_LONGEST_VERDICT = 100  # characters
_ROOM_FOR_MATCHES = 8_000  # characters, shared by the originals that have any
_AGES = ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s"))


def find(store: Store, project: str, wanted: Slice) -> str:
    """Raises BadSlice or StoreError. It renews nothing."""
    if wanted.lines or wanted.pointer or wanted.page not in (None, 1):
        raise BadSlice("lines, pointer and page need an id. With no arguments, expand lists the recent ids")
    if wanted.grep:
        return _searched(_latest(store, project), wanted)
    listed = ""
    for fold, text in _latest(store, project):
        if tokens.count(longer := listed + _described(fold, text)) > _LIST_TOKENS:
            break
        listed = longer
    if not listed:
        raise NoMatch("this project has no recent originals")
    return f"This project's latest originals, newest first:\n{listed}"


def _latest(store: Store, project: str) -> Iterator[tuple[Fold, str]]:
    """Each original's last fold, and its text. Those of sandboxed commands too."""
    folds = recent_folds(store.db, Scope(project), _MOST_FOLDS)
    for fallback in store.fallbacks():
        with closing(fallback.db), suppress(StoreError):
            folds += recent_folds(fallback.db, Scope(project), _MOST_FOLDS)
    by_id: dict[str, Fold] = {}
    for fold in sorted(folds, key=lambda fold: -fold.moment):
        by_id.setdefault(fold.original, fold)
    for fold in list(by_id.values())[:_MOST]:
        with suppress(Missing):
            yield fold, terminal.decoded(store.get(fold.original, renew=False).decode(errors="surrogateescape"))


def _searched(latest: Iterator[tuple[Fold, str]], wanted: Slice) -> str:
    matches, searched = {}, 0
    for fold, text in latest:
        searched += 1
        with suppress(NoMatch):
            found = cut(text, fold.original, replace(wanted, page=None), paged=False)
            matches[_described(fold, text)] = found[: _ROOM_FOR_MATCHES + 1]
    scope = f"this project's latest {view.plural(searched, 'original')}"
    if not matches:
        raise NoMatch(f"no match in {scope}")
    parts, room = [f"Matches in {len(matches)} of {scope}, newest first:\n"], _ROOM_FOR_MATCHES // len(matches)
    for heading, lines in matches.items():
        if len(lines) > room:
            shown = lines[:room].rpartition("\n")[0] or lines[:room]
            lines = f"{shown}\n{view.gap('the rest', 'give this id with the same grep')}\n"
        parts.append(heading + lines)
    return "\n".join(parts)


def _described(fold: Fold, text: str) -> str:
    seconds = max(int(time.time()) - fold.moment // 1000, 1)
    age = next(f"{seconds // length}{unit} ago" for length, unit in _AGES if seconds >= length)
    status = "" if fold.exit_code is None else f"exit {fold.exit_code}"
    verdict = _verdict(text, failed=bool(fold.exit_code))
    return " · ".join(filter(None, (fold.original, fold.command or fold.kind, age, status, verdict))) + "\n"


def _verdict(text: str, *, failed: bool) -> str:
    """The tool's own summary, if it has one. Of several, a passing one never speaks for a run that failed."""
    lines = terminal.strip_escapes(text).splitlines()
    summaries = [line.strip(" =") for line in lines if printed.VERDICT.match(line)]
    telling = alarms.raised_in(summaries)
    if not (telling or failed):
        telling = summaries
    return " ".join(telling[-1].split())[:_LONGEST_VERDICT] if telling else ""

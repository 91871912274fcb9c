"""Lists or searches a project's latest originals, for an agent that has lost their ids."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from .. import alarms, terminal, tokens, view
from ..document import BadSlice
from ..hints import printed
from .slices import NoMatch, Slice, cut

_LIST_TOKENS = 380
_LONGEST_VERDICT = 100  # characters
_ROOM_FOR_MATCHES = 8_000  # characters, shared by the originals that have any
_AGES = ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s"))


class Original(NamedTuple):
    id: str
    program: str
    age: int  # seconds
    exit_code: int | None
    text: str


def find(latest: Iterable[Original], wanted: Slice) -> str:
    """`latest` has the newest first. Raises BadSlice."""
    if wanted.lines or wanted.pointer or wanted.page not in (None, 1):
        raise BadSlice("lines, pointer and page need an id. With no arguments, expand lists the recent ids")
    if wanted.grep:
        return _searched(latest, wanted)
    listed = ""
    for original in latest:
        if tokens.count(longer := listed + _described(original)) > _LIST_TOKENS:
            break
        listed = longer
    if not listed:
        raise NoMatch("this project has no recent originals")
    return f"This project's latest originals, newest first:\n{listed}"


def _searched(latest: Iterable[Original], wanted: Slice) -> str:
    matches, searched = {}, 0
    for original in latest:
        searched += 1
        with suppress(NoMatch):
            found = cut(original.text, original.id, replace(wanted, page=None), paged=False)
            matches[_described(original)] = found[: _ROOM_FOR_MATCHES + 1]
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


def _described(original: Original) -> str:
    seconds, code = max(original.age, 1), original.exit_code
    age = next(f"{seconds // length}{unit} ago" for length, unit in _AGES if seconds >= length)
    status = "" if code is None else f"exit {code}"
    verdict = _verdict(original.text, failed=bool(code))
    return " · ".join(filter(None, (original.id, original.program, age, status, verdict))) + "\n"


def _verdict(text: str, *, failed: bool) -> str:
    """The tool's own summary, if it has one. Of several, a passing one never speaks for a run that failed."""
    lines = terminal.strip_escapes(text).splitlines()
    summaries = [line.strip(" =") for line in lines if printed.VERDICT.match(line)]
    telling = alarms.raised_in(summaries)
    if not (telling or failed):
        telling = summaries
    return " ".join(telling[-1].split())[:_LONGEST_VERDICT] if telling else ""

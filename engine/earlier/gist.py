"""The few words worth keeping of an output that is cleared: a run's verdict, a file's outline, a search's files."""

import re
from collections.abc import Iterable

from .. import alarms, terminal, view
from ..hints import printed
from . import shown

_LONGEST_LINE = 160  # characters
_DEFINITION = re.compile(
    r"""(?x) \s{0,4} (?:(?:export|default|public|private|protected|static|final|abstract|async|pub(?:\(\w+\))?)\s+)*
    (?: (?:def|class|function\*?|func(?:\s*\([^)]*\))?|fn|fun|type|interface|struct|enum|trait|impl|module) \s+ (\w+)
      | (?<!\s\s)(?<!\t) (?:const|let|var) \s+ (\w++) (?!\s*=\s*require\()
      | (?<=[a-z]\s) (?:[\w<>\[\],?]+\s+)? (\w+)\( )"""
)
_BANNER = re.compile(r"[=_-]{3}")
_TITLE = re.compile(r"^_{3,} (\S.*) _{3,}$")  # of a failing test's report
_FOLDER = re.compile(r"^.*/(?!(?:__init__|index|mod)\.\w+$)")  # these names say nothing without theirs
_HEADING = re.compile(r"#{1,3} (\S.{0,60})")
_FILE = re.compile(
    r"(?:\+\+\+ b/| ?[MADR?]{0,2} )?([\w@./~-]*(?:\w\.[A-Za-z]\w{0,5}|[A-Za-z](?=:\d+:)))(?:$|[:\s]|-\d)"
)


def of(text: str, room: int, *, is_run: bool) -> list[str]:
    """Lines of about `room` characters in all. Of a run, `text` is its view."""
    lines = [
        line[:400] for line in terminal.resolve(text).split("\n") if line.strip() and not view.holds_view(line[:100])
    ]
    if is_run:
        return _verdict([line for line in lines if not line.startswith(view.GAP)], room)
    contents = [part.content for part in shown.parted(lines)]
    files = [_FOLDER.sub("", found[1]) for line in lines if (found := _FILE.match(line))]
    names = [found[found.lastindex or 0] for line in contents if (found := _DEFINITION.match(line))]
    is_markdown = not names and any(line.startswith("## ") for line in contents)  # a lone `#` may start a comment
    headings = [found[1] for line in contents if is_markdown and (found := _HEADING.match(line))]
    summary = []
    for title, entries in {"files": files, "defines": names, "headings": headings}.items():
        if listed := _fitting(entries, room):
            more = len(set(entries)) - len(listed)
            summary.append(f"{title}: {', '.join(listed)}" + (f" and {more} more" if more else ""))
            room -= len(summary[-1])
    return summary


def _verdict(lines: list[str], room: int) -> list[str]:
    """A runner's summary and last line, under as much of its last trouble as fits: runners end by listing it."""
    summary = [line for line in lines if printed.VERDICT.match(line)][-1:]
    ending = list(dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in [*summary, *lines[-1:]]))
    alarming = {line for line in alarms.raised_in(lines) if line.strip() not in ending and not _BANNER.match(line)}
    raised = (_TITLE.sub(r"\1", line) for line in lines if line in alarming or _TITLE.match(line))
    trouble = [" ".join(words)[:_LONGEST_LINE] for words in map(str.split, raised) if words[-1] != "|-"]
    room = max(room, _LONGEST_LINE) - sum(map(len, ending))
    return [*_fitting(trouble[::-1], room)[::-1], *ending]


def _fitting(entries: Iterable[str], room: int) -> list[str]:
    kept = []
    for entry in dict.fromkeys(entries):
        if (room := room - len(entry) - 2) < -2:
            break
        kept.append(entry)
    return kept

"""Makes units of lines that say nothing by themselves, but that an error or an odd line cannot be read without."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice

from .. import roles
from ..read import patterns
from ..read.run import Run
from ..read.text import line_numbers
from ..roles import Role
from .unit import Unit, Units

_MOST, _RECORD = 30, 8  # errors, odd lines and groups of headings, to bound the work; lines in a short paragraph
_MENTIONS = 12  # lines; what more of them name is no one thing's subject
_ARGUMENT = re.compile(r"(?<!\S)\w[\w.-]{3,80}(?!\S)")
_QUOTED = re.compile(r"""['"`‘][./]*+(\w[\w@/.-]{4,80}?)(?:\.[a-z]{1,4})?['"`’]""")


def offer(units: Units, run: Run, free: bytearray) -> None:
    for unit in (odd := [unit for unit in units.by_line.values() if _is_striking(run, unit)][:_MOST]):
        _offer_subject(units, run, free, unit)
    hearts = (unit for unit in units.all if unit.finding and unit.finding.block.is_error)
    errors = [unit for unit in hearts if int(unit.features["rank in a crowd"]) <= 3][:_MOST]
    for members in units.headings[:_MOST]:
        for at in sorted({bisect_left(members, unit.lines[0]) for unit in errors + odd} - {0}):
            heading = run.lines[members[at - 1]]
            form = "marked" if patterns.HEADING.match(heading) else "a file" * bool(patterns.FILE_NAME.search(heading))
            units.offer(members[at - 1], "heading").features["heads trouble"] = form or "plain"


def offer_mentions(units: Units, run: Run, free: bytearray, errors: Sequence[int]) -> None:
    """The few lines that name what an error quotes, and the last that names what the command was run on."""
    asked = _ARGUMENT.findall(" ".join((run.source.command or "").split()[2:]))
    quoted = _QUOTED.findall(" ".join(run.lines[index][:300] for index in (*errors[:2], *errors[-2:])))
    for term, by in (dict.fromkeys(asked[-2:], "the command") | dict.fromkeys(quoted[:3], "an error")).items():
        word = re.compile(rf"{re.escape(term)}(?<![\w-].{{{len(term)}}})(?![\w-]).*")
        found = list(islice(line_numbers(word, run.source.text), _MENTIONS + 1))
        if len(found) > _MENTIONS:
            continue
        for index in map(run.origin.index, found[-1:] if by == "the command" else found):
            if free[index] and run.roles[index] not in roles.QUIET:
                units.offer(index, "nearby").features["names a subject of"] = by


def _is_striking(run: Run, unit: Unit) -> bool:
    reason, role = unit.features["reason"], run.roles[unit.lines[0]]
    is_lone = reason in ("odd line", "rare") and len(unit.alike) <= 3
    return (is_lone and (reason != "rare" or role in roles.ALARMS)) or (reason == "sample" and role == Role.ERROR)


def _offer_subject(units: Units, run: Run, free: bytearray, unit: Unit) -> None:
    """What an odd line is about may be anywhere in its short paragraph, or else on the line before it."""
    line = unit.lines[0]
    start = run.roles.rfind(Role.BLANK, max(line - _RECORD, 0), line)
    end = run.roles.find(Role.BLANK, line, start + _RECORD + 2) if start >= 0 else -1
    relation = "its paragraph" if end >= 0 else "the line before"
    for index in range(start + 1, end) if end >= 0 else range(max(line - 1, 0), line):
        # A line with a time or an alarm of its own, or of the same form, is another event, which only a CI job shows.
        is_next = end < 0 and (run.lines[index][:4] == run.lines[line][:4] or run.roles[index] in roles.WARNINGS)
        if free[index] and index != line and (not (is_apart := is_next or run.is_logged(index)) or run.kind == "ci"):
            units.offer(index, "context", unit).features["to an odd line, it is"] = "apart" if is_apart else relation

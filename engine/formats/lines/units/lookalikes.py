"""Makes units of the lines outside failures: rare ones, odd ones, and samples of each routine kind."""

import re
from bisect import bisect_left

from refold.engine.options import Kind
from .. import roles
from ..read import patterns
from ..read.transcript import Transcript
from ..roles import Role
from . import oddities, templates
from .unit import Unit, Units

_INSTALLED = re.compile(
    r"(?:[-+•] )?(?:Setting up|Install(?:ing|ed)|Add(?:ing|ed)|Upgrad|Downgrad|Updating|Remov)|[+-] \S"
)
_MARKED_HEADING = re.compile(r"\W*(?:[=#*>~-]{2}|[>▶►•] |(?:Running|Testing|Entering) )|.*(?:\]> |:$)")
_MOST_OFFERED, _MOST_FIGURES = 40, 300  # of one group; these only bound the work
_COUNTS = (Role.FIGURE, Role.VERDICT)
_RECORD = 8  # lines


def offer(units: Units, transcript: Transcript, lines: list[int], kind: Kind) -> None:
    known: set[str] = set()
    stale = 0  # groups that bring no word of their own
    for template, members in templates.groups(transcript, lines):
        first, seen = members[0], len(known)
        if transcript.roles[first] == Role.SUITE:
            units.headings += [members] * (len(members) > 1)
            continue
        known.update(template)
        stale += len(known) == seen
        novelty = {
            "new words": (len(known) - seen).bit_length(),
            "stale ones before it": stale.bit_length() * (len(known) == seen),
        }
        if len(members) == 1:
            units.offer(first, "rare").features |= novelty
            continue
        role, logged = transcript.roles[first], transcript.is_logged(first)
        if role != Role.CHATTER or logged or len(members) >= 20 or kind == "log":
            _offer_odd(units, transcript, members)
        most = _MOST_FIGURES if role == Role.FIGURE else 3 if logged or role == Role.CHATTER else _MOST_OFFERED
        is_list = not logged and _is_list(transcript, template, members, kind)
        is_routine = len(members) > (8 if logged and role in roles.ALARMS else 3) and (logged or role not in _COUNTS)
        for unit in _offer_some(units, transcript, members, "sample", most + 5 * (role in roles.ALARMS)):
            unit.features["has words"] = templates.has_words(template)
            if is_list or is_routine:
                unit.features["listed or counted ones before it"] = unit.features["distinct look-alikes before it"]
        units.by_line[first].features |= novelty
        units.lists += [members] * is_list
        if not logged and _are_spread(transcript, members):
            units.headings.append(members)


def _offer_some(units: Units, transcript: Transcript, members: list[int], reason: str, most: int) -> list[Unit]:
    """The first few that differ, and the last. The first stands for the others."""
    offered = []
    distinct: dict[str, int] = {}
    for index in members[: 4 * most]:
        distinct.setdefault(patterns.VOLATILE.sub("", transcript.printed[transcript.origin[index]][:500]), index)
    for number, index in enumerate(dict.fromkeys([*list(distinct.values())[:most], members[-1]])):
        if index not in units.by_line:
            is_last = index == members[-1] and number > 0
            unit = units.offer(index, f"{'last' if is_last else 'further'} {reason}" if number else reason)
            unit.features |= {
                "look-alikes": len(members).bit_length(),
                "distinct look-alikes before it": number.bit_length(),
                "goes on a list": number > 0 and members[bisect_left(members, index) - 1] == index - 1,
                "says nothing new": index not in distinct.values(),
            }
            offered.append(unit)
    first = units.by_line[members[0]]
    first.alike = first.alike or members
    return offered


def _offer_odd(units: Units, transcript: Transcript, members: list[int], *, nested: bool = False) -> None:
    odd: set[int] = set()
    for oddity in sorted(oddities.find(transcript, members), key=lambda oddity: len(oddity.lines)):
        if len(odd.intersection(oddity.lines)) * 2 > len(oddity.lines):
            continue
        odd.update(oddity.lines)
        is_rare = len(oddity.lines) * 10 <= len(members)
        for unit in _offer_some(units, transcript, oddity.lines, "odd line", 3):
            unit.features |= {
                "odd by": oddity.by,
                "rarity": (len(members) // len(oddity.lines)).bit_length(),
                "values in its field": oddity.values.bit_length(),
                "odd among odd ones": nested,
            }
        if is_rare and not nested:
            _offer_odd(units, transcript, oddity.lines, nested=True)
    usual = [index for index in members if index not in odd] if odd and not nested else []
    if usual and usual[0] != members[0]:
        _offer_some(units, transcript, usual, "sample", 1)


def _is_list(transcript: Transcript, template: templates.Template, members: list[int], kind: Kind) -> bool:
    """What was installed, problems, or the files that a check objects to."""
    body, role = transcript.body(members[0]), transcript.roles[members[0]]
    if role in roles.ALARMS:
        return True
    if kind == "install":
        return ": " not in body and _INSTALLED.match(body) is not None
    is_about_a_file = len(template) <= 4 and patterns.FILE_NAME.search(body.rpartition(" ")[2]) is not None
    return is_about_a_file and kind != "test" and role in (Role.PLAIN, Role.PATH) and len(members) < 250


def _are_spread(transcript: Transcript, members: list[int]) -> bool:
    """Whether look-alikes differ and have other lines between them, as the headings of sections do."""
    first = members[0]
    if members[-1] - first < 3 * (len(members) - 1) or len(transcript.lines[first]) > 200:
        return False
    is_plain = transcript.roles[first] in (Role.BANNER, Role.SUITE, Role.PRELUDE, *roles.WORDS)
    is_heading = (is_plain or _MARKED_HEADING.match(transcript.lines[first])) and transcript.indent(first) <= 5
    return bool(is_heading) and len({transcript.lines[index] for index in members}) > 0.8 * len(members)


def offer_headings(units: Units, transcript: Transcript, headed: list[int]) -> None:
    """Above each of these lines, the nearest of each group that may be headings."""
    for members in units.headings[:30]:
        for line in headed:
            if at := bisect_left(members, line):
                heading = transcript.lines[members[at - 1]]
                form = (
                    "marked"
                    if _MARKED_HEADING.match(heading)
                    else "a file"
                    if patterns.FILE_NAME.search(heading)
                    else "plain"
                )
                features = units.offer(members[at - 1], "heading").features
                features.setdefault("lines above what it heads", (line - members[at - 1]).bit_length())
                features["heads trouble"] = form


def offer_context(units: Units, transcript: Transcript, free: bytearray, odd: list[Unit]) -> None:
    """What an odd line is about may be on the line before it, or anywhere in its short paragraph."""
    for unit in odd:
        line = unit.lines[0]
        start = transcript.roles.rfind(Role.BLANK, max(line - _RECORD, 0), line)
        end = transcript.roles.find(Role.BLANK, line, start + _RECORD + 2) if start >= 0 else -1
        for index in range(start + 1, end) if end >= 0 else range(max(line - 1, 0), line):
            if free[index] and index != line:
                # A line with a time of its own, or of the same form, is another event.
                is_apart = transcript.is_logged(index) or (
                    end < 0 and transcript.lines[index][:4] == transcript.lines[line][:4]
                )
                relation = "another event" if is_apart else "its paragraph" if end >= 0 else "the line before"
                units.offer(index, "context", unit).features["to an odd line, it is"] = relation

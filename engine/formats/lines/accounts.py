"""Accounts for what a selection hides: by listing it, or by counting it with a shown line. Rooms are in characters."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, compress, takewhile

from refold.engine import view
from . import roles
from .render import Hidden, Selection
from .units.findings import Finding, Key
from .units.unit import Unit, Units

_EVERY_LINE_UP_TO, _A_FEW_LINES = 60, 16  # places of one message; past that, so many characters of each file's
_SPELLED_OUT = 4  # so few places each get their whole path
_SECTION = 8  # lines under a heading, within which even a line that is only rare is taken to be about it


def complete(selection: Selection, units: Units, findings: list[Finding], rooms: dict[Unit, int], room: int) -> None:
    """`rooms` has the units that are shown. `room` is for the failing tests that nothing else names."""
    _keep_headings_true(selection, units, [unit for unit in rooms if not unit.parent])
    shown = {unit.finding: own for unit, own in rooms.items() if unit.finding}
    for line in (line for each in shown for part in each.parts for line in part.lines[1:]):
        selection.hidden[line] = Hidden.ATTACHED  # a frame and its source count as one
    told = [each for family in units.families if len(family) > 1 for each in _tell_family(selection, family, shown)]
    _tell_tests(selection, [each for each in findings if each.name], {each.test for each in [*shown, *told]}, room)
    _tell_lines(selection, units, rooms)


def capped(entries: list[str], room: int) -> str:
    count = _fitting(entries, room)
    return ", ".join(entries[:count]) + f" and {len(entries) - count} more" * (count < len(entries))


def _fitting(entries: list[str], room: int) -> int:
    """How many there is room for. The first always fits."""
    return max(bisect_right(list(accumulate(len(entry) + 2 for entry in entries[:room])), room), 1)


def _keep_headings_true(selection: Selection, units: Units, chosen: list[Unit]) -> None:
    """Under an earlier heading of the same form, a failure would be credited to the wrong section."""
    for members in units.headings[:30]:
        first = next((line for line in members if line in selection.shown), None)
        for unit in (unit for unit in chosen if first is not None and unit.lines[0] > first):
            line, heading = unit.lines[0], members[bisect_right(members, unit.lines[0]) - 1]
            is_odd = unit.features["reason"] in ("rare", "odd line") and line - heading < _SECTION
            if is_odd or selection.run.roles[line] in roles.ERRORS:
                selection.shown.setdefault(heading, 200)


def _tell_family(selection: Selection, family: list[Finding], shown: dict[Finding, int]) -> list[Finding]:
    """Lists each hidden finding under the shown one that is most like it. Returns those that the view so tells of."""
    firsts = {each.message: each for each in reversed(family) if each in shown}
    others, told = defaultdict[Finding, list[Finding]](list), {each.key for each in family if each in shown}
    for each in (each for each in family if firsts and each not in shown):
        others[firsts.get(each.message) or next(reversed(firsts.values()))].append(each)
    for first, rest in others.items():
        told.add((first.name, "", first.message))
        if new := [*{each.key: each for each in rest if each.key not in told and (each.name or each.line)}.values()]:
            last = max(filter(selection.shown.__contains__, range(first.block.start, first.block.end)))
            selection.notes[last] = (_other_tests if first.name else _other_places)(first, new, told, shown[first])
        elif not first.name:
            selection.alike[first.block.head] = sum(each.key in told for each in rest)
    for each in (listed := [each for each in family if each.key in told and each not in shown]):
        selection.hide(each.block.start, each.block.end, Hidden.REPEAT)
    return listed


def _other_tests(first: Finding, others: list[Finding], told: set[Key], room: int) -> str:
    places = (f" ({each.where})" * (each.where not in ("", first.where)) for each in others)
    tests = [each.name + place + _differing(first, each) for each, place in zip(others[:room], places, strict=False)]
    lead = "same failure" if all(each.message == first.message for each in others) else "similar failures"
    told.update(each.key for each in others[: _fitting(tests, room)])
    return f"{lead} in {len(others)} more: {capped(tests + [''] * (len(others) - len(tests)), room)}"


def _other_places(first: Finding, others: list[Finding], told: set[Key], room: int) -> str:
    by_file: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for each in others:
        by_file[each.file, each.line * (len(others) <= _SPELLED_OUT)].append(each)
    varies = any(each.message != first.message for each in others)
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*(f.split("/")[:-1] for f, _ in by_file), strict=False))
    folder = "".join(f"{names[0]}/" for names in levels) * (len(by_file) > _SPELLED_OUT)
    names = [file.removeprefix(folder) for file, _ in by_file]
    share = room // len(names) if varies or len(others) <= _EVERY_LINE_UP_TO else _A_FEW_LINES
    files = []
    for name, found in zip(names[: _fitting(names, room)], by_file.values(), strict=False):
        # Among values, a bare line would read as having its neighbour's.
        lines = [each.line + (_differing(first, each) or " (as above)") if varies else each.line for each in found]
        files.append(f"{name}:{capped(lines, share)}")
        told.update(each.key for each in found[: _fitting(lines, share)])
    more = f" and {view.plural(len(names) - len(files), 'more file')}" * (len(files) < len(names))
    return f"{len(others)} more like this{f' in {folder}' * bool(folder)}: {'; '.join(files)}{more}"


def _differing(first: Finding, other: Finding) -> str:
    known = set(first.message[:2000].split())
    words = " ".join(dict.fromkeys(word.strip(",;:.") for word in other.message[:2000].split() if word not in known))
    return f" ({words if len(words) <= 120 else words[:120].rpartition(' ')[0] + ' …'})" if words else ""


def _tell_tests(selection: Selection, reports: list[Finding], named: set[str], room: int) -> None:
    """The failing tests that the view names nowhere else: by name if they fit, or else counted by file."""
    missing = {each.test: each for each in sorted(reports, key=lambda each: each.is_whole) if each.test not in named}
    files = {each.test: each.name.partition("::")[0] for each in reports if "::" in each.name}
    by_file = Counter(files.get(test) or each.file or "no file named" for test, each in missing.items())
    names = [each.name for each in missing.values()]
    if len(by_file) > ("no file named" in by_file) and _fitting(names, room) < len(names):
        counts = [f"{file} ({count})" for file, count in by_file.most_common()]
        selection.closing.append(f"{len(names)} more failed, by file: {capped(counts, room)}")
    elif names:
        selection.closing.append(f"also failed: {capped(names, room)}")
    for each in reports:
        if each.block.head not in selection.shown and (each.test in missing or not each.parts):
            selection.hide(each.block.start, each.block.end, Hidden.REPEAT)


def _tell_lines(selection: Selection, units: Units, rooms: dict[Unit, int]) -> None:
    """Each hidden look-alike is listed by the words in which it differs, or counted by the line most like it."""
    shown, run, taken = selection.shown, selection.run, set(selection.shown)
    for members in (members for members in units.lists if units.by_line[members[0]] in rooms):
        rest, room = [line for line in members if line not in shown], rooms[units.by_line[members[0]]] // 2
        rows = [run.lines[line].split() for line in (members[0], *rest)]
        varying = [n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1]
        kept = range(varying[0], varying[-1] + 1) if varying and varying[-1] - varying[0] < 6 else varying  # a phrase
        values = [" ".join(row[n] for n in kept)[:200] for row in rows[1:]]
        if varying and not (len(values) > _EVERY_LINE_UP_TO and all(map(str.isdigit, values))):
            distinct = list(dict.fromkeys(values))
            step = len(distinct) // _fitting(distinct, room)  # of a long list, some from each of its parts
            distinct = [value for start in range(step) for value in distinct[start::step]]
            selection.notes[members[0]] = f"{len(rest)} more like this: {capped(distinct, room)}"
            taken.update(members)
            listed = set(distinct[: _fitting(distinct, room)])
            selection.hide_each(compress(rest, map(listed.__contains__, values)), Hidden.REPEAT)
    for unit in sorted((unit for unit in rooms if len(unit.alike) > 1), key=lambda unit: len(unit.alike)):
        if unit.features["role"] not in ("chatter", "skip"):  # gaps count these by what they are
            alike = array("i", (n for n in unit.alike if selection.hidden[n] != Hidden.SIMILAR and n not in taken))
            selection.alike[unit.lines[0]] = len(alike)
            selection.hide_each(alike, Hidden.SIMILAR)

"""The one rule of admission: a unit is shown when its chance, times the price of going back, exceeds its tokens."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from math import sqrt

from . import roles, summaries
from .read.transcript import Transcript
from .render import Hidden, Selection
from .roles import Role
from .units import parts
from .units.findings import Finding
from .units.unit import Unit, Units

_CHARACTERS = 3.5  # in a token, roughly
_TURN, _SEARCH = 4200, 3
_CI_JOB = 3.4  # times the price: nothing says where in a whole job to look
_SECTION = 8  # lines under a heading, within which even a line that is only rare is taken to be about it
_GAP = 10  # tokens
_MOST_TOKENS = 10_000  # a view any longer is read no better than the original
_NARROW, _WIDE = 200, 2400  # characters of one line
_ESSENTIAL = (*parts.SAYING, parts.FAILING, parts.RAISER)


def price(transcript: Transcript) -> float:
    """What it costs, in tokens, to go back: a turn, and a search that grows with the original."""
    search = _SEARCH * sqrt(sum(map(len, transcript.lines)) / _CHARACTERS)
    return (_TURN + search) * (_CI_JOB if transcript.system or transcript.is_stamped else 1)


def _tokens(transcript: Transcript, line: int) -> float:
    """An estimate, since counting would take longer than all the rest. Each number takes a token or two."""
    shape = transcript.shapes[transcript.shape_of[line]][: 2 * _NARROW]
    return (len(shape) - shape.count("  ") * 2) / 4 + 1.5 * shape.count("0") + 2


class Selector:
    def __init__(self, transcript: Transcript, units: Units, findings: Sequence[Finding], kept: list[int]) -> None:
        """`kept` are lines that must show."""
        self.transcript, self.units, self.findings, self.kept = transcript, units, findings, kept
        self.price = price(transcript)
        self.value: dict[Unit, float] = {}  # its worth for each of its tokens; over 1, it is shown
        for unit in units.all():
            unit.tokens = sum(_tokens(transcript, line) for line in set(unit.lines))
        likely = {line for unit in units.all() if unit.chance * self.price > unit.tokens for line in unit.lines}
        for unit in units.all():
            if unit.sort != "part" and likely.isdisjoint((min(unit.lines) - 1, max(unit.lines) + 1)):
                unit.tokens += _GAP  # alone, it splits a gap in two
            value = unit.chance * self.price / unit.tokens
            self.value[unit] = min(value, self.value[unit.parent]) if unit.parent else value
        admitted = sorted((unit for unit, value in self.value.items() if value > 1), key=lambda unit: -self.value[unit])
        self.first = self._first(admitted)
        ranked = list(dict.fromkeys([*self.first, *admitted]))
        spent = list(accumulate(unit.tokens for unit in ranked))
        self.ranked = ranked[: max(bisect_left(spent, _MOST_TOKENS), 1)]

    def __len__(self) -> int:
        return len(self.kept) + len(self.ranked)

    def _first(self, admitted: list[Unit]) -> list[Unit]:
        """What a budget takes last: the tool's verdict, and the likeliest failure, whole."""
        verdicts = [unit for unit in admitted if unit.features.get("role") in ("verdict", "failing verdict")]
        last = max(verdicts, key=lambda unit: (unit.features["role"] != "verdict", unit.lines), default=None)
        failures = [unit for unit in admitted if unit.finding and unit.finding.block.is_error]
        best = max(failures, key=lambda unit: (len(unit.lines) > 1, unit.chance), default=None)
        whole = [unit for unit in admitted if best and unit.parent is best and unit.features["reason"] in _ESSENTIAL]
        return [unit for unit in (last, best, *whole[:8]) if unit]

    def select(self, count: int | None = None) -> Selection:
        """All that is worth its tokens. A budget raises the bar until only `count` lines and units pass it."""
        kept = self.kept[:count]
        chosen = self.ranked if count is None else self.ranked[: count - len(kept)]
        bar = 1.0 if count is None else max(self.value[chosen[-1]] if chosen else 1, 1.5)
        selection = Selection(self.transcript, dict.fromkeys(kept, _WIDE if count is None else _NARROW))
        rooms = {unit: int(unit.chance * self.price / bar * _CHARACTERS) for unit in chosen}
        for unit, room in rooms.items():
            is_list = unit.features["role"] == "verdict" or "␍" in self.transcript.lines[unit.lines[0]]
            most = 3 * _WIDE if is_list else 5 * _NARROW  # of what was installed, or of rows
            for line in unit.lines:
                selection.shown[line] = max(selection.shown.get(line, int(2 * _NARROW / min(bar, 2))), min(room, most))
        self._keep_headings_true(selection, chosen)
        self._account_for_findings(selection, {unit.finding: room for unit, room in rooms.items() if unit.finding}, bar)
        self._account_for_lines(selection, rooms)
        return selection

    def _keep_headings_true(self, selection: Selection, chosen: list[Unit]) -> None:
        """Under an earlier heading of the same form, a failure would be credited to the wrong section."""
        played = self.transcript.roles
        is_odd = {unit.lines[0]: unit.features["reason"] in ("rare", "odd line") for unit in chosen if not unit.parent}
        for members in self.units.headings[:30]:
            first = next((line for line in members if line in selection.shown), len(played))
            for line in (line for line in is_odd if line > first and line not in members):
                heading = members[bisect_left(members, line) - 1]
                if played[line] in roles.ERRORS or (is_odd[line] and line - heading < _SECTION):
                    selection.shown.setdefault(heading, _NARROW)

    def _account_for_findings(self, selection: Selection, rooms: dict[Finding, int], bar: float) -> None:
        named = {each.test for each in rooms if each.name}
        for line in (line for each in rooms for part in each.parts for line in part.lines[1:]):
            selection.hidden[line] = Hidden.ATTACHED  # a frame and its source count as one
        for family in self.units.families:
            shown = {each.message: each for each in reversed(family) if each in rooms}
            others: dict[Finding, list[Finding]] = {}
            for each in family if shown else ():
                if each not in rooms:
                    others.setdefault(shown.get(each.message) or next(reversed(shown.values())), []).append(each)
            for first, rest in others.items():
                note, told = summaries.of_others(first, rest, min(4 * rooms[first], _WIDE))
                if note:
                    selection.notes[selection.last_shown(first.block.start, first.block.end)] = note
                elif told:
                    selection.alike[first.block.head] = len(told)
                for each in told:
                    selection.hide(each.block.start, each.block.end, Hidden.REPEAT)
                named.update(each.test for each in told)
        self._account_for_tests(selection, named, int(self.price / bar / 4))

    def _account_for_tests(self, selection: Selection, named: set[str], room: int) -> None:
        reports = [each for each in self.findings if each.name]
        by_test = {each.test: each for each in sorted(reports, key=lambda each: each.is_whole)}
        if missing := [each for test, each in by_test.items() if test not in named]:
            files = {each.test: each.name.partition("::")[0] for each in reports if "::" in each.name}
            selection.closing.append(summaries.of_tests(missing, files, room))
        for each in reports:
            block = each.block
            if block.head not in selection.shown and not (each.parts and each.test in named):
                selection.hide(block.start, block.end, Hidden.REPEAT)

    def _account_for_lines(self, selection: Selection, rooms: dict[Unit, int]) -> None:
        """Each hidden look-alike is listed, or counted by the shown line that is most like it."""
        shown, hidden, lines = selection.shown, selection.hidden, self.transcript.lines
        taken: set[int] = set()
        for members in self.units.lists:
            unit = next((self.units.by_line.get(line) for line in members if line in shown), None)
            rest = [line for line in members if line not in shown]
            if unit in rooms and rest:
                listed = [lines[line] for line in (unit.lines[0], *rest)]
                note, told = summaries.of_values(listed, min(4 * rooms[unit], _WIDE // 2))
                if note:
                    selection.notes[unit.lines[0]] = note
                    taken.update(members)
                    for line in rest[:told]:
                        hidden[line] = Hidden.REPEAT
        for unit in sorted((unit for unit in rooms if len(unit.alike) > 1), key=lambda unit: len(unit.alike)):
            rest = [line for line in unit.alike if line not in shown and line not in taken]
            if rest and self.transcript.roles[unit.lines[0]] != Role.CHATTER:
                selection.alike[unit.lines[0]] = len(rest)
                taken.update(rest)
                for line in rest:
                    hidden[line] = Hidden.SIMILAR

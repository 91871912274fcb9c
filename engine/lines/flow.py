"""Chooses among the lines outside any block: rare ones, odd ones, and a sample of each routine kind."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from ..options import Kind
from . import oddities, places, rules, templates
from .plan import Folded, Plan, Rank
from .roles import Role

_NEAR = 6  # lines from a failure
_SECTION = 30  # lines under a heading
_ROUTINE = 4  # look-alikes, before they count as routine
_RECORD = 8  # lines
_MOST_ROWS = 40
_LONE_CHATTER = 2
_MOST_LISTED = 80
# How many look-alikes are shown one by one.
_DISTINCT_RUN_ERRORS, _DISTINCT_LOG_ERRORS, _DISTINCT_WARNINGS = 30, 5, 3
# Characters of lines that are only rare: a floor, a share of the input, and a ceiling.
_RUN_ALLOWANCE = (2_000, 0.005, 8_000)
_ALLOWANCES = {"log": (12_000, 0.08, 40_000), "ci": (1_500, 0.002, 4_000)}
_FOR_EACH_FAILURE = 400


@dataclass(slots=True)
class _Pick:
    index: int
    rank: Rank
    alike: int = 0


class Flow:
    def __init__(self, plan: Plan, kind: Kind, trouble: list[int], shown_trouble: list[int]) -> None:
        """`trouble` holds the first and last lines of every failure, in order; `shown_trouble`, of those shown."""
        self.plan, self.sheet, self.kind = plan, plan.sheet, kind
        self.trouble, self.shown_trouble = trouble, shown_trouble
        self.picks: dict[int, _Pick] = {}

    def choose(self, lines: list[int]) -> None:
        headings: list[int] = []
        lone_chatter = []
        for template, members in templates.groups(self.sheet, lines):
            if self.kind != "install" and self._are_headings(members):
                headings += members
            if len(members) == 1 and self.sheet.roles[members[0]] != Role.CHATTER:
                self._pick(members[0], self._rank(members[0]))
            else:
                self._choose_from(template, members)
                lone_chatter += members if len(members) == 1 else []
        if len(lone_chatter) <= _LONE_CHATTER:  # with so few of its kind, narration may be news
            for index in lone_chatter:
                self._pick(index, Rank.RARE)
        floor, share, ceiling = _ALLOWANCES.get(self.kind, _RUN_ALLOWANCE)
        size = sum(map(len, self.sheet.lines))
        extra = _FOR_EACH_FAILURE * len(self.shown_trouble) // 2
        self._admit(min(max(floor, int(share * size)) + extra, ceiling))

        self._show_headings(sorted(headings))

    def _are_headings(self, members: list[int]) -> bool:
        """Look-alikes that each name another file, with other lines between them."""
        sheet, first = self.sheet, members[0]
        if (
            len(members) < 3
            or members[-1] - first < 2 * (len(members) - 1)
            or sheet.indent(first) > 4
            or sheet.is_logged(first)
        ):
            return False
        names = {sheet.shape_of[index] for index in members}
        return (
            len(names) > 0.8 * len(members)
            and len(sheet.lines[first]) < 120
            and rules.FILE_NAME.search(sheet.lines[first]) is not None
        )

    def _show_headings(self, headings: list[int]) -> None:
        """A failure, or a rare line that names no file, is about the file named above it."""
        lines = self.sheet.lines
        rare = [pick.index for pick in self.picks.values() if pick.rank >= Rank.RARE and headings]
        unplaced = [index for index in rare if not rules.FILE_NAME.search(lines[index], 0, 400)]
        for index in unplaced + (self.shown_trouble[:200] if self.kind == "test" else []):
            at = bisect_left(headings, index)
            if at and index - headings[at - 1] < _SECTION:
                self.plan.show(headings[at - 1], Rank.RARE)

    def _show_surroundings(self, pick: _Pick) -> None:
        """A label is no use without its value, nor a line of a diff without its context."""
        sheet, index = self.sheet, pick.index
        if pick.alike or pick.rank < Rank.RARE or index + 1 == len(sheet):
            return
        if sheet.lines[index].endswith(":") and _distance(self.shown_trouble, index) <= _NEAR:
            if sheet.indent(index + 1) > sheet.indent(index):
                self.plan.show(index + 1, pick.rank)
        elif self.kind == "test" and sheet.lines[index].lstrip().startswith(("+  ", "-  ")):
            for neighbour in range(max(index - 2, 0), index + 2):
                self.plan.show(neighbour, Rank.CONTEXT)

    def _pick(self, index: int, rank: Rank, alike: int = 0) -> None:
        pick = self.picks.setdefault(index, _Pick(index, rank))
        pick.rank, pick.alike = max(pick.rank, rank), max(pick.alike, alike)

    def _rank(self, index: int) -> Rank:
        role = self.sheet.roles[index]
        return Rank.MESSAGE if role in b"ED" else Rank.WARNING if role in b"Wd" else Rank.RARE

    def _choose_from(self, template: templates.Template, members: list[int]) -> None:
        sheet, first = self.sheet, members[0]
        role, rank = sheet.roles[first], self._rank(first)
        logged = (self.kind == "log" and role != Role.PATH) or sheet.is_logged(first)
        narrates = role == Role.CHATTER and not logged
        if not sheet.is_logged(first) and self._is_list(template, members):
            self._list_values(members)
            return
        if not narrates:
            for index in members:
                self.plan.folded[index] = Folded.SIMILAR
            if self._show_each(template, members, rank, logged=logged):
                return
        odd: set[int] = set()
        if not narrates or len(members) >= 20:
            for subset in oddities.find(sheet, members, every_state=logged):
                if not subset or len(subset) * 2 > len(members) or (first in subset[:1] and len(subset) > 3):
                    continue
                if len(subset) > 1 and not odd.isdisjoint(subset) and len(set(subset) - odd) * 2 < len(subset):
                    continue
                odd.update(subset)
                self._show_odd(subset, max(rank, Rank.RARE), is_rare=len(subset) * 10 <= len(members))
        usual = [index for index in members if index not in odd] if odd else members
        if usual and not narrates:
            self._pick(
                usual[0], Rank.SAMPLE if rank is Rank.RARE and len(members) >= _ROUTINE else rank, len(usual) - 1
            )

    def _show_each(self, template: templates.Template, members: list[int], rank: Rank, *, logged: bool) -> bool:
        """Show every distinct member, if the group is too small or too telling to sample."""
        if rank is Rank.MESSAGE:
            most = _DISTINCT_LOG_ERRORS if logged else _DISTINCT_RUN_ERRORS
        elif not logged and self._are_items(template, members):
            most = _MOST_ROWS
        else:
            most = _DISTINCT_WARNINGS if rank is Rank.WARNING else _ROUTINE - 1
        if not logged and rank < Rank.MESSAGE and len(members) <= 4 * len(self.trouble):
            # Lines that turn up only beside failures are part of how this tool reports one.
            beside = [index for index in members if _distance(self.trouble, index) <= _NEAR]
            if len(beside) >= 0.7 * len(members):
                times: Counter[str] = Counter()
                for index in beside[: 4 * _MOST_ROWS]:
                    if _distance(self.shown_trouble, index) <= _NEAR:
                        times[self.sheet.lines[index]] += 1
                        if times[self.sheet.lines[index]] <= (1 if self.kind == "ci" else 6):
                            self._pick(index, rank)
                return len(beside) == len(members) and any(index in self.picks for index in members)
        if not logged and len(members) < _ROUTINE and all(len(self.sheet.lines[index]) < 60 for index in members):
            for index in members:  # these cost less than saying that they repeat
                self._pick(index, rank)
            return True
        distinct: dict[str, list[int]] = {}
        for index in members:
            distinct.setdefault(rules.VOLATILE.sub("", self.sheet.body(index)[:2000]), []).append(index)
            if len(distinct) > most:
                if rank is Rank.MESSAGE and not logged:
                    for same in distinct.values():
                        self._pick(same[0], rank)
                return False
            if len(members) > 200 and index > members[200]:
                return False
        for same in distinct.values():
            if len(same) < _ROUTINE and len(same) * 10 <= len(members):
                self._show_odd(same, rank, is_rare=True)
                continue
            self._pick(same[0], rank if rank > Rank.RARE or len(same) < _ROUTINE else Rank.SAMPLE, len(same) - 1)
        return True

    def _is_list(self, template: templates.Template, members: list[int]) -> bool:
        """What was installed, or the files that a check objects to."""
        body, rank = self.sheet.body(members[0]), self._rank(members[0])
        if self.kind == "install" and rank is Rank.RARE:
            return len(members) > 1 and ": " not in body and rules.INSTALLED.match(body) is not None
        objects = rank is Rank.WARNING or (self.kind in ("lint", "log") and self.sheet.roles[members[0]] in b"ph")
        is_about_a_file = template.count(templates.VALUE) == 1 and rules.FILE_NAME.search(body.rpartition(" ")[2])
        return len(members) > 8 and objects and len(template) <= 4 and bool(is_about_a_file)

    def _are_items(self, template: templates.Template, members: list[int]) -> bool:
        """Rows of a table, or the files that a check lists: each one is a finding."""
        if not templates.has_words(template):
            return len(template) > 1 or self.kind not in ("install", "build")
        names = {self.sheet.shape_of[index] for index in members}
        return self.kind == "lint" and len(names) > 1 and self.sheet.roles[members[0]] != Role.VERDICT

    def _show_odd(self, subset: list[int], rank: Rank, *, is_rare: bool) -> None:
        if len(subset) <= 3 and is_rare:
            for index in subset:
                self._pick(index, rank)
                self._show_record(index)
            return
        inner = [] if not is_rare else [odd[0] for odd in oddities.find(self.sheet, subset, every_state=True) if odd]
        inner = [index for index in dict.fromkeys(inner) if index != subset[0]][:6]
        for index in inner:
            self._pick(index, rank)
        self._pick(subset[0], rank if is_rare or rank > Rank.RARE else Rank.SAMPLE, len(subset) - 1 - len(inner))

    def _show_record(self, index: int) -> None:
        """Where blank lines part short records, an odd line needs the rest of its own."""
        roles = self.sheet.roles
        start = roles.rfind(Role.BLANK, max(index - _RECORD, 0), index)
        end = roles.find(Role.BLANK, index, start + _RECORD + 2)
        if self.kind == "log" and start >= 0 and end >= 0:
            for neighbour in range(start + 1, end):
                self.plan.show(neighbour, Rank.CONTEXT)

    def _list_values(self, members: list[int]) -> None:
        rows = [self.sheet.lines[index].split() for index in members]
        varying = [n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1]
        values = list(dict.fromkeys(" ".join(row[n] for n in varying) for row in rows[1:]))
        for index in members:
            self.plan.folded[index] = Folded.SIMILAR
        self.plan.show(members[0], Rank.RARE)
        if varying:
            self.plan.lists[members[0]] = f"{len(members) - 1} more like this: {places.capped(values, _MOST_LISTED)}"

    def _admit(self, allowance: int) -> None:
        """Errors are all shown. Of the rest, the nearest to a failure and the most unusual, while there is room."""
        picks, lines = list(self.picks.values()), self.sheet.lines
        optional = [pick for pick in picks if pick.rank < Rank.DETAIL]
        if sum(len(lines[pick.index]) for pick in optional) > allowance:
            words = {pick.index: set(re.findall(r"[^\W\d_]{3,}", lines[pick.index][:300])) for pick in optional}
            usage = Counter(word for each in words.values() for word in each)
            anchors = (
                [*self.shown_trouble, len(lines)] if self.kind != "ci" or not self.shown_trouble else self.shown_trouble
            )

            def worth(pick: _Pick) -> float:
                novelty = sum(1 / usage[word] for word in words[pick.index]) / (len(words[pick.index]) + 2)
                nearness = 4 / (4 + _distance(anchors, pick.index))
                return novelty + 2 * nearness + (pick.rank is Rank.WARNING) + (pick.alike > 20)

            for pick in sorted(optional, key=worth, reverse=True):
                allowance -= min(len(lines[pick.index]), 400) + 20
                if allowance < 0:
                    del self.picks[pick.index]
                    if pick.alike:
                        self.plan.folded[pick.index] = Folded.OTHER
        for pick in self.picks.values():
            self.plan.show(pick.index, pick.rank)
            self._show_surroundings(pick)
            if pick.alike:
                self.plan.alike[pick.index] = pick.alike


def _distance(sorted_lines: list[int], index: int) -> int:
    at = bisect_left(sorted_lines, index)
    return min((abs(line - index) for line in sorted_lines[max(at - 1, 0) : at + 1]), default=1 << 30)

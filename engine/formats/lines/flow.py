"""Chooses among the lines outside any block: rare ones, odd ones, and a sample of each routine kind."""

from collections import Counter

from refold.engine.options import Kind
from . import context, oddities, places, rules, templates
from .picks import NEAR, Pick, admit, distance
from .plan import Folded, Plan, Rank
from .roles import Role

_ROUTINE = 4  # look-alikes, before they count as routine
_MOST_ROWS = 40
_LONE_CHATTER = 2
_MOST_LISTED = 80
# How many look-alikes are shown one by one.
_DISTINCT_RUN_ERRORS, _DISTINCT_LOG_ERRORS, _DISTINCT_WARNINGS = 30, 5, 3


class Flow:
    def __init__(self, plan: Plan, kind: Kind, trouble: list[int], shown_trouble: list[int]) -> None:
        """`trouble` holds the first and last lines of every failure, in order; `shown_trouble`, of those shown."""
        self.plan, self.sheet, self.kind = plan, plan.sheet, kind
        self.trouble, self.shown_trouble = trouble, shown_trouble
        self.picks: dict[int, Pick] = {}

    def choose(self, lines: list[int]) -> None:
        headings: list[int] = []
        lone_chatter = []
        for template, members in templates.groups(self.sheet, lines):
            if self.kind != "install" and context.are_headings(self.sheet, members):
                headings += members
            if len(members) > 1:
                self._choose_from(template, members)
            elif (
                self.sheet.roles[members[0]] == Role.CHATTER
                and self.kind != "log"
                and not self.sheet.is_logged(members[0])
            ):
                lone_chatter.append(members[0])
            else:
                self._pick(members[0], self._rank(members[0]))
        if len(lone_chatter) <= _LONE_CHATTER:  # with so few of its kind, narration may be news
            for index in lone_chatter:
                self._pick(index, Rank.RARE)
        admitted = admit(self.plan, list(self.picks.values()), self.kind, self.shown_trouble)
        for pick in admitted:
            context.show_neighbours(self.plan, pick, self.kind, self.shown_trouble)
        context.show_headings(self.plan, sorted(headings), admitted, self.shown_trouble if self.kind == "test" else [])

    def _pick(self, index: int, rank: Rank, alike: int = 0) -> None:
        pick = self.picks.setdefault(index, Pick(index, rank))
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
            beside = [index for index in members if distance(self.trouble, index) <= NEAR]
            if len(beside) >= 0.7 * len(members):
                times: Counter[str] = Counter()
                for index in beside[: 4 * _MOST_ROWS]:
                    if distance(self.shown_trouble, index) <= NEAR:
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
        return 8 < len(members) <= 3 * _MOST_LISTED and objects and len(template) <= 4 and bool(is_about_a_file)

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
                if self.kind == "log":
                    context.show_record(self.plan, index)
            return
        inner = [] if not is_rare else [odd[0] for odd in oddities.find(self.sheet, subset, every_state=True) if odd]
        inner = [index for index in dict.fromkeys(inner) if index != subset[0]][:6]
        for index in inner:
            self._pick(index, rank)
        self._pick(subset[0], rank if is_rare or rank > Rank.RARE else Rank.SAMPLE, len(subset) - 1 - len(inner))

    def _list_values(self, members: list[int]) -> None:
        rows = [self.sheet.lines[index].split() for index in members]
        varying = [n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1]
        values = list(dict.fromkeys(" ".join(row[n] for n in varying) for row in rows[1:]))
        for index in members:
            self.plan.folded[index] = Folded.SIMILAR
        self.plan.show(members[0], Rank.RARE)
        if varying:
            self.plan.lists[members[0]] = f"{len(members) - 1} more like this: {places.capped(values, _MOST_LISTED)}"

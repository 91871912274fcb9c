"""What a view says so far. The better it explains the run, the less each further line is worth."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache

from .. import roles
from ..failures import causes
from ..failures.findings import Finding
from ..features import oddities
from ..features.candidates import Candidates
from ..roles import Role
from .context import Needs

# The share of its worth that a line keeps.
_ALL_ITS_WORDS_SHOWN, _ROUTINE, _LISTED = 0.3, 0.25, 0.03
# After n shown lines like it, a line keeps 1 / (1 + n) ** fall.
_FALL_BY_ROLE, _FALL_OF_ALARMS, _FALL_OF_LOOK_ALIKES = 0.1, 1.3, 2
# A further line is worth half at so many tokens of view, lines of its own finding, or reports on failing tests.
_LONG, _LONG_FINDING, _MANY_TESTS = 5000, 100, 10


class Told:
    def __init__(self, needs: Needs, candidates: Candidates) -> None:
        self.run, self.needs, self.candidates = needs.run, needs, candidates
        self.lines, self.words, self.tokens = set[int](), set[str](), 0.0
        self.tests, self.gists, self._without_values = set[str](), set[str](), cache(causes.without_values)
        self.sizes, self.causes, self.roles, self.kinds = (defaultdict[Hashable, int](int) for _ in range(4))

    def add(self, line: int, lines: list[int], tokens: float) -> None:
        """`lines` come into the view for the sake of `line`."""
        finding = self.needs.finding(line)
        if finding and finding.block.head in lines:
            self.causes[finding.cause] += 1
            self.gists.add(finding.gist)
            self.tests.add(finding.test)
        self.roles[self.run.roles[line], finding is None] += 1
        self.kinds[self._kind(line, finding)] += 1
        self.sizes[finding] += len(lines)
        self.lines.update(lines)
        self.words.update(*map(self._words, lines))
        self.tokens += tokens

    def share_left(self, line: int, chance: float) -> float:
        """Of a line's worth. It falls with each shown line that is like it, and with the view's length."""
        role, finding = self.run.roles[line], self.needs.finding(line)
        share: float = (1 + self.roles[role, finding is None]) ** -_FALL_BY_ROLE * _fading(self.tokens, _LONG)
        if self.words.issuperset(self._words(line)):
            share *= _ALL_ITS_WORDS_SHOWN
        if (role in roles.QUIET and not finding) or self.needs.is_a_librarys(line):
            share *= _ROUTINE
        if self.run.steps.failing and not self.run.steps.has_failing(line) and role not in roles.TROUBLE:
            share *= _ROUTINE
        fading = _fading(self.sizes[finding], _LONG_FINDING) * _fading(len(self.tests), _MANY_TESTS) if finding else 1
        if finding and finding.block.head not in self.lines:
            return share * fading * self._share_of_finding(finding)
        return share * max(fading * self._share_of_look_alike(line, finding), chance)  # the score may know better

    def _share_of_finding(self, finding: Finding) -> float:
        if finding.is_echo and finding.is_whole:
            return 0
        if (finding.is_echo and finding.test in self.tests) or (finding.message and finding.gist in self.gists):
            return _LISTED
        return 1 / (1 + self.causes[finding.cause])

    def _share_of_look_alike(self, line: int, finding: Finding | None) -> float:
        odd, role = self.candidates.odd.get(line), self.run.roles[line]
        if odd and not odd.before and odd.by not in oddities.COME_AND_GO:
            return 1
        fall = _FALL_OF_ALARMS if role in roles.ALARMS or role == Role.VERDICT else _FALL_OF_LOOK_ALIKES
        return float((1 + self.kinds[self._kind(line, finding)]) ** -fall)

    def more_gaps(self, line: int) -> int:
        """Alone, a line splits a gap in two. Between two shown lines, it closes one."""
        above = line - 2 if self.run.roles[line - 1] == Role.BLANK else line - 1
        return 1 - (above in self.lines) - (self.run.next_filled(line + 1) in self.lines)

    def _kind(self, line: int, finding: Finding | None) -> int | str:
        """Equal for look-alikes."""
        if self.needs.is_a_librarys(line):
            return f"{finding and finding.block.head} library"
        if self.run.roles[line] in roles.QUIET:
            return f"{finding and finding.block.head} {self.run.roles[line]}"
        if finding:
            return f"{finding.block.head} {self._without_values(self.run.body(line)[:400])}"
        return self.candidates.group_of.get(self.run.shape_of[line], -1 - self.run.shape_of[line])

    def _words(self, line: int) -> list[str]:
        return self.run.body(line)[:400].split()


def _fading(amount: float, half: float) -> float:
    return 1 / (1 + (amount / half) ** 2)

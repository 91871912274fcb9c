"""The one rule of admission: a line is shown when its chance, times the price of going back, exceeds its tokens."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from refold.engine import view
from .. import roles
from ..failures.findings import Finding
from ..features.candidates import Candidates
from ..read.run import Run
from ..roles import Role
from ..write import lists
from ..write.render import Selection
from . import context, promises
from .told import Told

# Tokens: the price of going back, for an output of this many characters of which an expert would paste so many lines.
_PRICE, _USUAL_SIZE, _USUAL_EXCERPT = 3800, 20_000, 8
_WHOLE_JOB = 5  # times the price, where a CI system does not mark the errors and so nothing says where to look
_GAP = 7  # tokens
_COMMAND, _NARROW, _WIDEST, _SHORTEST_LIST = 120, 240, 7000, 400  # characters
_LIKELY = 0.1  # a chance
_LEADING = 3  # of the likeliest lines, which a budget keeps longer than the lesser promises


class Reckoning(NamedTuple):
    """How a line fared under the rule."""

    line: int
    lines: list[int]  # it, and those that it needs and that were not yet shown
    worth: float  # in tokens
    tokens: float


class Selector:
    def __init__(
        self,
        run: Run,
        findings: list[Finding],
        candidates: Candidates,
        chances: dict[int, float],
        *,
        changed: Sequence[int] = (),
        unchanged: Collection[int] = (),
    ) -> None:
        """In a rerun, the `changed` lines must show, and the `unchanged` ones need not."""
        self.run, self.candidates, self.needs = run, candidates, context.Needs(run, findings)
        self.findings = [each for each in findings if each.block.head not in unchanged]
        self.chances = {line: chance for line, chance in chances.items() if line not in unchanged}
        promised = promises.find(run, findings, candidates, changed)
        self.promised = {line: why for line, why in promised.items() if line not in unchanged or why == promises.KEPT}
        self.price = _price(run, sum(chances.values()))
        self.reckonings: dict[int, Reckoning] = {}
        self.ranked = self._admit()

    def select(self, count: int | None = None) -> Selection:
        """All that is worth its tokens. A budget raises the bar until only `count` entries pass it."""
        lines = {line for entry in self.ranked[:count] for line in entry.lines}
        lines |= self.needs.headings(lines)
        room = int(max(self.price / 8, _SHORTEST_LIST))
        if count is not None:
            room = room * min(count, len(self.ranked)) // (2 * len(self.ranked) + 1)
        shown = {line: self._width(line) if count is None else _NARROW for line in lines}
        notes, closing = lists.write(self.run, self.findings, self.candidates, lines, room)
        if count is not None and (cut := [line for entry in self.ranked[count:] for line in entry.lines]):
            errors = sum(self.run.roles[line] in roles.ERRORS for line in cut)
            closing.append(f"the budget cut {view.plural(len(cut), 'more line')}, {errors} with an error or a failure")
        return Selection(self.run, shown, notes=notes, closing=closing, quoted=self.needs.quoted_by_libraries())

    def _admit(self) -> list[Reckoning]:
        """The promised lines, and all that are worth their tokens, the best first."""
        worths = {line: worth for line, chance in self.chances.items() if (worth := chance * self.price) > 3}
        values = {line: worth / self._tokens(line) for line, worth in worths.items()}
        likely = sorted((line for line in values if values[line] > 1), key=values.__getitem__, reverse=True)
        urgent = [line for line, why in self.promised.items() if why in promises.URGENT]
        told, ranked = Told(self.needs, self.candidates), []
        for line in dict.fromkeys([*urgent, *likely[:_LEADING], *self.promised, *likely]):
            if line in told.lines:
                continue
            share = told.share_left(line, self.chances.get(line, 0))
            new = [each for each in self.needs.of(line) if each not in told.lines]
            tokens = sum(map(self._tokens, new)) + _GAP * told.more_gaps(line)
            self.reckonings[line] = Reckoning(line, new, share * sum(worths.get(each, 0) for each in new), tokens)
            if self.reckonings[line].worth > tokens or line in self.promised:
                ranked.append(self.reckonings[line])
                told.add(line, new, 0 if line in self.promised else tokens)
        return ranked

    def _tokens(self, line: int) -> float:
        """An estimate, since counting would take longer than all the rest. Each number takes a token or two."""
        shape = self.run.shapes[self.run.shape_of[line]][: _NARROW * 2]
        return (len(shape) - shape.count("  ") * 2) / 4 + 1.5 * shape.count("0") + 2

    def _width(self, line: int) -> int:
        """The characters that a line may take. A verdict may list packages, and a line with ␍ holds many rows."""
        text, chance = self.run.lines[line], self.chances.get(line, 0)
        if self.promised.get(line) == promises.KEPT or self.run.roles[line] == Role.VERDICT or "␍" in text:
            return _WIDEST
        if chance < _LIKELY and text.count(" -") > 7:
            return _COMMAND
        return int(max(min(chance, 0.2) * self.price, _NARROW if chance < _LIKELY else 2 * _NARROW))


def _price(run: Run, expected: float) -> float:
    """It grows with the output, and falls with the `expected` lines of the excerpt, each of which then matters less."""
    price: float = _PRICE * (run.size / _USUAL_SIZE) ** 0.35 * (_USUAL_EXCERPT / max(expected, 4)) ** 0.4
    return price * _WHOLE_JOB if run.kind == "ci" and not (run.system and run.system.marks_errors) else price

"""Lines that deserve a place in the view, and which of them there is room for."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from refold.engine.options import Kind
from .plan import Folded, Plan, Rank

NEAR = 6  # lines from a failure
# Characters of lines that are only rare: a floor, a share of the input, and a ceiling.
_RUN_ALLOWANCE = (2_000, 0.005, 8_000)
_ALLOWANCES = {"log": (12_000, 0.08, 40_000), "ci": (1_500, 0.002, 4_000)}
_FOR_EACH_FAILURE = 400


@dataclass(slots=True)
class Pick:
    index: int
    rank: Rank
    alike: int = 0


def admit(plan: Plan, picks: list[Pick], kind: Kind, trouble: list[int]) -> list[Pick]:
    """Shows every error. Of the rest, the nearest to a failure and the most unusual, while there is room."""
    lines = plan.sheet.lines
    floor, share, ceiling = _ALLOWANCES.get(kind, _RUN_ALLOWANCE)
    room = min(max(floor, int(share * sum(map(len, lines)))) + _FOR_EACH_FAILURE * len(trouble) // 2, ceiling)
    optional = [pick for pick in picks if pick.rank < Rank.DETAIL]
    refused = set()
    if sum(len(lines[pick.index]) for pick in optional) > room:
        anchors = trouble if kind == "ci" and trouble else [*trouble, len(lines)]
        for pick in _by_worth(lines, optional, anchors):
            room -= min(len(lines[pick.index]), 400) + 20
            if room < 0:
                refused.add(pick.index)
                if pick.alike:
                    plan.folded[pick.index] = Folded.OTHER
    admitted = [pick for pick in picks if pick.index not in refused]
    for pick in admitted:
        plan.show(pick.index, pick.rank)
        if pick.alike:
            plan.alike[pick.index] = pick.alike
    return admitted


def _by_worth(lines: list[str], picks: list[Pick], anchors: list[int]) -> list[Pick]:
    words = {pick.index: dict.fromkeys(re.findall(r"[^\W\d_]{3,}", lines[pick.index][:300])) for pick in picks}
    usage = Counter(word for each in words.values() for word in each)

    def worth(pick: Pick) -> float:
        novelty = sum(1 / usage[word] for word in words[pick.index]) / (len(words[pick.index]) + 2)
        nearness = 4 / (4 + distance(anchors, pick.index))
        return novelty + 2 * nearness + (pick.rank is Rank.WARNING) + (pick.alike > 20)

    return sorted(picks, key=worth, reverse=True)


def distance(sorted_lines: list[int], index: int) -> int:
    at = bisect_left(sorted_lines, index)
    return min((abs(line - index) for line in sorted_lines[max(at - 1, 0) : at + 1]), default=1 << 30)

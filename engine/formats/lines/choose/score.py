"""The chance that a line belongs in the excerpt that an expert would paste. benchmarks/fit makes the model."""

import json
import struct
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import repeat
from math import exp, sqrt
from typing import NamedTuple

from ..features.columns import Columns, Words, above, below, grades
from ..features.described import Described

UNIT = 128  # weights are whole numbers: so many make one of log-odds
_MOST = 63  # the largest value of any feature
_FIRST_LEFT = bytes((~ruled_out & (ruled_out + 1)).bit_length() - 1 for ruled_out in range(256))  # its lowest 0 bit


class Tree(NamedTuple):
    """It has up to eight leaves. A line ends at the first that no question rules out."""

    asks: list[tuple[int, int]]  # the number of a question, and the leaves that a yes rules out
    weights: bytes  # by the leaves that are ruled out, one bit for each


@dataclass(frozen=True)
class Model:
    words: dict[bytes, int]
    base: int
    questions: list[tuple[str, int]]  # a feature, and its least value for a yes
    groves: list[list[Tree]]  # the weights of each one's trees add up within a byte

    @classmethod
    def parse(cls, text: str) -> "Model":
        saved, numbers = json.loads(text), dict[tuple[str, int], int]()
        groves, room = list[list[Tree]](), -1
        for questions, leaves in saved["trees"]:
            asks = [(numbers.setdefault((name, least), len(numbers)), out) for name, least, out in questions]
            if (room := room - max(leaves)) < 0:
                groves.append([])
                room = 255 - max(leaves)
            groves[-1].append(Tree(asks, _FIRST_LEFT.translate(bytes(leaves).ljust(256))))
        words = {word.encode(): weight for word, weight in saved["words"].items()}
        return cls(words, saved["base"], list(numbers), groves)

    def chances(self, described: Described) -> dict[int, float]:
        if not described.lines:
            return {}
        totals = self._totals(described.columns | wording(self.words, described.words), len(described.words))
        chances = [1 / (1 + exp(-(self.base + total) / UNIT)) for total in totals]
        return dict(zip(described.lines, _pooled(chances, described.words), strict=True))

    def _totals(self, columns: Columns, count: int) -> Sequence[int]:
        """Asks each question of all lines at once: a large integer holds one line's answer in each of its bytes."""
        ones, values = int.from_bytes(b"\1" * count), {name: int.from_bytes(each) for name, each in columns.items()}
        # Adding 128 - least sets a byte's top bit for a yes. The shift below undoes that offset.
        tops, offsets = ones << 7, [ones * (128 - least) for least in range(_MOST + 1)]
        answers = [(values[name] + offsets[least]) & tops for name, least in self.questions]
        total, two_bytes_each = 0, bytearray(2 * count)
        for grove in self.groves:
            weights = 0
            for asks, table in grove:
                ruled_out = 0
                for question, leaves in asks:
                    ruled_out |= answers[question] * leaves
                weights += int.from_bytes((ruled_out >> 7).to_bytes(count).translate(table))
            two_bytes_each[::2] = weights.to_bytes(count)
            total += int.from_bytes(two_bytes_each, "little")
        return struct.unpack(f"<{count}H", total.to_bytes(2 * count, "little"))


def _pooled(chances: list[float], words: list[Words]) -> list[float]:
    """An expert pastes any one of several lines with the same words, so the likeliest gains from the others."""
    best: dict[Words, int] = {}
    for row in sorted(range(len(chances)), key=chances.__getitem__, reverse=True):
        if words[row] and (first := best.setdefault(words[row], row)) != row:
            chances[first] = min(chances[first] + chances[row] / 2, 1)
    return chances


def wording(weights: dict[bytes, int], words: list[Words]) -> Columns:
    """The features that come of the words' weights. In a long line, each word weighs less."""
    distinct = dict.fromkeys(words)
    scores = (sum(map(weights.get, own, repeat(0))) / sqrt(len(own) + 1) for own in map(set, distinct))
    steps = dict(zip(distinct, [min(max(int(each * 8 / UNIT) + 20, 0), _MOST) for each in scores], strict=True))
    own = bytes(map(steps.__getitem__, words))
    ordered = sorted(own)
    better = grades(len(own) - bisect_right(ordered, value) for value in range(_MOST + 1)).ljust(256)
    return {
        "wording": own,
        "wording above": above(own),
        "wording below": below(own),
        "lines with better wording": own.translate(better),
    }


@cache
def fitted() -> Model:
    return Model.parse((files("refold.engine") / "data" / "line-model.json").read_text("utf-8"))

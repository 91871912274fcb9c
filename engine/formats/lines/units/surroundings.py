"""Describes where each unit stands: how far from errors and from the end, and among what."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter

from .. import roles
from ..read import patterns
from ..read.steps import Steps
from ..read.transcript import Transcript
from ..roles import NAMES, Role
from .unit import Features, Unit

_FAR = 1 << 12  # lines
_START = {"+": "a sign", "-": "a sign", "$": "a prompt", ">": "a prompt", "#": "a comment", "[": "a bracket"}
_END = {":": "a colon", ".": "a stop", "!": "a stop", "?": "a stop", ";": "code", "{": "code", ",": "code"}
_REPROACH = re.compile(r"\b(?:not|no|should|must|please|but|instead|wrong|bad|needs?|required?|try|fix)\b|n't")


class Surroundings:
    def __init__(self, transcript: Transcript, steps: Steps, errors: list[int], explained: int) -> None:
        """`errors` are the first and last lines of each error, in order. `explained` counts the whole failures."""
        self.transcript, self.steps, self.errors, self.explained = transcript, steps, errors, explained
        self.stages = steps.stages(len(transcript))
        self.starts = sorted({0, *steps.starts})
        self.ends = sorted({*transcript.ends, *(step.stop - 1 for step in steps.failing), len(transcript) - 1})
        self.shapes = Counter(transcript.shape_of)
        self.blanks = [-1, *transcript.having(Role.BLANK)]

    def describe(self, units: list[Unit], shared: Features) -> None:
        copies: Counter[str] = Counter()
        # Of lines that are the same, the one in a failing step counts as the first.
        for unit in sorted(units, key=lambda unit: (self.stages[unit.lines[0]] != "a failing step", unit.lines[0])):
            line = unit.lines[0]
            body = self.transcript.body(line)
            unit.features |= self._form(line, body)
            unit.features |= shared
            if unit.sort != "part":
                block = unit.finding and unit.finding.block
                unit.features |= self._place(*((block.start, block.end - 1) if block else (line, line)))
            if unit.sort == "line":
                unit.features["copies before it"] = copies[body].bit_length()
                unit.features["whole failures"] = self.explained.bit_length()
                unit.features["lines of its shape"] = self.shapes[self.transcript.shape_of[line]].bit_length()
                is_routine = unit.features["reason"] == "nearby" and self.shapes[self.transcript.shape_of[line]] > 15
                unit.features["is routine, and only nearby"] = is_routine
            copies[body] += 1

    def _form(self, line: int, body: str) -> Features:
        transcript = self.transcript
        role = transcript.roles[line]
        role = Role.PLAIN if role == Role.CHATTER and transcript.is_logged(line) else role  # in a log, it may be news
        is_bad = role == Role.VERDICT and patterns.BAD_VERDICT.search(body)
        return {
            "role": "failing verdict" if is_bad else NAMES[role],
            "characters": len(body).bit_length(),
            "indentation": transcript.indent(line).bit_length(),
            "is red": transcript.origin[line] in transcript.red,
            "is logged": transcript.is_logged(line),
            "starts with": _START.get(body[:1], "other"),
            "ends with": _END.get(body[-1:], "other"),
            "finds fault": _REPROACH.search(body[:160].lower()) is not None,
        }

    def _place(self, first: int, last: int) -> Features:
        played, errors = self.transcript.roles, self.errors
        start, end = self.starts[bisect_right(self.starts, first) - 1], self.ends[bisect_left(self.ends, last)]
        before, after = bisect_left(errors, first), bisect_right(errors, last)
        above = errors[before - 1] if before else -_FAR
        below = errors[after] if after < len(errors) else last + _FAR
        blank = bisect_left(self.blanks, first)
        return {
            "stage": "its step's exit" if first in self.steps.exits else self.stages[first],
            "role above": NAMES[played[first - 1]] if first else "none",
            "role below": NAMES[played[last + 1]] if last + 1 < len(played) else "none",
            "lines from the start": min(first - start, _FAR).bit_length(),
            "lines to the end": (
                end - last - bisect_right(self.blanks, end) + bisect_right(self.blanks, last)
            ).bit_length(),
            "lines after an error": min(first - above, _FAR).bit_length(),
            "lines before an error": min(below - last, _FAR).bit_length(),
            "errors before it": (before - bisect_left(errors, start)).bit_length(),
            "errors after it": (bisect_right(errors, end) - after).bit_length(),
            "in an error's paragraph": first - above < 30 and self.blanks[blank - 1] < above,
            "lines in its step": (end - start).bit_length(),
            "is an alarm's neighbour": any(role in roles.TROUBLE for role in played[max(first - 2, 0) : first]),
        }

"""Describes each unit by how its line looks and where it stands: how far from errors, from the end, and among what."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from ..read import patterns
from ..read.run import Run
from ..roles import NAMES, WORDS, Role
from .unit import Features, Units

_FAR, _TAIL = 1 << 12, 8  # lines
_SHORT = 4000  # characters; in less, what a view could save of a failure is not worth a turn
_WORDED = {"plain": "words", "path": "words", **dict.fromkeys(("error", "warning", "failing verdict"), "an alarm")}
_ENDINGS = {":": "a colon", ".": "a stop", "!": "a stop", "?": "a stop", ";": "code", "{": "code", ",": "code"}


def describe(units: Units, run: Run, errors: Sequence[int], ends: list[int]) -> None:
    """`errors` are the first and last lines of each error, in order, and `ends` the last lines of tasks."""
    place, shapes, copies = _Place(run, errors, ends), Counter(run.shape_of), Counter[str]()
    whole = sum(unit.features["reason"] in ("error", "failing test") for unit in units.all)
    warnings = sum(run.roles[line] == Role.WARNING for line in units.by_line).bit_length()
    shared = {"units": len(units.by_line).bit_length(), "whole failures": whole.bit_length()}
    # How far above an error a log's last step may stand, in doublings of lines: further, if the error ended the run.
    has_crashed = 0 < len(errors) <= 8 and errors[-1] >= len(run) - 4
    reach = (
        {"last sample": 3 + 2 * has_crashed, "nearby": has_crashed + (len(errors) <= 16)} if run.kind == "log" else {}
    )
    for unit in units.all:
        line, features = unit.lines[0], unit.features
        body, role = run.body(line), run.roles[line]
        name = "failing verdict" if role == Role.VERDICT and patterns.BAD_VERDICT.search(body) else NAMES[role]
        features["role"] = "plain" if role == Role.CHATTER and run.is_logged(line) else name
        features["characters"], features["indentation"] = len(body).bit_length(), run.indent(line).bit_length()
        features["is red"], features["ends with"] = run.origin[line] in run.red, _ENDINGS.get(body[-1:], "other")
        if unit.sort == "line":
            alike = shapes[run.shape_of[line]]
            features.update(place(line, line), **shared)
            features["copies before it"] = copies[body].bit_length()
            features["is logged"], features["lines of its shape"] = run.is_logged(line), alike.bit_length()
            features["warnings that compete with it"] = warnings * (role == Role.WARNING)
            if run.kind != "ci" and not copies[body] and (worded := _WORDED.get(str(features["role"]))):
                is_few = features.get("look-alikes") == 2 and (worded == "an alarm" or not features["is logged"])
                features["is one of a few"] = worded if is_few else "no"
                features["says something new"] = int(features.get("new words", 0)) > 1
                features["ends a failed run"] = bool(errors) and len(run) - line <= _TAIL
            features["is routine, and only nearby"] = alike > 15 and features["reason"] == "nearby"
            is_step = role in WORDS or (role == Role.PROGRESS and features["role below"] != name)
            if is_step and 0 < int(features["lines before an error"]) <= reach.get(str(features["reason"]), 0):
                features |= {"was under way at an error": True, "listed or counted ones before it": 0}
            if run.kind == "install" and role == Role.CHATTER and not errors:
                features["narrates"] = "a change" if patterns.INSTALLED.match(body) else "the work"
            is_asked = run.asks_for_figures or (run.kind == "test" and not errors and len(units.by_line) < 100)
            features["was asked for"] = is_asked and "figure" in (name, features["role below"])
            copies[body] += not run.steps.failing or features["stage"] == "a failing step"
        else:
            features |= place(unit.finding.block.start, unit.finding.block.end - 1) if unit.finding else {}
            features["in a short output"] = run.size < _SHORT


class _Place:
    def __init__(self, run: Run, errors: Sequence[int], ends: list[int]) -> None:
        self.run, self.errors, self.starts = run, errors, sorted({0, *run.steps.starts})
        self.ends = sorted({*ends, *(step.stop - 1 for step in run.steps.failing), len(run) - 1})

    def __call__(self, first: int, last: int) -> Features:
        played, errors = self.run.roles, self.errors
        start, end = self.starts[bisect_right(self.starts, first) - 1], self.ends[bisect_left(self.ends, last)]
        before, after = bisect_left(errors, first), bisect_right(errors, last)
        above, below = errors[before - 1] if before else -_FAR, errors[after] if after < len(errors) else last + _FAR
        return {
            "stage": self._stage(first) if self.run.steps.failing else "no known step",
            "role above": NAMES[played[first - 1]] if first else "none",
            "role below": NAMES[played[last + 1]] if last + 1 < len(played) else "none",
            "lines from the start": min(first - start, _FAR).bit_length(),
            "lines to the end": (end - last).bit_length(),
            "lines after an error": min(first - above, _FAR).bit_length(),
            "lines before an error": min(below - last, _FAR).bit_length(),
            "lines in its step": (end - start).bit_length(),
            "errors before it": (before - bisect_left(errors, start)).bit_length(),
            "errors after it": (bisect_right(errors, end) - after).bit_length(),
            "in an error's paragraph": first - above < 30 and played.find(Role.BLANK, above, first) < 0,
        }

    def _stage(self, line: int) -> str:
        steps = self.run.steps
        if steps.has_failing(line) or line in steps.exits[-9:]:
            return "a failing step" if line in steps.failing[0] else "a later failing step"
        return "before the failure" if line < steps.failing[-1].start else "after the failure"

"""Where a line stands: how far from errors, verdicts and the end, and in what kind of output."""

from bisect import bisect_left
from itertools import repeat
from operator import sub

from ..dialects import ci
from ..failures.findings import Finding
from ..read.run import Run
from ..roles import Role
from .candidates import Candidates
from .columns import Columns, grades, picked

_FAR = 1 << 24  # lines
_KINDS = ("log", "install", "build", "lint", "test", "ci")


def describe(run: Run, found: Candidates, findings: list[Finding]) -> Columns:
    lines, steps = found.lines, run.steps
    ends = sorted({*run.ends, *(step.stop - 1 for step in steps.failing), len(run) - 1})
    marks = {
        "errors": found.errors,
        "ends of errors": [each.block.end - 1 for each in findings if each.block.is_error],
        "verdicts": run.having(Role.VERDICT),
        "blanks": [start for start, _ in run.spans(b"%c+" % Role.BLANK)],
        "starts": sorted({0, *steps.starts}),
        "ends": ends,
    }
    columns = {}
    for name, own in marks.items():
        before = list(map(bisect_left, repeat(own), lines))
        columns[f"lines after the last of the {name}"] = grades(map(sub, lines, picked([-_FAR, *own], before)))
        columns[f"lines to the next of the {name}"] = grades(map(sub, picked([*own, _FAR], before), lines))
        if name in ("errors", "verdicts"):
            columns[f"{name} before it"] = grades(before)
            columns[f"{name} after it"] = grades(map(sub, repeat(len(own)), before))
    columns["sixteenths from the start"] = bytes(line * 16 // len(run) for line in lines)
    columns["candidates after it"] = grades(range(len(lines)))[::-1]
    columns["stage"] = bytes(picked(_stages(run), lines))
    return columns | {name: bytes([value]) * len(lines) for name, value in _whole(run, found, findings).items()}


def _stages(run: Run) -> bytearray:
    """In a job: 0 after the failure, 1 before it, 3 in a later failing step, 4 in the first. Elsewhere 2."""
    if not (failing := run.steps.failing):
        return bytearray([2]) * len(run)
    stages = bytearray([1] * failing[-1].start).ljust(len(run), b"\0")
    for step in failing:
        stages[step.start : step.stop] = bytes([4 if step is failing[0] else 3]) * len(step)
    for line in run.steps.exits:
        stages[line] = max(stages[line], 3)
    return stages


def _whole(run: Run, found: Candidates, findings: list[Finding]) -> dict[str, int]:
    return {
        "kind": _KINDS.index(run.kind),
        "CI system": [None, *ci.SYSTEMS.values()].index(run.system),
        "lines in all": len(run).bit_length(),
        "candidates in all": len(found.lines).bit_length(),
        "errors in all": len(found.errors).bit_length(),
        "causes in all": len({each.cause for each in findings if each.block.is_error}).bit_length(),
        "reports in all": sum(each.is_whole for each in findings).bit_length(),
        "passes in all": run.roles.count(Role.PASSED).bit_length(),
    }

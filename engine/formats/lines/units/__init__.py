"""Finds the units that a view may show, and describes each by its features."""

from array import array
from bisect import bisect
from collections.abc import Collection, Sequence
from itertools import compress, filterfalse, pairwise

from .. import roles
from ..read import passing, patterns
from ..read.run import Run
from ..roles import Role
from . import context, failures, lookalikes, surroundings
from .findings import Finding
from .unit import Units as Units

# These bound the work. A line is a candidate for its place alone within so many lines of an error or an end.
_BY_AN_ERROR, _BY_THE_END, _BY_A_STEPS_END, _MOST_ERRORS = 3, 16, 60, 12
_CROWDED = 1200  # distinct lines of a run; past so many, being rare means nothing
_NEVER_NEARBY = bytes([Role.BLANK, Role.RULE, Role.RUNNER, Role.SUITE, *roles.RESULTS])
_FILLED, _TELLING = (bytes(role not in each for role in range(256)) for each in ([Role.BLANK], roles.QUIET))
_ERROR = bytes(role == Role.ERROR for role in range(256))
_ALARMING = bytes(role in (Role.ERROR, Role.PLACED_ERROR, Role.VERDICT) for role in range(256))


def find(run: Run, findings: list[Finding], settled: Collection[Finding]) -> Units:
    """`settled` findings give no units."""
    units, steps = Units(), run.steps
    ordered = sorted(findings, key=lambda each: not steps.has_failing(each.block.head))
    failures.offer(units, run, [each for each in ordered if each not in settled])
    free, errors = _survey(run, findings, units)
    for reason, tests in (("unfinished test", passing.unfinished(run)), ("slow test", passing.slow(run))):
        for index in tests[-_MOST_ERRORS:]:
            units.offer(index, reason)
    # Where some tasks have errors, the ends of the others tell nothing.
    ends = [end for last, end in pairwise([-1, *run.ends]) if bisect(errors, last) < bisect(errors, end)] or run.ends
    near = _near(run, [index for index in errors if steps.has_failing(index)] or errors, ends, free)
    lookalikes.offer(units, run, _candidates(run, free, near))
    context.offer(units, run, free)
    listed = {index for members in units.lists * (run.kind != "ci") for index in members}
    for index in filterfalse(listed.__contains__, near):
        units.offer(index, "nearby")
    context.offer_mentions(units, run, free, errors)
    for index in steps.exits + [step.start for step in steps.failing]:
        units.offer(index, "nearby").features["frames a failing step"] = True
    for end in () if steps.failing else {*ends[: 8 * (len(ends) <= 8)], len(run) - 1}:  # each task has one
        last = max((n for n in range(end + 1)[-50:] if run.roles[n] not in _NEVER_NEARBY[:3]), default=0)
        if free[last]:
            units.offer(last, "nearby").features["is the last line"] = True
    surroundings.describe(units, run, errors, ends)
    return units


def _survey(run: Run, findings: list[Finding], units: Units) -> tuple[bytearray, Sequence[int]]:
    """A mark for each line that is no part of a finding, and the first and last lines of every error."""
    free, errors = run.roles.translate(_FILLED), run.roles.translate(_ERROR)
    for index in run.having(Role.VERDICT):
        errors[index] = patterns.BAD_VERDICT.search(run.lines[index]) is not None
    for block, heading in ((each.block, each.heading) for each in findings):
        free[block.start : block.end] = errors[block.start : block.end] = bytes(block.end - block.start)
        free[heading or block.head], errors[block.start], errors[block.end - 1] = 0, block.is_error, block.is_error
    for index in units.owners:
        free[index], errors[index] = 1, errors[index] or run.roles[index] == Role.ERROR
    return free, array("i", filterfalse(set(run.steps.exits).__contains__, compress(range(len(run)), errors)))


def _near(run: Run, errors: Sequence[int], ends: list[int], free: bytearray) -> list[int]:
    """The lines by an end or by one of the first or last errors."""
    stops, reach = [step.stop for step in run.steps.failing[:9]], _BY_A_STEPS_END if run.kind == "ci" else _BY_THE_END
    spans = [(end - reach, end) for end in stops or [len(run)]] + [(end - 2, end + 1) for end in ends[:99]]
    spans += [(at - _BY_AN_ERROR, at + 2 * _BY_AN_ERROR) for at in (*errors[:_MOST_ERRORS], *errors[-_MOST_ERRORS:])]
    near = {index for start, end in spans for index in range(max(start, 0), min(end, len(run)))}
    return sorted(index for index in near if free[index] and run.roles[index] not in _NEVER_NEARBY)


def _candidates(run: Run, free: bytearray, near: list[int]) -> Sequence[int]:
    """The lines to be compared with each other."""
    lines = array("i", filter(free.__getitem__, compress(range(len(run)), run.roles.translate(_TELLING))))
    if not run.steps.failing and (run.kind == "log" or len(set(map(run.shape_of.__getitem__, lines))) <= _CROWDED):
        return lines
    wanted = run.roles.translate(_ALARMING)
    for index in near + [index for step in run.steps.failing for index in step[-_CROWDED // 4 :]]:
        wanted[index] = 1
    return array("i", filter(wanted.__getitem__, lines))

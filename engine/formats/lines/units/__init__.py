"""Finds the units that a view may show, and describes each by its features."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

from refold.engine.options import Kind
from .. import roles
from ..read import passing, patterns
from ..read.steps import Steps
from ..read.transcript import Transcript
from ..roles import Role
from . import failures, lookalikes
from .findings import Finding
from .surroundings import Surroundings
from .unit import Features, Units

# These bound the work. A line is a candidate for its place alone within so many lines of an error or an end.
_BY_AN_ERROR, _BY_THE_END, _BY_A_FAILED_END, _MOST_ERRORS = 4, 12, 60, 30
_CROWDED = 1200  # distinct lines of a run; past so many, being rare means nothing
_SHORT = 4000  # characters; in less, what a view could save is not worth a turn
_BRANCH = re.compile(r"(?:\[INFO\])?[ │|]*(?:[├└]─|[+\\`|]-+ )")
_FILLED = bytes(role != Role.BLANK for role in range(256))
_TELLING = bytes(role not in roles.QUIET for role in range(256))
_ALARMING = roles.mask(roles.ALARMS + bytes([Role.VERDICT]))
_ASKS_FOR_FIGURES = re.compile(
    r"bench|\bcov|-cov|durations|profil|\b(?:tree|ls|list|why|outdated|dependencies)\b|tree\b"
)


def find(
    transcript: Transcript,
    steps: Steps,
    kind: Kind,
    findings: Sequence[Finding],
    settled: Collection[Finding],
    *,
    command: str,
    failed: bool,
) -> Units:
    """`settled` findings give no units."""
    units = Units()
    asks = _ASKS_FOR_FIGURES.search(command) is not None
    for index in transcript.having(*roles.WORDS, Role.GUTTER) if asks else ():
        if _BRANCH.match(transcript.lines[index]):
            transcript.roles[index] = Role.FIGURE
    in_step = [each for each in findings if any(each.block.head in step for step in steps.failing[:20])]
    failures.offer(units, transcript, [each for each in dict.fromkeys([*in_step, *findings]) if each not in settled])
    free = _outside(transcript, findings, units)
    whole = [each.block for each in findings if each.block.is_error]
    edges = {edge for block in whole for edge in (block.start, block.end - 1)}
    lone = [
        index for index in transcript.having(Role.ERROR, Role.VERDICT) if free[index] and _is_bad(transcript, index)
    ]
    errors = sorted(edges.union(lone).difference(steps.exits))
    explained = sum(each.block.is_error for each in (in_step if steps.failing else findings))
    surroundings = Surroundings(transcript, steps, errors, explained)
    near = _near(transcript, steps, errors, failed=failed)

    for reason, tests in (("unfinished test", passing.unfinished(transcript)), ("slow test", passing.slow(transcript))):
        for index in tests[-_MOST_ERRORS:]:
            units.offer(index, reason)
    lookalikes.offer(units, transcript, _candidates(transcript, steps, kind, free, near), kind)
    _offer_context(units, transcript, free)
    for index in near:
        if free[index]:
            units.offer(index, "nearby")
    for index in steps.exits + [step.start for step in steps.failing]:
        units.offer(index, "nearby").features["frames a failing step"] = True
    skipped = transcript.having(Role.SKIP)
    for index in skipped[:8]:
        units.offer(index, "skipped test").features["skipped tests"] = len(skipped).bit_length()

    shared: Features = {
        "size in characters": sum(map(len, transcript.lines)).bit_length(),
        "units": len(units.by_line).bit_length(),
    }
    surroundings.describe(units.all(), shared)
    if near and near[-1] in units.by_line and not steps.failing:
        units.by_line[near[-1]].features["is the last line"] = True
    for unit in units.failures if sum(map(len, transcript.lines)) < _SHORT else ():
        unit.features["in a short output"] = True
    if asks:
        for index, unit in units.by_line.items():
            unit.features["was asked for"] = transcript.roles[index] == Role.FIGURE
    return units


def _is_bad(transcript: Transcript, index: int) -> bool:
    return transcript.roles[index] == Role.ERROR or patterns.BAD_VERDICT.search(transcript.lines[index]) is not None


def _outside(transcript: Transcript, findings: Sequence[Finding], units: Units) -> bytearray:
    """Marks the lines that are no part of a finding."""
    free = transcript.roles.translate(_FILLED)
    for each in findings:
        start, end = each.block.start, each.block.end
        free[start:end] = bytes(end - start)
        if each.heading is not None:
            free[each.heading] = 0
    for index in units.owners:
        free[index] = 1
    return free


def _near(transcript: Transcript, steps: Steps, errors: list[int], *, failed: bool) -> list[int]:
    """The lines by the start, by an end or by one of the first or last errors."""
    ends = [step.stop for step in steps.failing[:_MOST_ERRORS]] or [len(transcript)]
    spans = [(end - (_BY_A_FAILED_END if failed else _BY_THE_END), end) for end in ends]
    spans += [(0, 3), (len(transcript) - 3, len(transcript)), *((end - 2, end + 1) for end in transcript.ends[:99])]
    errors = [index for index in errors if any(index in step for step in steps.failing[:20])] or errors
    spans += [
        (index - _BY_AN_ERROR, index + 2 * _BY_AN_ERROR) for index in errors[:_MOST_ERRORS] + errors[-_MOST_ERRORS:]
    ]
    near = sorted({index for start, end in spans for index in range(max(start, 0), min(end, len(transcript)))})
    near = [index for index in near if transcript.roles[index] not in (Role.BLANK, Role.RULE, Role.RUNNER, Role.SUITE)]
    last = set(near[-1:])
    return [index for index in near if transcript.roles[index] not in roles.RESULTS or index in last]


def _candidates(transcript: Transcript, steps: Steps, kind: Kind, free: bytearray, near: list[int]) -> list[int]:
    """The lines to be compared with each other."""
    lines = [index for index in compress(range(len(free)), transcript.roles.translate(_TELLING)) if free[index]]
    wanted = transcript.roles.translate(_ALARMING)
    for step in steps.failing:
        start = max(step.start, step.stop - _CROWDED // 4)
        wanted[start : step.stop] = b"\1" * (step.stop - start)
    if not steps.failing and (kind == "log" or len(set(map(transcript.shape_of.__getitem__, lines))) <= _CROWDED):
        return lines
    for index in near:
        wanted[index] = 1
    return [index for index in lines if wanted[index]]


def _offer_context(units: Units, transcript: Transcript, free: bytearray) -> None:
    odd = [
        unit
        for line, unit in units.by_line.items()
        if (unit.features["reason"] == "odd line" and len(unit.alike) <= 3)
        or (unit.features["reason"] in ("rare", "sample") and transcript.roles[line] == Role.ERROR)
    ][:_MOST_ERRORS]
    whole = [unit for unit in units.failures if unit.finding and unit.finding.block.is_error][:_MOST_ERRORS]
    lookalikes.offer_context(units, transcript, free, odd)
    lookalikes.offer_headings(units, transcript, [unit.lines[0] for unit in whole + odd])

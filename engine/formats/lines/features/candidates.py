"""The lines to be scored. Of lines that differ only in their numbers, a few will do."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count, islice

from .. import roles
from ..failures import parts
from ..failures.findings import Finding
from ..read import patterns
from ..read.run import Run
from ..roles import Role
from . import oddities, templates

# These bound the work: what lies beyond them would not score high enough.
_FIRST_OF_A_SHAPE, _FIRST_OF_A_TEMPLATE, _FIRST_ALARMS, _FIRST_OF_A_CAUSE = 4, 12, 40, 8
_MOST_ERRORS, _BY_AN_ERROR, _BY_THE_END, _LONGEST_FINDING, _MOST_ODDITIES = 12, 6, 60, 200, 60
_CROWDED = 1500  # shapes; past so many, the steps of a job that passed are judged by their alarms alone
_NEVER = bytes([Role.BLANK, Role.RULE, Role.RUNNER])
_PASSING = bytes([Role.PASSED, Role.SUITE_PASSED])  # these tell only where nothing else says how a run went
_TELLING = roles.marking(set(range(256)) - set(roles.QUIET))
_ERROR = roles.marking(roles.ERRORS)
_ALARMING = roles.marking([*roles.ERRORS, Role.VERDICT])


@dataclass(frozen=True)
class Candidates:
    lines: list[int]
    errors: list[int]  # the lines that report an error, candidates or not
    groups: list[Sequence[int]]  # look-alikes
    group_of: dict[int, int]  # by shape, the number of its group
    odd: dict[int, oddities.Oddity]


def find(run: Run, findings: list[Finding]) -> Candidates:
    errors, compared = _errors(run, findings), _compared(run, findings)
    groups, group_of = templates.groups(run, compared)
    odd = oddities.among(run, groups, _MOST_ODDITIES)
    wanted = bytearray(len(run))
    for members in groups:
        most = _FIRST_ALARMS if run.roles[members[0]] in roles.ALARMS else _FIRST_OF_A_TEMPLATE
        for line in members if len(members) <= _FIRST_OF_A_SHAPE else [*_varied(run, members, most), *members[-2:]]:
            wanted[line] = 1
    for start, end in _stretches(run, findings, errors, odd):
        wanted[max(start, 0) : end] = b"\1" * (min(end, len(run)) - max(start, 0))
    for heading in filter(None, {each.heading for each in findings}):  # it shows with a diagnostic under it
        wanted[heading] = 0
    idle = _NEVER + _PASSING if errors or Role.VERDICT in run.roles else _NEVER
    lines = [line for line in compress(count(), wanted) if run.roles[line] not in idle]
    return Candidates(lines, errors, groups, group_of, odd)


def _errors(run: Run, findings: list[Finding]) -> list[int]:
    """A finding counts once, however many of its lines have an alarm word."""
    marks = bytearray(run.roles.translate(_ERROR))
    for line in run.having(Role.VERDICT):
        marks[line] = patterns.BAD_VERDICT.search(run.lines[line]) is not None
    for block in (each.block for each in findings):
        marks[block.start : block.end] = bytes(block.end - block.start)
        marks[block.head] = block.is_error
    for line in run.steps.exits:
        marks[line] = False
    return list(compress(count(), marks))


def _compared(run: Run, findings: list[Finding]) -> Sequence[int]:
    """The lines that are grouped by their looks. Findings are grouped by their causes."""
    is_crowded = run.steps.failing and len(run.shapes) > _CROWDED
    marks = bytearray(run.roles.translate(_ALARMING if is_crowded else _TELLING))
    for step in run.steps.failing:
        own = slice(max(step.start, step.stop - _CROWDED), step.stop)
        marks[own] = run.roles[own].translate(_TELLING)
    for each in findings:
        marks[each.block.start : each.block.end] = bytes(each.block.end - each.block.start)
        for part in each.parts[_LONGEST_FINDING // 4 :]:  # a long report may hold a log, or a whole value
            marks[part.lines[0]] = part.kind in (parts.OUTPUT, parts.MESSAGE, parts.ALARM)
    return array("i", compress(count(), marks))


def _varied(run: Run, members: Sequence[int], most: int) -> list[int]:
    """The first of a group, with only a few of each shape."""
    seen: dict[int, count[int]] = defaultdict(count)
    return list(islice((n for n in members[: 20 * most] if next(seen[run.shape_of[n]]) < _FIRST_OF_A_SHAPE), most))


def _stretches(
    run: Run, findings: list[Finding], errors: list[int], odd: dict[int, oddities.Oddity]
) -> list[tuple[int, int]]:
    """Lines that are candidates for where they stand: in a finding, or by an odd line, an error or an end."""
    found = [(0, 3), *((line - 2, line + 2) for line in odd)]
    found += [(at - _BY_AN_ERROR, at + 2 * _BY_AN_ERROR) for at in errors[:_MOST_ERRORS] + errors[-_MOST_ERRORS:]]
    found += [(end - _BY_THE_END, end + 2) for end in [step.stop for step in run.steps.failing[:9]] or [len(run)]]
    found += [(end - 2, end + 1) for end in run.ends[:99]]
    variants: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for each in findings:
        block, known = each.block, variants[each.cause]
        if len(known) < _FIRST_OF_A_CAUSE and (each.message, each.where) not in known:
            known[each.message, each.where] = None
            found.append((block.start - 1, min(block.start + _LONGEST_FINDING, block.end)))
            found.append((max(block.start, block.end - _LONGEST_FINDING // 4), block.end + 1))
            changes = [part.lines[0] for part in each.parts if part.kind == parts.CHANGE]
            found += [(line - 2, line + 3) for line in changes[: _LONGEST_FINDING // 4]]
        elif each.name:
            found.append((block.head, block.head + 1))
    return found

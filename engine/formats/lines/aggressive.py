"""The aggressive level: keep the evidence, and fold the rest across the whole document."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from refold.engine.options import Kind
from . import blocks, ci, failures, findings, passing, rules
from .findings import Finding
from .flow import Flow
from .plan import Folded, Plan, Rank
from .roles import Role
from .sheet import Sheet

_UNTOLD = bytes([Role.BLANK, Role.PASSED, Role.SKIP, Role.ANNOUNCE, Role.PROGRESS, Role.RULE, Role.LIBRARY])
_IN_FLOW = bytes(role not in _UNTOLD for role in range(256))
_ALARMS = bytes(role in b"EWDdV" for role in range(256))
_TAIL = 3
_LAST_VERDICTS = 8
# Past this many distinct lines in a run, being rare means nothing: only those around failures are candidates.
_CROWDED, _REACH, _LAST_REACH = 1200, 12, 60


def read(sheet: Sheet, kind: Kind) -> list[Finding]:
    if kind == "ci":
        ci.quieten(sheet)
    passing.absorb(sheet)
    if kind == "test":
        passing.absorb_unmarked(sheet)
    found = blocks.find(sheet, kind)
    if kind == "ci" and (steps := ci.failing_steps(sheet)):
        # A whole job warns of much. Only a warning in a failing step may be what failed it.
        found = [block for block in found if block.is_error or any(block.head in step for step in steps)]
    return findings.describe(sheet, found, is_log=kind == "log")


def plan(sheet: Sheet, kind: Kind, found: list[Finding], *, settled: Sequence[Finding] = ()) -> Plan:
    """`settled` are findings that the reader has seen already."""
    plan = Plan(sheet)
    for finding in settled:
        plan.fold_block(finding.block.start, finding.block.end, Folded.SAME)
    shown = failures.fold(plan, found, kind)

    free = sheet.roles.translate(_IN_FLOW)
    for finding in [*found, *settled]:
        block = finding.block
        free[block.start : block.end] = bytes(block.end - block.start)
        if finding.heading is not None:
            free[finding.heading] = 0
        elif block.start and sheet.roles[block.start - 1] == Role.PATH and finding.file in sheet.lines[block.start - 1]:
            free[block.start - 1] = 0
    for finding in shown:
        for index in finding.reading.loose:
            free[index] = _IN_FLOW[sheet.roles[index]]
    lone_errors = [index for index in sheet.having(Role.ERROR) if free[index]]
    bad_verdicts = _show_verdicts(plan, kind, free)
    trouble = sorted(_edges(found) + lone_errors + bad_verdicts)
    shown_trouble = sorted(_edges(shown) + lone_errors + bad_verdicts)

    _show_ends(plan, kind, free, failed=bool(bad_verdicts))
    _show_lead_ins(plan, kind, shown, lone_errors, free)
    passing.show_notable(plan, failed=bool(trouble))
    # A job's failing steps are runs of their own. Of its other steps, only alarms are candidates.
    steps = ci.failing_steps(sheet) if kind == "ci" else []
    if steps:
        inside = [index for step in steps for index in compress(step, free[step.start : step.stop])]
        Flow(plan, "test", trouble, shown_trouble).choose(_narrowed(sheet, inside, shown_trouble))
        for step in steps:
            free[step.start : step.stop] = bytes(len(step))
    rest = list(compress(range(len(sheet)), free))
    if steps:
        rest = [index for index in rest if sheet.roles[index] in b"EWDd"]
    elif kind != "log":
        rest = _narrowed(sheet, rest, shown_trouble)
    Flow(plan, kind, trouble, shown_trouble).choose(rest)
    return plan


def _edges(found: list[Finding]) -> list[int]:
    return [edge for each in found if each.block.is_error for edge in (each.block.start, each.block.end - 1)]


def _show_verdicts(plan: Plan, kind: Kind, free: bytearray) -> list[int]:
    """Every distinct verdict that reports a failure, and the last few others. Returns the former."""
    sheet = plan.sheet
    verdicts = [index for index in sheet.having(Role.VERDICT) if free[index] and not sheet.is_logged(index)]
    if kind == "lint" and len(verdicts) > _LAST_VERDICTS:
        # A count for each file would read as being about the last file shown.
        for index in verdicts:
            free[index] = 0
        usage = Counter(_opening(sheet, index) for index in verdicts)
        verdicts = [index for index in verdicts if usage[_opening(sheet, index)] <= 2]
    bad = list({sheet.body(i): i for i in verdicts if rules.BAD_VERDICT.search(sheet.lines[i])}.values())
    bad = sorted(bad)[-40:]
    for index in bad:
        plan.show(index, Rank.VERDICT if index == bad[-1] else Rank.FAILURE)
        free[index] = 0
    last = [index for index in verdicts[-_LAST_VERDICTS:] if kind != "log"]
    openings = [_opening(sheet, index) for index in last]
    for index in [index for n, index in enumerate(last) if openings[n + 1 :].count(openings[n]) < 2]:
        if not bad or index > bad[-1] - 10 or (kind != "ci" and index > len(sheet) - 30):
            plan.show(index, Rank.VERDICT)
            free[index] = 0
    return bad


def _opening(sheet: Sheet, index: int) -> str:
    return sheet.shapes[sheet.shape_of[index]].replace(" ", "")[:8]


def _show_ends(plan: Plan, kind: Kind, free: bytearray, *, failed: bool) -> None:
    """A verdict that no rule knows is at the end. A CI log ends with its clean-up instead."""
    sheet = plan.sheet
    tail = [index for index in range(max(len(sheet) - 50, 0), len(sheet)) if sheet.roles[index] not in b" l"]
    if kind == "ci" and failed:
        return
    for index in tail[-_TAIL:]:
        if index == tail[-1] and sheet.roles[index] not in b"fguDdF" and plan.folded[index] != Folded.ATTACHED:
            plan.show(index, Rank.FAILURE if free[index] else Rank.DETAIL)
        elif free[index] and sheet.roles[index] != Role.CHATTER and kind != "log":
            plan.show(index, Rank.RARE)


def _show_lead_ins(plan: Plan, kind: Kind, shown: list[Finding], lone_errors: list[int], free: bytearray) -> None:
    """What was being done when it failed: the request before a traceback, the step before an error."""
    sheet = plan.sheet
    starts = [each.block.start for each in shown if each.block.is_error and not each.block.is_report]
    if kind != "log":
        starts += {sheet.shape_of[index]: index for index in reversed(lone_errors)}.values()
    steps = ci.steps(sheet) if kind == "ci" else []
    for start in starts[:60]:
        paragraph = sheet.roles.rfind(Role.BLANK, max(start - 4, 0), start) + 1 if kind == "ci" else 0
        for index in range(paragraph or max(start - 1, 0), start):
            if free[index] and (len(sheet.lines[index]) < 200 or kind == "log"):
                plan.show(index, Rank.CONTEXT)
        if start and sheet.roles[start - 1] == Role.ANNOUNCE and rules.RUNNING.match(sheet.body(start - 1)):
            plan.show(start - 1, Rank.PLACE)  # the test that crashed, hung or printed this
        if step := bisect_right(steps, start):
            plan.show(steps[step - 1], Rank.CONTEXT)


def _narrowed(sheet: Sheet, lines: list[int], trouble: list[int]) -> list[int]:
    if not lines or len(set(map(sheet.shape_of.__getitem__, lines))) <= _CROWDED:
        return lines
    wanted = sheet.roles.translate(_ALARMS)
    reaches = [(index, _REACH) for index in trouble] + [(index, _LAST_REACH) for index in (*trouble[-1:], lines[-1])]
    for index, reach in reaches:
        start, end = max(index - reach, 0), min(index + _REACH // 2, len(sheet))
        wanted[start:end] = b"\1" * (end - start)
    return [index for index in lines if wanted[index]]

"""The aggressive level: keep the evidence, and fold the rest across the whole document."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress

from ..options import Kind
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
_CROWDED, _CROWDED_JOB, _REACH = 1500, 150, 12


def read(sheet: Sheet, kind: Kind) -> list[Finding]:
    if kind == "ci":
        ci.quieten(sheet)
    passing.absorb(sheet)
    if kind == "test":
        passing.absorb_unmarked(sheet)
    found = blocks.find(sheet, kind)
    if kind == "ci" and any(block.is_error for block in found):
        # A whole job warns of much. Only a warning with a location may be what failed it.
        found = [
            block for block in found if block.is_error or re.search(rb"d|Fg", sheet.roles[block.start : block.end])
        ]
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
    if (kind == "ci" and trouble and len(sheet.shapes) > _CROWDED_JOB) or (
        kind != "log" and len(sheet.shapes) > _CROWDED
    ):
        _narrow(free, sheet, shown_trouble)
    Flow(plan, kind, trouble, shown_trouble).choose(list(compress(range(len(sheet)), free)), sum(map(len, sheet.lines)))
    return plan


def _edges(found: list[Finding]) -> list[int]:
    return [edge for each in found if each.block.is_error for edge in (each.block.start, each.block.end - 1)]


def _show_verdicts(plan: Plan, kind: Kind, free: bytearray) -> list[int]:
    """Every distinct verdict that reports a failure, and the last few others. Returns the former."""
    sheet = plan.sheet
    verdicts = [index for index in sheet.having(Role.VERDICT) if free[index] and not sheet.is_logged(index)]
    bad = list({sheet.body(i): i for i in verdicts if rules.BAD_VERDICT.search(sheet.lines[i])}.values())
    bad = sorted(bad)[-3 if kind == "lint" else -40 :]  # a linter may count each file's findings
    for index in bad:
        plan.show(index, Rank.VERDICT if index == bad[-1] else Rank.FAILURE)
        free[index] = 0
    last = [index for index in verdicts[-_LAST_VERDICTS:] if kind != "log"]
    openings = [sheet.shapes[sheet.shape_of[index]].replace(" ", "")[:10] for index in last]
    for index in [index for n, index in enumerate(last) if openings[n + 1 :].count(openings[n]) < 2]:
        if not bad or index > bad[-1] - 10 or (kind != "ci" and index > len(sheet) - 30):
            plan.show(index, Rank.VERDICT)
            free[index] = 0
    return bad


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
        if step := bisect_right(steps, start):
            plan.show(steps[step - 1], Rank.CONTEXT)


def _narrow(free: bytearray, sheet: Sheet, trouble: list[int]) -> None:
    wanted = sheet.roles.translate(_ALARMS)
    for index in [*trouble, len(sheet)]:
        start, end = max(index - _REACH, 0), min(index + _REACH // 2, len(sheet))
        wanted[start:end] = b"\1" * (end - start)
    free[:] = (int.from_bytes(free) & int.from_bytes(wanted)).to_bytes(len(free))

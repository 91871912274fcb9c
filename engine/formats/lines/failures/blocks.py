"""Finds the blocks: a failing test's report, or a diagnostic with its payload, frames and causes."""

import re
from dataclasses import dataclass

from refold.engine.options import Kind
from .. import roles
from ..dialects import reports
from ..read.run import Run
from ..roles import Role

_OPENING = re.compile(b"[%b]" % bytes([Role.TITLE, Role.TRACE, Role.FRAME, Role.PRELUDE, Role.HUNK, *roles.ALARMS]))
_QUOTING = re.compile(b"[%b](?:%c%c|%b)" % (roles.ALARMS, Role.FRAME, Role.GUTTER, roles.QUOTED))
_NOTE_AHEAD = re.compile(b"%c{1,50}%c" % (Role.PRELUDE, Role.NOTE))
_PRELUDES = re.compile(b"%c[%c%b]*" % (Role.PRELUDE, Role.PRELUDE, roles.QUOTED))
_PAIR = re.compile(b"%c%c(?:%c|$)" % (Role.PLAIN, Role.FRAME, Role.BLANK))
_IN_A_DIFF = re.compile(r"(?!--- \S)[-+ @\\]|$")
_RESULT = re.compile(b"[%b]" % roles.RESULTS)
_NEXT_TEST = roles.RESULTS + bytes([Role.ANNOUNCE, Role.SUITE, Role.RUNNER])
_SECTION = re.compile(b"[%c%c%c]" % (Role.TITLE, Role.BANNER, Role.VERDICT))
_RUN_GOES_ON = bytes([Role.BANNER, Role.VERDICT, Role.CHATTER, Role.PROGRESS])
_UNINDENTED_PAYLOAD = roles.STACK + roles.QUOTED + bytes([Role.RULE])
_ALWAYS_PAYLOAD = roles.QUOTED + bytes([Role.CALLER, Role.CHAIN, Role.LIBRARY])
_LAST_WORDS = bytes([Role.ERROR, Role.WARNING, Role.PLAIN, Role.VERDICT, Role.CHATTER])  # of a traceback
_SIGNS_OF_AN_ERROR = (bytes([Role.ERROR]), bytes([Role.TRACE]), bytes([Role.FRAME]) * 4)
_LONGEST_FLAT_REPORT, _LONGEST_PARAGRAPH = 80, 12  # lines, where nothing marks the end


@dataclass(slots=True)
class Block:
    start: int
    head: int  # the line that names it
    end: int
    is_error: bool
    is_report: bool = False
    is_diff: bool = False


def find(run: Run, kind: Kind) -> list[Block]:
    """In order, without overlap. An alarm with neither a location nor a payload is not a block."""
    blocks: list[Block] = []
    free = position = 0
    while opening := _OPENING.search(run.roles, position):
        index, position = opening.span()
        if block := _opened_at(run, index, free, kind):
            while blocks and blocks[-1].start >= block.start:
                blocks.pop()
            blocks.append(block)
            free = position = block.end
    return blocks


def _opened_at(run: Run, index: int, free: int, kind: Kind) -> Block | None:
    if run.roles[index] == Role.TITLE:
        return _report(run, index)
    if run.roles[index] == Role.HUNK:
        return _diff(run, index)
    late = _late_result(run, index, free) if len(run.lines[index]) < 8 else None
    return late or _diagnostic(run, index, free, kind)


def _diff(run: Run, hunk: int) -> Block:
    """One file's diff, which a check prints to say what it expected."""
    start = hunk - 2 if hunk > 1 and run.body(hunk - 2).startswith("--- ") else hunk
    end = next((n for n in range(hunk, len(run)) if not _IN_A_DIFF.match(run.carried(n), run.indent(hunk))), len(run))
    return Block(start, start, max(end, hunk + 1), True, is_diff=True)


def _report(run: Run, title: int) -> Block:
    # Some runners print a test's output between its announcement and its result.
    announced = run.roles.rfind(Role.ANNOUNCE, max(title - _LONGEST_FLAT_REPORT, 0), title)
    is_awaited = 0 <= announced < title - 1 and run.body(announced).rpartition(" ")[2] in run.lines[title]
    head = run.body(title)
    if is_awaited and not (_RESULT.search(run.roles, announced, title) or head.startswith(reports.TAP_FAILURE)):
        return Block(announced + 1, title, title + 1, True, True)
    if head.startswith(reports.FENCE):  # a fence, which only the next section ends
        sections = (each.start() for each in _SECTION.finditer(run.roles, title + 1))
        outer = (index for index in sections if run.indent(index) <= run.indent(title))
        marks = (reports.MESSAGE_MARK, reports.FAILING_MARK)
        end = next((index for index in outer if not run.carried(index).startswith(marks)), len(run))
        return Block(title, title, end, True, True)
    end = _report_end(run, title)
    # A compiler's output inside a long report is better read as diagnostics of its own.
    inner = end - title > _LONGEST_FLAT_REPORT and _QUOTING.search(run.roles, title, end)
    return Block(title, title, inner.start() if inner else end, True, True)


def _report_end(run: Run, title: int) -> int:
    depth, count, first = run.indent(title), len(run), run.next_filled(title + 1)
    nested = first < count and run.indent(first) > depth
    limit = count if nested else min(count, title + _LONGEST_FLAT_REPORT)
    if not nested and first == title + 1 < count and run.is_logged(first):
        return first
    end = title + 1
    while (index := run.next_filled(end)) < limit:
        role, is_diff = run.roles[index], run.lines[index].startswith(("+ ", "- "))
        if is_diff and nested and index == end:  # an indented message may go on with a diff that is not
            nested, limit = False, index
        is_payload = role in _UNINDENTED_PAYLOAD or (role == Role.ERROR and run.roles[index - 1] in roles.FRAMES)
        is_outside = role in _RUN_GOES_ON or (nested and not is_payload)
        if role in _NEXT_TEST or (is_outside and run.indent(index) <= depth):
            break
        if role in roles.STACK or is_diff:  # a stack or a diff goes on
            limit = min(count, max(limit, index + 30))
        end = index + 1
    return end


def _late_result(run: Run, result: int, free: int) -> Block | None:
    """A line `name ...` that a bare `FAIL` completes, after the test's own output."""
    named = run.roles.rfind(Role.ANNOUNCE, max(free, result - _LONGEST_FLAT_REPORT), result)
    if named < 0 or run.body(named)[-3:] != "..." or _RESULT.search(run.roles, named, result):
        return None
    return Block(named, named, result + 1, True, True)


def _diagnostic(run: Run, start: int, free: int, kind: Kind) -> Block | None:
    played, head = run.roles, start
    if preludes := _PRELUDES.match(played, start):
        head = preludes.end()
        if head == len(played) or played[head] not in roles.ALARMS:
            return Block(start, start, head, False) if head > start + 1 else None
    elif played[start] == Role.FRAME:
        start = head = _owner(run, start, free)
    role = played[head]
    is_error = role in (Role.ERROR, Role.PLACED_ERROR, Role.TRACE)
    if kind == "test" and role == Role.DIAGNOSTIC and run.indent(head):  # a test's message needs no alarm word
        is_error = "warning" not in run.lines[head].lower()
    end = _payload_end(run, head, (is_error or role == Role.FRAME) and kind not in ("log", "lint"))
    if end == start + 1 and role not in roles.PLACED:
        return None
    # A runner that we don't know may print a failure indented under its test's name.
    is_under = start > free and played[start - 1] == Role.PLAIN and run.indent(start - 1) < run.indent(start)
    if kind == "test" and is_under and played[start] in (Role.ERROR, Role.WARNING):
        return Block(start - 1, start - 1, end, True, True)
    raised = any(sign in played[head:end] for sign in _SIGNS_OF_AN_ERROR)
    return Block(start, head, end, is_error or (raised and role != Role.DIAGNOSTIC))


def _owner(run: Run, frame: int, free: int) -> int:
    """A bare location belongs to the nearest line above that is less indented, or is all else in its paragraph."""
    is_pair = frame > free and _PAIR.match(run.roles, frame - 1) and (frame == 1 or run.roles[frame - 2] == Role.BLANK)
    for index in range(frame - 1, max(free, frame - 8) - 1, -1):
        if run.roles[index] in _NEXT_TEST:
            break
        if run.roles[index] != Role.BLANK and (is_pair or run.indent(index) < run.indent(frame)):
            return index
    return frame


def _payload_end(run: Run, head: int, with_paragraph: bool) -> int:
    """`with_paragraph` also takes in the lines that follow without indentation, up to a blank one."""
    depth, count = run.indent(head), len(run)
    awaits_message = run.roles[head] in (Role.TRACE, Role.FRAME)  # these come before their message
    introduces = run.roles[head] == Role.ERROR and run.lines[head].endswith(":")  # a list, perhaps after a blank line
    flat = _LONGEST_PARAGRAPH if with_paragraph or introduces else 0
    end = head + 1
    while (index := run.next_filled(end)) < min(count, end + 3):
        role, deeper = run.roles[index], run.indent(index) - depth
        belongs = _belongs(run, head, end - 1, index, deeper > 0)
        if belongs is None and (index == end or (introduces and end == head + 1)):
            if awaits_message and role in _LAST_WORDS:
                belongs, awaits_message = True, False
            elif flat and role in (Role.PLAIN, Role.WARNING) and not (deeper or _is_routine(run, head, index)):
                belongs, flat = True, flat - 1
        if not belongs:
            break
        awaits_message |= role == Role.TRACE and reports.TRACEBACK in run.lines[index]
        end = index + 1
    return end


def _belongs(run: Run, head: int, last: int, index: int, deeper: bool) -> bool | None:
    """Whether a line goes on with the block that so far ends at `last`. None if its role leaves that open."""
    played, adjacent = run.roles, index == last + 1
    role, opener, above = played[index], played[head], played[last]
    if role in _NEXT_TEST:  # a linter may mark its message with a cross
        return role == Role.TITLE and all((deeper, last == head, opener in roles.PLACED, not run.indent(head)))
    if role in roles.PLACED:
        return deeper and adjacent and opener == Role.TRACE
    if role == Role.PRELUDE:  # an include chain may lead to one more note, or to the next diagnostic
        return _NOTE_AHEAD.match(played, index) is not None
    if role == Role.FRAME:
        return deeper or (adjacent and (opener != Role.FRAME or above in roles.STACK))
    if role == Role.TRACE:
        return any((adjacent, above == Role.CHAIN, reports.THREAD in run.lines[index]))
    if role == Role.NOTE:
        return any((adjacent, deeper, above == Role.CARET))
    if deeper or role in _ALWAYS_PAYLOAD:
        return adjacent or role not in (Role.VERDICT, Role.CHATTER)
    return ((adjacent or last == head) and _goes_on(run, head, index)) or None


def _goes_on(run: Run, head: int, index: int) -> bool:
    """Whether an unindented line is quoted source, a note's suggestion, or the exception under a log line."""
    above, role, below = run.roles[index - 1 : index + 2].ljust(3, bytes([Role.BLANK]))
    if below == Role.CARET or (above == Role.NOTE and role not in roles.ALARMS):
        return below == Role.CARET or run.body(index - 1).endswith(":")
    return index == head + 1 and above not in roles.PLACED and role == Role.ERROR and below in roles.STACK


def _is_routine(run: Run, head: int, index: int) -> bool:
    """A log line, the next test, or a line that goes on with what was being printed before the error."""
    line = run.lines[index]
    goes_on = head > 0 and run.roles[head - 1] == Role.PLAIN and run.lines[head - 1][:6] == line[:6].ljust(6)
    return goes_on or run.is_logged(index) or (line.startswith("test") and line.isidentifier())

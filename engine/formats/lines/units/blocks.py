"""Finds the blocks: a failing test's report, or a diagnostic with its payload, frames and causes."""

import re
from dataclasses import dataclass

from refold.engine.options import Kind
from .. import roles
from ..read.transcript import Transcript
from ..roles import Role

_OPENING = re.compile(b"[%b]" % bytes([Role.TITLE, Role.TRACE, Role.FRAME, Role.PRELUDE, *roles.ALARMS]))
_QUOTED_DIAGNOSTIC = re.compile(
    b"[%c%c]%c%c|[%b]%b" % (Role.ERROR, Role.WARNING, Role.FRAME, Role.GUTTER, roles.PLACED, roles.QUOTED)
)
_NOTE_AHEAD = re.compile(b"%c{1,50}%c" % (Role.PRELUDE, Role.NOTE))
_RESULT = re.compile(b"[%b]" % roles.RESULTS)
_NEXT_TEST = roles.TESTS + bytes([Role.RUNNER])
_SECTIONS = bytes([Role.TITLE, Role.BANNER, Role.VERDICT])
_RUN_GOES_ON = bytes([Role.BANNER, Role.VERDICT, Role.CHATTER, Role.PROGRESS])
_UNINDENTED_PAYLOAD = roles.STACK + roles.QUOTED + bytes([Role.RULE])
_ALWAYS_PAYLOAD = roles.QUOTED + bytes([Role.CALLER, Role.CHAIN, Role.LIBRARY])
_LAST_WORDS = bytes([Role.ERROR, Role.WARNING, Role.PLAIN, Role.VERDICT, Role.CHATTER])  # of a traceback
_SIGNS_OF_AN_ERROR = (bytes([Role.ERROR]), bytes([Role.TRACE]), bytes([Role.FRAME]) * 4)
_LONGEST_FLAT_REPORT = 80  # lines, where nothing marks a report's end
_LONGEST_PARAGRAPH = 12


@dataclass(slots=True)
class Block:
    start: int
    head: int  # the line that names it
    end: int
    is_error: bool
    is_report: bool = False


def find(transcript: Transcript, kind: Kind) -> list[Block]:
    """In order, without overlap. An alarm with neither a location nor a payload is not a block."""
    blocks: list[Block] = []
    free = position = 0
    while opening := _OPENING.search(transcript.roles, position):
        index = opening.start()
        if transcript.roles[index] == Role.TITLE:
            block: Block | None = _report(transcript, index)
        else:
            block = _late_result(transcript, index, free) or _diagnostic(transcript, index, free, kind)
        if block is None:
            position = index + 1
            continue
        while blocks and blocks[-1].start >= block.start:
            blocks.pop()
        blocks.append(block)
        free = position = block.end
    return blocks


def _report(transcript: Transcript, title: int) -> Block:
    # Some runners print a test's output between its announcement and its result.
    announced = transcript.roles.rfind(Role.ANNOUNCE, max(title - _LONGEST_FLAT_REPORT, 0), title)
    if (
        0 <= announced < title - 1
        and not (_RESULT.search(transcript.roles, announced, title) or transcript.body(title).startswith("not ok"))
        and transcript.body(announced).rpartition(" ")[2] in transcript.lines[title]
    ):
        return Block(announced + 1, title, title + 1, True, True)
    if transcript.body(title).startswith("_"):
        return Block(title, title, _fenced_end(transcript, title), True, True)
    end = _report_end(transcript, title)
    # A compiler's output inside a long report is better read as diagnostics of its own.
    inner = end - title > _LONGEST_FLAT_REPORT and _QUOTED_DIAGNOSTIC.search(transcript.roles, title, end)
    return Block(title, title, inner.start() if inner else end, True, True)


def _fenced_end(transcript: Transcript, title: int) -> int:
    for index in range(title + 1, len(transcript)):
        is_section = transcript.roles[index] in _SECTIONS and transcript.indent(index) <= transcript.indent(title)
        if is_section and not transcript.carried(index).startswith(("E ", ">")):
            return index
    return len(transcript)


def _report_end(transcript: Transcript, title: int) -> int:
    depth, count, first = transcript.indent(title), len(transcript), transcript.next_filled(title + 1)
    nested = first < count and transcript.indent(first) > depth
    limit = count if nested else min(count, title + _LONGEST_FLAT_REPORT)
    if not nested and first == title + 1 < count and transcript.is_logged(first):
        return first
    end = title + 1
    while (index := transcript.next_filled(end)) < limit:
        role = transcript.roles[index]
        is_payload = role in _UNINDENTED_PAYLOAD or (role == Role.ERROR and transcript.roles[index - 1] in roles.FRAMES)
        is_outside = role in _RUN_GOES_ON or (nested and not is_payload)
        if role in _NEXT_TEST or (is_outside and transcript.indent(index) <= depth):
            break
        if role in roles.STACK or transcript.lines[index].startswith(("+ ", "- ")):  # a stack or a diff goes on
            limit = min(count, max(limit, index + 30))
        end = index + 1
    return end


def _late_result(transcript: Transcript, result: int, free: int) -> Block | None:
    """A line `name ...` that a bare `FAIL` completes, after the test's own output."""
    if len(transcript.lines[result]) >= 8:
        return None
    named = transcript.roles.rfind(Role.ANNOUNCE, max(free, result - _LONGEST_FLAT_REPORT), result)
    if named < 0 or not transcript.body(named).endswith("...") or Role.PASSED in transcript.roles[named:result]:
        return None
    return Block(named, named, result + 1, True, True)


def _diagnostic(transcript: Transcript, start: int, free: int, kind: Kind) -> Block | None:
    played, head = transcript.roles, start
    if played[start] == Role.PRELUDE:
        while head < len(played) and (played[head] == Role.PRELUDE or played[head] in roles.QUOTED):
            head += 1
        if head == len(played) or played[head] not in roles.ALARMS:
            return Block(start, start, head, False) if head > start + 1 else None
    elif played[start] == Role.FRAME:
        start = head = _owner(transcript, start, free)
    role = played[head]
    is_error = role in (Role.ERROR, Role.PLACED_ERROR, Role.TRACE)
    if kind == "test" and role == Role.DIAGNOSTIC and transcript.indent(head):  # a test's message needs no alarm word
        is_error = "warning" not in transcript.lines[head].lower()
    end = _payload_end(transcript, head, (is_error or role == Role.FRAME) and kind not in ("log", "lint"))
    if end == start + 1 and role not in roles.PLACED:
        return None
    if kind == "test" and start > free and _is_under_a_name(transcript, start):
        return Block(start - 1, start - 1, end, True, True)
    raised = any(sign in played[head:end] for sign in _SIGNS_OF_AN_ERROR)
    return Block(start, head, end, is_error or (raised and role != Role.DIAGNOSTIC))


def _is_under_a_name(transcript: Transcript, index: int) -> bool:
    """A runner that we don't know may print a failure indented under its test's name."""
    above, role = transcript.roles[index - 1 : index + 1]
    is_deeper = transcript.indent(index - 1) < transcript.indent(index)
    return above == Role.PLAIN and role in (Role.ERROR, Role.WARNING) and is_deeper


def _owner(transcript: Transcript, frame: int, free: int) -> int:
    """A bare location belongs to the nearest line above that is less indented."""
    for index in range(frame - 1, max(free, frame - 8) - 1, -1):
        if transcript.roles[index] in _NEXT_TEST:
            break
        if transcript.roles[index] != Role.BLANK and transcript.indent(index) < transcript.indent(frame):
            return index
    return frame


def _payload_end(transcript: Transcript, head: int, with_paragraph: bool) -> int:
    """`with_paragraph` also takes in the lines that follow without indentation, up to a blank one."""
    depth = transcript.indent(head)
    awaits_message = transcript.roles[head] in (Role.TRACE, Role.FRAME)  # these come before their message
    flat = _LONGEST_PARAGRAPH if with_paragraph else 0
    end = head + 1
    while (index := transcript.next_filled(end)) < min(len(transcript), end + 3):
        role, deeper = transcript.roles[index], transcript.indent(index) - depth
        belongs = _belongs(transcript, head, end - 1, index, deeper > 0)
        if belongs is None and index == end:
            if awaits_message and role in _LAST_WORDS:
                belongs, awaits_message = True, False
            elif flat and role in (Role.PLAIN, Role.WARNING) and not (deeper or _is_routine(transcript, head, index)):
                belongs, flat = True, flat - 1
        if not belongs:
            break
        awaits_message |= role == Role.TRACE and "Traceback" in transcript.lines[index]
        end = index + 1
    return end


def _belongs(transcript: Transcript, head: int, last: int, index: int, deeper: bool) -> bool | None:
    """Whether a line goes on with the block that so far ends at `last`. None if its role leaves that open."""
    played, adjacent = transcript.roles, index == last + 1
    role, opener, above = played[index], played[head], played[last]
    if role in _NEXT_TEST:  # a linter may mark its message with a cross
        return role == Role.TITLE and all((deeper, last == head, opener in roles.PLACED, not transcript.indent(head)))
    if role in roles.PLACED:
        return deeper and adjacent and opener == Role.TRACE
    if role == Role.PRELUDE:  # an include chain may lead to one more note, or to the next diagnostic
        return _NOTE_AHEAD.match(played, index) is not None
    if role == Role.FRAME:
        return deeper or (adjacent and (opener != Role.FRAME or above in roles.STACK))
    if role == Role.TRACE:
        return any((adjacent, above == Role.CHAIN, "goroutine" in transcript.lines[index]))
    if role == Role.NOTE:
        return any((adjacent, deeper, above == Role.CARET))
    if role in _ALWAYS_PAYLOAD:
        return True
    if deeper:
        return adjacent or role not in (Role.VERDICT, Role.CHATTER)
    return (adjacent and _goes_on(transcript, head, index)) or None


def _goes_on(transcript: Transcript, head: int, index: int) -> bool:
    """Whether an unindented line is quoted source, a note's suggestion, or the exception under a log line."""
    above, role, below = transcript.roles[index - 1 : index + 2].ljust(3, bytes([Role.BLANK]))
    if below == Role.CARET or (above == Role.NOTE and role not in roles.ALARMS):
        return below == Role.CARET or transcript.body(index - 1).endswith(":")
    is_under_head = index == head + 1 and above not in roles.PLACED
    return is_under_head and role == Role.ERROR and below in roles.STACK


def _is_routine(transcript: Transcript, head: int, index: int) -> bool:
    """A log line, the next test, or a line that goes on with what was being printed before the error."""
    line = transcript.lines[index]
    if transcript.is_logged(index) or (line.startswith("test") and line.isidentifier()):
        return True
    return head > 0 and transcript.roles[head - 1] == Role.PLAIN and transcript.lines[head - 1][:6] == line[:6].ljust(6)

"""Finds the blocks: a failing test's report, or a diagnostic with its payload, frames and causes."""

import re
from dataclasses import dataclass

from refold.engine.options import Kind
from .roles import Role
from .sheet import Sheet

_OPENING = re.compile(rb"[TEWDdtFr]")
_QUOTED_DIAGNOSTIC = re.compile(rb"[EW]Fg|[Dd]gu")
_NOTE_AHEAD = re.compile(rb"r{1,50}n")
_NEXT_TEST = bytes([Role.TITLE, Role.PASSED, Role.SKIP, Role.ANNOUNCE])
_PLACED = bytes([Role.PLACED_ERROR, Role.DIAGNOSTIC])
_HEADS = bytes([Role.ERROR, Role.WARNING, *_PLACED])
FRAMES = bytes([Role.FRAME, Role.LIBRARY])
_ALWAYS_PAYLOAD = bytes([Role.GUTTER, Role.CARET, Role.CALLER, Role.CHAIN, Role.LIBRARY])
_LONGEST_FLAT_REPORT = 80  # lines, where nothing marks a report's end
_LONGEST_PARAGRAPH = 12


@dataclass(slots=True)
class Block:
    start: int
    head: int  # the line that names it
    end: int
    is_error: bool
    is_report: bool = False


def find(sheet: Sheet, kind: Kind) -> list[Block]:
    """In order, without overlap. An alarm with neither a location nor a payload is not a block."""
    blocks: list[Block] = []
    free = position = 0
    while opening := _OPENING.search(sheet.roles, position):
        index = opening.start()
        if sheet.roles[index] == Role.TITLE:
            block: Block | None = _report(sheet, index, free)
        elif len(sheet.lines[index]) < 8 and (announced := _awaiting_result(sheet, index, free)) is not None:
            block = Block(announced, announced, index + 1, True, True)
        else:
            block = _diagnostic(sheet, index, free, kind)
        if block is None:
            position = index + 1
            continue
        while blocks and blocks[-1].start >= block.start:
            blocks.pop()
        blocks.append(block)
        free = position = block.end
    return blocks


def _report(sheet: Sheet, title: int, free: int) -> Block:
    roles, depth = sheet.roles, sheet.indent(title)
    # Some runners print a test's output between its announcement and its result.
    announced = roles.rfind(Role.ANNOUNCE, max(title - _LONGEST_FLAT_REPORT, 0), title)
    if 0 <= announced < title - 1 and _announces(sheet, announced, title):
        return Block(announced + 1, title, title + 1, True, True)

    first = sheet.next_filled(title + 1)
    fenced = sheet.body(title).startswith("_")
    nested = not fenced and first < len(sheet) and sheet.indent(first) > depth
    limit = len(sheet) if fenced or nested else min(len(sheet), title + _LONGEST_FLAT_REPORT)
    if first == title + 1 < len(sheet) and not (fenced or nested) and sheet.is_logged(first):
        limit = first
    end = index = title + 1
    while index < limit:
        role = roles[index]
        if role != Role.BLANK:
            outer = sheet.indent(index) <= depth
            if fenced:
                if outer and role in b"TbV" and not sheet.carried(index).startswith(("E ", ">")):
                    break
            elif role in _NEXT_TEST or (outer and (role in b"bVco" or (nested and role not in b"Ffkgul"))):
                break
            if role in b"Ffk" or sheet.lines[index].startswith(("+ ", "- ")):  # a stack or a diff goes on
                limit = min(len(sheet), max(limit, index + 30))
            end = index + 1
        index += 1
    # A compiler's output inside a long report is better read as diagnostics of its own.
    if not fenced and end - title > _LONGEST_FLAT_REPORT and (inner := _QUOTED_DIAGNOSTIC.search(roles, title, end)):
        end = inner.start()
    return Block(title, title, end, True, True)


def _awaiting_result(sheet: Sheet, result: int, free: int) -> int | None:
    """The line `name ...` that a bare `FAIL` completes, after the test's own output."""
    announced = sheet.roles.rfind(Role.ANNOUNCE, max(free, result - _LONGEST_FLAT_REPORT), result)
    if announced < 0 or not sheet.body(announced).endswith("...") or Role.PASSED in sheet.roles[announced:result]:
        return None
    return announced


def _announces(sheet: Sheet, announcement: int, title: int) -> bool:
    if re.search(rb"[TPs]", sheet.roles[announcement:title]) or sheet.body(title).startswith("not ok"):
        return False
    return sheet.body(announcement).rpartition(" ")[2] in sheet.lines[title]


def _diagnostic(sheet: Sheet, index: int, free: int, kind: Kind) -> Block | None:
    roles, start = sheet.roles, index
    if roles[index] == Role.PRELUDE:
        while index < len(sheet) and roles[index] in b"rgu":
            index += 1
        if index == len(sheet) or roles[index] not in _HEADS:
            return Block(start, start, index, False) if index > start + 1 else None
    elif roles[index] == Role.FRAME:
        start = index = _owner(sheet, index, free)
    role = roles[index]
    is_error = role in b"EDt"
    if kind == "test" and role == Role.DIAGNOSTIC and sheet.indent(index):  # a test's own message, with no alarm word
        is_error = "warning" not in sheet.lines[index].lower()
    end = _payload_end(sheet, index, with_paragraph=(is_error or role == Role.FRAME) and kind not in ("log", "lint"))
    if end == start + 1 and role not in _PLACED:
        return None
    if kind == "test" and role in b"EW" and start > free and _is_under_a_name(sheet, start):
        return Block(start - 1, start - 1, end, True, True)
    is_error = is_error or (role != Role.DIAGNOSTIC and re.search(rb"[Et]", roles[index:end]) is not None)
    return Block(start, index, end, is_error)


def _is_under_a_name(sheet: Sheet, index: int) -> bool:
    """A runner that we don't know may print a failure indented under its test's name."""
    return sheet.roles[index - 1] == Role.PLAIN and sheet.indent(index - 1) < sheet.indent(index)


def _owner(sheet: Sheet, frame: int, free: int) -> int:
    """A bare location belongs to the nearest line above that is less indented."""
    depth = sheet.indent(frame)
    for index in range(frame - 1, max(free, frame - 8) - 1, -1):
        if sheet.roles[index] in _NEXT_TEST:
            break
        if sheet.roles[index] != Role.BLANK and sheet.indent(index) < depth:
            return index
    return frame


def _payload_end(sheet: Sheet, head: int, *, with_paragraph: bool) -> int:
    """`with_paragraph` also takes in the lines that follow without indentation, up to a blank one."""
    roles, depth, count = sheet.roles, sheet.indent(head), len(sheet)
    awaits_message = roles[head] in b"tF"  # a traceback ends with its message, and a bare location comes before it
    flat = _LONGEST_PARAGRAPH if with_paragraph else 0
    end = head + 1
    while (index := sheet.next_filled(end)) < min(count, end + 3):
        role, adjacent = roles[index], index == end
        belongs = _belongs(sheet, head, end - 1, index, deeper=sheet.indent(index) > depth)
        if belongs is None and adjacent:
            if awaits_message and role in b"EWpVc":
                belongs, awaits_message = True, False
            elif flat and role in b"pW" and sheet.indent(index) == depth and not _is_routine(sheet, head, index):
                belongs, flat = True, flat - 1
        if not belongs:
            break
        awaits_message |= role == Role.TRACE and "Traceback" in sheet.lines[index]
        end = index + 1
    return end


def _belongs(sheet: Sheet, head: int, last: int, index: int, *, deeper: bool) -> bool | None:
    """Whether a line goes on with the block that so far ends at `last`. None if its role leaves that open."""
    roles, adjacent = sheet.roles, index == last + 1
    role, following = roles[index], bytes(roles[index + 1 : index + 2])
    if role in _NEXT_TEST:  # a linter may mark its message with a cross
        return role == Role.TITLE and deeper and last == head and roles[head] in _PLACED and not sheet.indent(head)
    if role in _PLACED:
        return deeper and adjacent and roles[head] == Role.TRACE
    if role == Role.PRELUDE:  # an include chain may lead to one more note, or to the next diagnostic
        return _NOTE_AHEAD.match(roles, index) is not None
    if role == Role.FRAME:
        return deeper or (adjacent and (roles[head] != Role.FRAME or roles[last] in b"kFf"))
    if role == Role.TRACE:
        return adjacent or roles[last] == Role.CHAIN or "goroutine" in sheet.lines[index]
    if role == Role.NOTE:
        return adjacent or deeper or roles[last] == Role.CARET
    if role in _ALWAYS_PAYLOAD:
        return True
    if deeper:
        return adjacent or role not in b"Vc"
    is_quoted_source = following == b"u"
    is_suggestion = roles[last] == Role.NOTE and role not in _HEADS and sheet.body(last).endswith(":")
    is_exception = (
        last == head and role == Role.ERROR and following in (b"F", b"f", b"k") and roles[head] not in _PLACED
    )
    return (adjacent and (is_quoted_source or is_suggestion or is_exception)) or None


def _is_routine(sheet: Sheet, head: int, index: int) -> bool:
    """A log line, the next test, or a line that goes on with what was being printed before the error."""
    opening = sheet.lines[index][:6].ljust(6)
    if sheet.lines[index].startswith("test") and sheet.lines[index].isidentifier():
        return True
    return sheet.is_logged(index) or (
        head > 0 and sheet.roles[head - 1] == Role.PLAIN and sheet.lines[head - 1].startswith(opening)
    )

"""Finds the blocks: a failing test's report, or a diagnostic with its payload, frames and causes."""

import re
from dataclasses import dataclass

from .roles import Role
from .sheet import Sheet

_OPENING = re.compile(rb"[TEWDdtFr]")
_QUOTED_DIAGNOSTIC = re.compile(rb"[EW]Fg|[Dd]gu")
_NEXT_TEST = bytes([Role.TITLE, Role.PASSED, Role.SKIP, Role.ANNOUNCE])
_PLACED = bytes([Role.PLACED_ERROR, Role.DIAGNOSTIC])
_HEADS = bytes([Role.ERROR, Role.WARNING, *_PLACED])
FRAMES = bytes([Role.FRAME, Role.LIBRARY])
_ALWAYS_PAYLOAD = bytes([Role.GUTTER, Role.CARET, Role.NOTE, Role.CALLER, Role.CHAIN, Role.TRACE, Role.LIBRARY])
_LONGEST_FLAT_REPORT = 80  # lines, where nothing marks a report's end
_LONGEST_PARAGRAPH = 12


@dataclass(slots=True)
class Block:
    start: int
    head: int  # the line that names it
    end: int
    is_error: bool
    is_report: bool = False


def find(sheet: Sheet, *, is_log: bool, is_test: bool) -> list[Block]:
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
            block = _diagnostic(sheet, index, free, is_log=is_log, is_test=is_test)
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
            if role in b"Ffk" and not (fenced or nested):
                limit = min(len(sheet), max(limit, index + 10))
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


def _diagnostic(sheet: Sheet, index: int, free: int, *, is_log: bool, is_test: bool) -> Block | None:
    roles, start = sheet.roles, index
    if roles[index] == Role.PRELUDE:
        while index < len(sheet) and roles[index] in b"rgu":
            index += 1
        if index == len(sheet) or roles[index] not in _HEADS:
            return Block(start, start, index, False)
    elif roles[index] == Role.FRAME:
        start = index = _owner(sheet, index, free)
    role = roles[index]
    is_error = role in b"EDt"
    if is_test and role == Role.DIAGNOSTIC and sheet.indent(index):  # a test's own message, with no alarm word
        is_error = "warning" not in sheet.lines[index].lower()
    end = _payload_end(sheet, index, with_paragraph=is_error and not is_log)
    if end == start + 1 and role not in _PLACED:
        return None
    is_error = is_error or (role != Role.DIAGNOSTIC and re.search(rb"[Et]", roles[index:end]) is not None)
    return Block(start, index, end, is_error)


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
    roles, depth, count = sheet.roles, sheet.indent(head), len(sheet)
    placed = roles[head] in _PLACED
    awaits_exception = roles[head] == Role.TRACE
    awaits_message = roles[head] == Role.FRAME
    end, flat = head + 1, 0
    while (index := end if end < count and roles[end] != Role.BLANK else sheet.next_filled(end)) < count:
        role, adjacent, deeper = roles[index], index == end, sheet.indent(index) > depth
        if role in _NEXT_TEST or index - end > 2:
            break
        if role == Role.PRELUDE:
            # An include chain may lead to one more note on this diagnostic, or to the next one.
            following = re.compile(rb"r+n").match(roles, index)
            if not following:
                break
        elif role in _PLACED:
            if not (deeper and adjacent and not placed and roles[head] == Role.TRACE):
                break
        elif role == Role.FRAME:
            if not (deeper or (adjacent and roles[head] != Role.FRAME) or roles[index - 1] in b"kFf"):
                break
        elif role in _ALWAYS_PAYLOAD:
            if role == Role.TRACE and not (
                adjacent or roles[end - 1] == Role.CHAIN or "goroutine" in sheet.lines[index]
            ):
                break
            if role == Role.NOTE and not (adjacent or deeper or roles[end - 1] == Role.CARET):
                break
            awaits_exception |= role == Role.TRACE and "Traceback" in sheet.lines[index]
        elif deeper:
            if role in b"Vc" and not adjacent:
                break
        elif adjacent and index + 1 < count and roles[index + 1] == Role.CARET:
            pass  # quoted source
        elif adjacent and roles[index - 1] == Role.NOTE and sheet.body(index - 1).endswith(":") and role not in _HEADS:
            pass  # a suggestion
        elif adjacent and (awaits_exception or awaits_message) and role in b"EWpVc":
            awaits_exception = awaits_message = False
        elif adjacent and with_paragraph and role in b"pW" and flat < _LONGEST_PARAGRAPH:
            if sheet.is_logged(index) or sheet.indent(index) < depth:
                break
            flat += 1
        elif not (
            adjacent
            and role == Role.ERROR
            and re.match(rb"[Ffk]", roles[index + 1 : index + 2])
            and not placed
            and index == head + 1
        ):
            break
        end = index + 1
    return end

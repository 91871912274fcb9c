"""Reads one block: what it says, where, and which of its lines an agent needs."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from . import rules
from .blocks import FRAMES, Block
from .plan import Folded, Rank
from .roles import Role
from .sheet import Sheet

_FRAMES_AT_EACH_END = 4
_NOTES = 2
_PAYLOAD_HEAD, _PAYLOAD_TAIL = 24, 8  # lines; the middle of a longer payload is judged like any other output
_MOST_CHANGES, _CHANGES_ALIKE = 60, 6
_ENTRY_BREAK = "_ _ _"
_QUOTES_SOURCE = re.compile(r"File \"|.*:\d+: in \S")
_NOT_A_MESSAGE = re.compile(r"(?:duration_ms|type|failureType|stack|operator): |---$|\.\.\.$")
_CHANGE = re.compile(r"(?:E +)?[-+<>!] ?")
_LABEL = re.compile(r"[^\W\d_].*")


@dataclass(slots=True)
class Reading:
    block: Block
    shown: dict[int, Rank] = field(default_factory=dict)
    folded: dict[int, Folded] = field(default_factory=dict)
    loose: list[int] = field(default_factory=list)
    message: list[int] = field(default_factory=list)  # the lines that tell it from another failure
    place: int | None = None  # the line with its location in the project


def read(sheet: Sheet, block: Block) -> Reading:
    reading = Reading(block)
    reading.shown[block.head] = Rank.FAILURE
    if sheet.roles[block.head] in b"DdF":
        reading.place = block.head
    if block.end - block.start > 1:
        if block.is_report and sheet.body(block.head).startswith("_") and _has_marked_lines(sheet, block):
            _read_entries(sheet, reading)
        else:
            _read_payload(sheet, reading)
        _thin_frames(sheet, reading)
    return reading


def is_change(body: str) -> bool:
    return _CHANGE.match(body) is not None


def _has_marked_lines(sheet: Sheet, block: Block) -> bool:
    return any(sheet.carried(index).startswith("E  ") for index in range(block.end - 1, block.start, -1))


def _read_entries(sheet: Sheet, reading: Reading) -> None:
    """A traceback that quotes whole functions, with `>` at the failing line and `E` before the message."""
    block = reading.block
    entry: list[int] = []
    said: set[str] = set()
    after_frame = None
    for index in range(block.start + 1, block.end):
        role = sheet.roles[index]
        if role == Role.BLANK:
            continue
        line = sheet.carried(index)
        if line.startswith("E ") or line == "E":
            if line[1:].strip() and (line not in said or index - 1 in reading.shown):
                reading.shown[index] = Rank.MESSAGE if role == Role.ERROR else Rank.DETAIL
                reading.message.append(index)
            else:
                reading.folded[index] = Folded.ATTACHED
            said.add(line)
            after_frame = None
        elif role in FRAMES and not line.startswith(" "):
            in_project = role == Role.FRAME
            for quoted in entry:
                text = sheet.carried(quoted)
                is_argument = not text.startswith((" ", "self = ", "[gw"))
                if in_project and is_argument:
                    reading.shown[quoted] = Rank.DETAIL if text.startswith(">") else Rank.CONTEXT
                else:
                    reading.folded[quoted] = Folded.SOURCE if in_project else Folded.ATTACHED
            entry = []
            after_frame = index if _QUOTES_SOURCE.match(line) else None
            if in_project:
                reading.shown[index] = Rank.PLACE
        elif role == Role.CHAIN:
            reading.shown[index] = Rank.DETAIL
        elif after_frame is not None and line.startswith(" "):
            if after_frame == index - 1 and after_frame in reading.shown:
                reading.shown[index] = Rank.DETAIL
            else:
                reading.folded[index] = Folded.ATTACHED
        elif not line.startswith(_ENTRY_BREAK):
            entry.append(index)
            after_frame = None
    reading.loose += entry
    if len(reading.message) > _PAYLOAD_HEAD + _PAYLOAD_TAIL:
        _loosen(sheet, reading, reading.message)


def _read_payload(sheet: Sheet, reading: Reading) -> None:
    block, roles, shown = reading.block, sheet.roles, reading.shown
    text: list[int] = []
    frame = None  # the frame or note whose quoted source may follow
    notes: set[str] = set()
    has_mark = re.search(rb"gu", roles[block.start : block.end]) is not None
    for index in range(block.start, block.end):
        role = roles[index]
        if index == block.head or role in b" l":
            frame = None if index == block.head else frame
            continue
        following = roles[index + 1] if index + 1 < block.end else Role.BLANK
        hidden = frame is not None and frame not in shown
        if role in FRAMES:
            frame = index
            if role == Role.FRAME:
                shown[index] = Rank.PLACE
        elif role == Role.CALLER and following in FRAMES:
            if following == Role.FRAME:
                shown[index] = Rank.DETAIL
        elif role in b"nr":
            frame, body = index, sheet.body(index)
            place = rules.PLACE.match(body)
            if rules.LIBRARY.search(place["file"] if place else body if role == Role.PRELUDE else ""):
                reading.folded[index] = Folded.LIBRARY
            elif role == Role.PRELUDE:
                if place or (index < block.head and not body.startswith("from ")):
                    shown[index] = Rank.PLACE if place else Rank.CONTEXT
            elif body not in notes and len(notes) < (_NOTES if place else 4 * _NOTES):
                notes.add(body)
                shown[index] = Rank.DETAIL
            else:
                reading.folded[index] = Folded.SIMILAR
        elif role in b"gu":
            body = sheet.body(index)
            label = None if body.lstrip(">❯→ ")[:1].isdigit() else _LABEL.search(body)
            if hidden and (roles[frame or 0] != Role.LIBRARY or not label):
                reading.folded[index] = Folded.ATTACHED
            elif label:
                shown[index] = Rank.DETAIL
                reading.message.append(index)
            elif role == Role.CARET:
                if index - 1 in shown:
                    shown[index] = Rank.CONTEXT
            elif following == Role.CARET or body[0] in ">❯→" or not has_mark:
                shown[index] = Rank.DETAIL
        elif (
            frame == index - 1 and sheet.indent(index) > sheet.indent(frame) and _QUOTES_SOURCE.match(sheet.body(frame))
        ):
            if hidden:
                reading.folded[index] = Folded.ATTACHED
            else:
                shown[index] = Rank.DETAIL
        elif role == Role.TRACE or _NOT_A_MESSAGE.match(sheet.body(index)):
            reading.folded[index] = Folded.ATTACHED
        elif frame == index - 1 and roles[frame] == Role.NOTE and sheet.body(frame).endswith(":") and not hidden:
            shown[index] = Rank.DETAIL
        elif following == Role.CARET and role != Role.ERROR and not _CHANGE.match(sheet.body(index)):
            shown[index] = Rank.DETAIL
            frame = None
        else:
            shown[index] = Rank.MESSAGE if role in b"EDWdCT" else Rank.DETAIL
            text.append(index)
            frame = None
    reading.message = sorted(reading.message + text)
    if len(text) > _PAYLOAD_HEAD + _PAYLOAD_TAIL or roles.count(Role.CHATTER, block.start, block.end) > 5:
        _loosen(sheet, reading, text)


def _loosen(sheet: Sheet, reading: Reading, text: list[int]) -> None:
    """Keep a long payload's ends, the first few of each change that a diff marks, and the context of a rare one."""
    telling = [index for index in text if sheet.roles[index] != Role.CHATTER]
    changes: dict[int, list[int]] = defaultdict(list)
    for index in telling:
        if is_change(sheet.body(index)):
            changes[sheet.shape_of[index]].append(index)
    kept = {*telling[:_PAYLOAD_HEAD], *telling[-_PAYLOAD_TAIL:]}
    for alike in sorted(changes.values(), key=len)[:_MOST_CHANGES]:
        is_rare = len(alike) <= _CHANGES_ALIKE and len(changes) <= _MOST_CHANGES // 2
        kept.update(index + step for index in alike[:_CHANGES_ALIKE] for step in (range(-2, 3) if is_rare else [0]))
    kept.update(index + step for index in _without_a_twin(sheet, telling) for step in range(-2, 3))
    for index in text:
        if index not in kept:
            del reading.shown[index]
            reading.loose.append(index)


def _without_a_twin(sheet: Sheet, lines: list[int]) -> list[int]:
    """Where an expected and an actual value are both printed whole, the lines that only one of them has."""
    contents = [sheet.body(index).removeprefix("E ").lstrip("-+<> ") for index in lines]
    times = Counter(contents)
    odd = [index for index, content in zip(lines, contents, strict=True) if times[content] == 1]
    return odd if len(odd) <= min(len(lines) // 5, _MOST_CHANGES // 3) else []


def _thin_frames(sheet: Sheet, reading: Reading) -> None:
    """Keep both ends of a deep stack, each frame once. With none in the project, keep the library's ends."""
    block, shown = reading.block, reading.shown
    frames = [i for i in range(block.start, block.end) if sheet.roles[i] in FRAMES and i != block.head]
    ours = [index for index in frames if sheet.roles[index] == Role.FRAME]
    innermost_last = bool(frames) and bool(re.match(r"File \"|\S+\.py:", sheet.body(frames[0])))
    opening = " ".join(line[:300] for line in sheet.lines[max(block.start - 2, 0) : block.head + 1])
    innermost_last &= "most recent call first" not in opening
    # A crash's message does not say what crashed.
    if frames and ((not ours and reading.place is None) or rules.CRASH.search(opening)):
        shown.setdefault(frames[-1] if innermost_last else frames[0], Rank.DETAIL)
    if ours and reading.place is None:
        reading.place = ours[-1] if innermost_last else ours[0]
    distinct = list({sheet.body(index): index for index in reversed(ours)}.values())[::-1]
    distinct.sort()
    # Each exception of a chain has its own stack, which starts or ends where it was raised.
    ends = (
        {index for index in distinct if index - 1 in reading.message or index + 2 in reading.message}
        if len(distinct) > 8
        else set()
    )
    kept = {*distinct[:_FRAMES_AT_EACH_END], *distinct[-_FRAMES_AT_EACH_END:], *ends}
    for index in ours:
        if index not in kept:
            shown.pop(index, None)
            if sheet.roles[index - 1] == Role.CALLER:
                shown.pop(index - 1, None)
            if (
                index + 1 in shown
                and _QUOTES_SOURCE.match(sheet.body(index))
                and sheet.indent(index + 1) > sheet.indent(index)
            ):
                del shown[index + 1]
                reading.folded[index + 1] = Folded.ATTACHED

"""Splits a block into its parts: messages, frames, quoted source and notes."""

import re
from dataclasses import dataclass

from .. import roles
from ..read import patterns
from ..read.transcript import Transcript
from ..roles import Role
from .blocks import Block

ALARM, MESSAGE, LABEL = "alarm", "message", "label"  # what it says; a label is written under quoted source
FRAME, RAISER, LIBRARY = "frame", "raising frame", "library frame"
FAILING, SOURCE, ARGUMENT = "failing source", "source", "argument"
NOTE, LEAD_UP, DETAIL, OUTPUT = "note", "lead-up", "detail", "output"
SAYING = (ALARM, MESSAGE, LABEL)

CHANGE = re.compile(r"(?:E +)?[-+<>!] ?")
_QUOTES_SOURCE = re.compile(r"File \"|.*:\d+: in \S")
_DETAIL = re.compile(r"(?:duration_ms|type|failureType|stack|operator): |(?:---|\.\.\.|E)$")
_MARKED = (">", "❯", "→")


@dataclass(slots=True)
class Part:
    kind: str
    lines: list[int]


def split(transcript: Transcript, block: Block) -> list[Part]:
    if block.end - block.start == 1:
        return []
    filled = [
        index
        for index in range(block.start, block.end)
        if index != block.head and transcript.roles[index] not in (Role.BLANK, Role.RULE)
    ]
    is_fenced = block.is_report and transcript.body(block.head).startswith("_")
    if is_fenced and any(transcript.carried(index).startswith("E  ") for index in reversed(filled)):
        parts = _entries(transcript, filled)
    else:
        parts = _payload(transcript, filled, has_mark=roles.QUOTED in transcript.roles[block.start : block.end])
    _mark_raisers(transcript, block, parts)
    return parts


def is_innermost_last(transcript: Transcript, block: Block, frame: int) -> bool:
    opening = " ".join(line[:300] for line in transcript.lines[max(block.start - 2, 0) : block.head + 1])
    return bool(re.match(r"File \"|\S+\.py:", transcript.body(frame))) and "most recent call first" not in opening


def _entries(transcript: Transcript, filled: list[int]) -> list[Part]:
    """A traceback that quotes whole functions, with `>` at the failing line and `E` before the message."""
    parts: list[Part] = []
    quoted: list[int] = []
    for index in filled:
        role, line = transcript.roles[index], transcript.carried(index)
        if line.startswith("E ") or line == "E":
            parts.append(Part(MESSAGE if line[1:].strip() else DETAIL, [index]))
        elif role in roles.FRAMES and not line.startswith(" "):
            if role == Role.FRAME:
                parts += _function(transcript, quoted)
            marked = [each for each in quoted if role == Role.LIBRARY and transcript.carried(each).startswith(">")]
            parts.append(Part(FRAME if role == Role.FRAME else LIBRARY, [index, *marked]))
            quoted = []
        elif role == Role.CHAIN:
            parts.append(Part(NOTE, [index]))
        elif parts and line.startswith(" ") and _is_quoted_by(transcript, parts[-1], index):
            parts[-1].lines.append(index)
        elif not line.startswith("_ _ _"):
            quoted.append(index)
    return parts + [Part(OUTPUT, [index]) for index in quoted]


def _function(transcript: Transcript, quoted: list[int]) -> list[Part]:
    parts: list[Part] = []
    for index in quoted:
        line = transcript.carried(index)
        if transcript.roles[index] == Role.CARET and parts:
            parts[-1].lines.append(index)
        else:
            is_source = line.startswith((" ", "self = ", "[gw"))
            parts.append(Part(FAILING if line.startswith(">") else SOURCE if is_source else ARGUMENT, [index]))
    return parts


def _is_quoted_by(transcript: Transcript, part: Part, index: int) -> bool:
    """Whether the line is the source that a frame just above quotes."""
    frame = part.lines[0]
    if part.kind not in (FRAME, LIBRARY) or part.lines[-1] != index - 1:
        return False
    is_under = transcript.indent(index) > transcript.indent(frame) and transcript.roles[index] not in roles.FRAMES
    return is_under and _QUOTES_SOURCE.match(transcript.body(frame)) is not None


def _payload(transcript: Transcript, filled: list[int], *, has_mark: bool) -> list[Part]:
    parts: list[Part] = []
    state: list[int] = []  # a goroutine's first line goes with each of its frames
    for index in filled:
        role = transcript.roles[index]
        if parts and (role == Role.CARET or _is_quoted_by(transcript, parts[-1], index)):
            parts[-1].lines.append(index)
            if role == Role.CARET and re.search(r"[^\W\d_]", transcript.body(index)):
                parts[-1].kind = LABEL
        elif role in roles.FRAMES:
            caller = parts.pop().lines if parts and transcript.roles[parts[-1].lines[0]] == Role.CALLER else []
            parts.append(Part(FRAME if role == Role.FRAME else LIBRARY, [index, *caller, *state]))
        elif role == Role.TRACE and "goroutine" in transcript.lines[index]:
            state = [index]
        elif role == Role.GUTTER and parts and parts[-1].kind in (LIBRARY, NOTE):
            parts[-1].lines.append(index)
        else:
            parts.append(Part(_kind(transcript, index, has_mark), [index]))
    return parts


def _kind(transcript: Transcript, index: int, has_mark: bool) -> str:
    role, body = transcript.roles[index], transcript.body(index)
    is_underlined = transcript.roles[index + 1 : index + 2] == bytes([Role.CARET])
    if role in (Role.NOTE, Role.PRELUDE):
        place = patterns.PLACE.match(body)
        if patterns.LIBRARY.search(place["file"] if place else body if role == Role.PRELUDE else ""):
            return LIBRARY
        return NOTE if role == Role.NOTE else LEAD_UP
    if role in roles.QUOTED:
        if re.match(r"[|│┃].*[^\W\d_]", body):
            return LABEL
        return FAILING if is_underlined or body.startswith(_MARKED) or not has_mark else SOURCE
    if role in (Role.TRACE, Role.CALLER) or _DETAIL.match(body):
        return DETAIL
    if is_underlined and role != Role.ERROR and not CHANGE.match(body):
        return FAILING
    return ALARM if role in roles.TROUBLE else MESSAGE


def _mark_raisers(transcript: Transcript, block: Block, parts: list[Part]) -> None:
    """The innermost frame of each stack raised the error, unless it is only a library's assertion."""
    frames = [part for part in parts if transcript.roles[part.lines[0]] in roles.FRAMES]
    if not frames:
        return
    is_last = is_innermost_last(transcript, block, frames[0].lines[0])
    said, is_next = transcript.lines[block.head], True
    for part in reversed(parts) if is_last else parts:
        if part.kind in SAYING:
            said, is_next = said[-2000:] * is_next + transcript.lines[part.lines[0]][:200], True
        elif transcript.roles[part.lines[0]] in roles.FRAMES:
            if is_next and part.kind == LIBRARY and not re.search("(?i)assert|expect[(e]|should", said):
                part.kind = RAISER
            is_next = False

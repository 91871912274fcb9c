"""Splits a block into its parts: messages, frames, quoted source and notes."""

import re
from dataclasses import dataclass

from .. import roles
from ..dialects import reports
from ..read import patterns
from ..read.run import Run
from ..roles import Role
from .blocks import Block

ALARM, MESSAGE, LABEL = "alarm", "message", "label"  # what it says; a label is written under quoted source
FRAME, RAISER, LIBRARY = "frame", "raising frame", "library frame"
FAILING, SOURCE, ARGUMENT = "failing source", "source", "argument"
NOTE, LIBRARY_NOTE, LEAD_UP, DETAIL, OUTPUT = "note", "library note", "lead-up", "detail", "output"
CHANGE = "change"  # a line that a diff takes out or puts in
SAYING = (ALARM, MESSAGE, LABEL, CHANGE)
ESSENTIAL = (*SAYING, FAILING, RAISER)


@dataclass(slots=True)
class Part:
    kind: str
    lines: list[int]


def split(run: Run, block: Block) -> list[Part]:
    own = range(block.start, block.end)
    if not (filled := [i for i in own if i != block.head and run.roles[i] not in (Role.BLANK, Role.RULE)]):
        return []
    is_fenced = block.is_report and run.body(block.head).startswith(reports.FENCE)
    if is_fenced and any(run.carried(index).startswith(reports.MESSAGE_MARK) for index in reversed(filled)):
        parts = _entries(run, filled)
    elif block.is_diff:
        signs = (run.carried(index)[run.indent(block.head) :][:3] for index in filled)
        kinds = (
            LEAD_UP if sign in ("+++", "@@ ") else CHANGE if reports.CHANGE.match(sign) else SOURCE for sign in signs
        )
        parts = [Part(kind, [index]) for kind, index in zip(kinds, filled, strict=True)]
    else:
        parts = _payload(run, filled, has_mark=roles.QUOTED in run.roles[block.start : block.end])
    _mark_changes(run, parts)
    _mark_raisers(run, block, parts)
    return parts


def is_innermost_last(run: Run, block: Block, frame: int) -> bool:
    opening = " ".join(line[:300] for line in run.lines[max(block.start - 2, 0) : block.head + 1])
    return bool(reports.INNERMOST_LAST.match(run.body(frame))) and reports.INNERMOST_FIRST not in opening


def _entries(run: Run, filled: list[int]) -> list[Part]:
    """A traceback that quotes whole functions, with `>` at the failing line and `E` before the message."""
    parts, said, quoted = list[Part](), list[Part](), list[int]()  # a message goes after the frame that raised it
    for index in filled:
        role, line = run.roles[index], run.carried(index)
        if f"{line} ".startswith(reports.MESSAGE_MARK):
            said.append(Part(MESSAGE if line[1:].strip() else DETAIL, [index]))
        elif role in (Role.FRAME, Role.LIBRARY, Role.CHAIN) and not line.startswith(" "):
            parts += [*said, Part(NOTE, [index])] if role == Role.CHAIN else _entry(run, quoted, index) + said
            said, quoted = [], []
        elif parts and line.startswith(" ") and _is_quoted_by(run, parts[-1], index):
            parts[-1].lines.append(index)
        else:
            quoted.append(index)
    return parts + said + [Part(OUTPUT, [index]) for index in quoted]


def _entry(run: Run, quoted: list[int], frame: int) -> list[Part]:
    """A frame, and the function that is quoted above it. Of a library's, only the failing line counts."""
    parts, is_ours = list[Part](), run.roles[frame] == Role.FRAME
    for index, line in zip(quoted, map(run.carried, quoted), strict=True):
        if is_ours and run.roles[index] == Role.CARET and parts:
            parts[-1].lines.append(index)
        elif line.startswith(reports.FAILING_MARK) and not line.endswith("???"):
            parts.append(Part(FAILING, [index]))
        elif is_ours:
            parts.append(Part(SOURCE if line.startswith(reports.IN_A_FUNCTION) else ARGUMENT, [index]))
    return [*parts, Part(FRAME, [frame])] if is_ours else [Part(LIBRARY, [frame, *(p.lines[0] for p in parts[-1:])])]


def _is_quoted_by(run: Run, part: Part, index: int) -> bool:
    """Whether the line is the source that a frame just above quotes."""
    if part.kind not in (FRAME, LIBRARY) or part.lines[-1] != index - 1:
        return False
    frame = part.lines[0]
    return run.indent(index) > run.indent(frame) and reports.QUOTES_SOURCE.match(run.body(frame)) is not None


def _payload(run: Run, filled: list[int], *, has_mark: bool) -> list[Part]:
    parts, state = list[Part](), list[int]()  # a goroutine's first line, its state, goes with each of its frames
    for index in filled:
        role = run.roles[index]
        if parts and (role == Role.CARET or _is_quoted_by(run, parts[-1], index)):
            parts[-1].lines.append(index)
            if role == Role.CARET and re.search(r"[^\W\d_]", run.body(index)):
                parts[-1].kind = LABEL
        elif role in roles.FRAMES:
            caller = parts.pop().lines if parts and run.roles[parts[-1].lines[0]] == Role.CALLER else []
            parts.append(Part(FRAME if role == Role.FRAME else LIBRARY, [index, *caller, *state]))
        elif role == Role.TRACE and reports.THREAD in run.lines[index]:
            state = [index]
        elif parts and _goes_with(run, parts[-1], role):
            parts[-1].lines.append(index)
        else:
            parts.append(Part(_kind(run, index, has_mark), [index]))
    return parts


def _goes_with(run: Run, part: Part, role: int) -> bool:
    """The source that a note quotes, or the value under a key of YAML."""
    is_a_value = part.kind == MESSAGE and run.lines[part.lines[-1]].endswith(reports.TAP_VALUE_BELOW)
    return is_a_value or (role == Role.GUTTER and part.kind in (LIBRARY, NOTE, LIBRARY_NOTE))


def _kind(run: Run, index: int, has_mark: bool) -> str:
    role, body = run.roles[index], run.body(index)
    is_underlined = index + 1 < len(run.roles) and run.roles[index + 1] == Role.CARET
    if role in (Role.NOTE, Role.PRELUDE):
        place = patterns.PLACE.match(body)
        is_library = patterns.LIBRARY.search(place["file"] if place else body if role == Role.PRELUDE else "")
        return (LIBRARY_NOTE if is_library else NOTE) if role == Role.NOTE else DETAIL if is_library else LEAD_UP
    if role in roles.QUOTED:
        is_failing = is_underlined or body.startswith((">", "❯", "→")) or not has_mark
        return LABEL if re.match(r"[|│┃].*[^\W\d_]", body) else FAILING if is_failing else SOURCE
    if role in (Role.TRACE, Role.CALLER) or reports.DETAIL.match(body):
        return DETAIL
    if is_underlined and role != Role.ERROR and not reports.CHANGE.match(body):
        return FAILING
    return ALARM if role in roles.TROUBLE else MESSAGE


def _mark_changes(run: Run, parts: list[Part]) -> None:
    """A diff has both signs. With only one, the lines are a list."""
    signed = [(part, reports.CHANGE.match(run.body(part.lines[0]))) for part in parts if part.kind in (MESSAGE, ALARM)]
    if {"-", "+"} <= {found["sign"] for _, found in signed if found}:
        for part in (part for part, found in signed if found):
            part.kind = CHANGE


def _mark_raisers(run: Run, block: Block, parts: list[Part]) -> None:
    """The innermost frame of each stack raised the error, unless a library only reported it for the project's code."""
    if LIBRARY not in [part.kind for part in parts]:
        return
    frame = next(part.lines[0] for part in parts if run.roles[part.lines[0]] in roles.FRAMES)
    said, is_next, has_ours = run.lines[block.head], True, Role.FRAME in run.roles[block.start : block.end]
    for part in reversed(parts) if is_innermost_last(run, block, frame) else parts:
        if part.kind in SAYING:
            said, is_next = (said[-2000:] if is_next else "") + run.lines[part.lines[0]][:200], True
        elif run.roles[part.lines[0]] in roles.FRAMES:
            if is_next and part.kind == LIBRARY and not (has_ours and reports.ASSERTS.search(said)):
                part.kind = RAISER
            is_next = False

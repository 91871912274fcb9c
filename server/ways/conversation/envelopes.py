"""Finds a tool's own output inside what the client wrapped around it."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from . import spans
from .apis import ToolResult
from .origins import Origin

REMINDER = b"<system-reminder>"
_PREVIEW = b"<persisted-output>"  # the client saved the output to a file, and shows its start
_CODEX_FIELD = (
    rb"(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines|Script )"
)
_HEADER = re.compile(
    rb"(?:(Command: (?s:.){1,20000}?\n)?(?:%s[^\n]*\n){1,8}Output:\n|Exit code -?\d+\n)?" % _CODEX_FIELD
    + rb"(?:(?:Warning: truncated output[^\n]*\n)?Total output lines: \d+\n\n)?"
)
_EXIT_CODE = re.compile(rb'(?:Exit code:? |exited with code |"(?:exit_code|exitCode|returncode)":\s*)(-?\d{1,10})')
_SESSION = re.compile(rb'running with session ID (\d+)|"session_id": ?(\d+)')

# What marks a JSON object as the record of a run, or as a block of an MCP result.
_RUN = re.compile(rb'"(?:exit_code|exitCode|returncode|wall_time_seconds)":')
_BLOCK = re.compile(rb'"type":\s*"text"')
_REACH = 400  # bytes around a string in which its object's other fields are looked for
# Codex cuts printed JSON anywhere, even inside an escape.
_ESCAPE_OR_STUB = re.compile(r"(\\\\)|\\(?:u[0-9a-f]{0,3})?(?=…)")


class Payload(NamedTuple):
    start: int  # in the result's UTF-8 text
    end: int
    text: str
    exit_code: int | None = None
    escaped: bool = False  # it stands inside a JSON string
    reshaped: bool = False  # a script picked out parts, or wrapped them in a way of its own


def output_of(result: ToolResult) -> bytes:
    """Without the reminders that clients append to a result, perhaps only on a later request."""
    output, reminder, _ = result.text.encoded().partition(REMINDER)
    return output.removesuffix(b"\n").removesuffix(b"\n") if reminder else output


def sessions_in(result: bytes) -> set[str]:
    """The numbers that Codex gave to commands that were still running."""
    return {b"".join(numbers).decode() for numbers in _SESSION.findall(result)}


def payloads(result: bytes, origin: Origin) -> list[Payload]:
    """In order. Raises ValueError if the text holds a lone surrogate."""
    start = _header_end(result)
    if result.startswith(_PREVIEW, start):
        return []
    if origin.scripted or (not start and result.startswith(b"{")):
        wrapped = list(_wrapped(result, origin))
        # A log that merely quotes such an object is still a log.
        if 2 * sum(payload.end - payload.start for payload in wrapped) > len(result):
            return wrapped
    reshaped = origin.narrowed or (origin.scripted and result.count(b"\\n") > result.count(b"\n"))
    return [Payload(start, len(result), result[start:].decode(), exit_code(result), reshaped=reshaped)]


def echo_in(result: bytes, origin: Origin) -> int:
    """The length of an opening line that only repeats the call's command, or 0."""
    header = _HEADER.match(result)
    with suppress(ValueError):
        if header and header[1] and not origin.sessions and shlex.split(header[1].decode())[-1] == origin.call.command:
            return header.end(1)
    return 0


def exit_code(result: bytes) -> int | None:
    """The one in the client's header, after any command that it quotes."""
    codes = _EXIT_CODE.findall(result, 0, _header_end(result))
    return int(codes[-1]) if codes else None


def _header_end(result: bytes) -> int:
    header = _HEADER.match(result)
    return header.end() if header else 0


def _wrapped(result: bytes, origin: Origin) -> Iterator[Payload]:
    """The text need not be valid JSON: a script may label it or print several, and the client may cut it."""
    texts, between = spans.split(result)
    skeleton, position = b"".join(between), 0
    for text, before in zip(texts, between, strict=False):
        position += len(before)
        fields = skeleton[max(0, position - _REACH) : position].rpartition(b"{")[2]
        fields += skeleton[position : position + _REACH].partition(b"}")[0]
        if (_BLOCK if origin.call.command is None else _RUN).search(fields) and (output := _unescaped(text.raw)):
            yield Payload(text.start, text.end, output, _exit_code(fields), escaped=True, reshaped=origin.narrowed)


def _unescaped(raw: bytes) -> str | None:
    try:
        mended = _ESCAPE_OR_STUB.sub(r"\1", raw.decode())
        return str(json.loads(f'"{mended}"')).encode().decode()
    except ValueError:
        return None


def _exit_code(fields: bytes) -> int | None:
    code = _EXIT_CODE.search(fields)
    return int(code[1]) if code else None

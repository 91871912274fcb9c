"""Finds a tool's own output inside what the client wrapped around it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import spans
from .calls import Origin
from .shapes import Json, object_at, objects

_REMINDER = b"<system-reminder>"
_PREVIEW = b"<persisted-output>"  # the client saved the output to a file, and shows its start
_CODEX_FIELD = (
    rb"(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines|Script )"
)
_HEADER = re.compile(rb"(?:%s[^\n]*\n){1,8}Output:\n|Exit code -?\d+\n" % _CODEX_FIELD)
_EXIT_CODE = re.compile(rb"(?:Exit code:?|exited with code) (-?\d{1,10})\n")
_SESSION = re.compile(rb'running with session ID (\d+)|"session_id": ?(\d+)')
_RUN_KEYS = frozenset({"exit_code", "exitCode", "returncode", "wall_time_seconds"})


class Payload(NamedTuple):
    start: int  # in the result's UTF-8 text
    end: int
    text: str
    exit_code: int | None = None
    escaped: bool = False  # it stands inside a JSON string


def without_reminders(result: bytes) -> bytes:
    """Clients append reminders to a result, perhaps only on a later request."""
    output, reminder, _ = result.partition(_REMINDER)
    return output.removesuffix(b"\n").removesuffix(b"\n") if reminder else output


def sessions_in(result: bytes) -> set[str]:
    """The numbers that Codex gave to commands that were still running."""
    return {b"".join(numbers).decode() for numbers in _SESSION.findall(result)}


def payloads(result: bytes, origin: Origin) -> list[Payload]:
    """In order. Raises ValueError if the text holds a lone surrogate."""
    header = _HEADER.match(result)
    start = header.end() if header else 0
    if result.startswith(_PREVIEW, start):
        return []
    if (origin.scripted or not header) and (wrapped := _wrapped(result, start, origin)):
        return wrapped
    code = _EXIT_CODE.search(result, 0, start)
    return [Payload(start, len(result), result[start:].decode(), int(code[1]) if code else None)]


def _wrapped(result: bytes, start: int, origin: Origin) -> list[Payload]:
    if not result.startswith((b"{", b"["), start):
        return []
    try:
        value, _ = spans.parse(result[start:])
        found = sorted(_outputs(value, origin), key=lambda output: output[0].start)
        return [Payload(start + t.start, start + t.end, t.value.encode().decode(), code, True) for t, code in found]
    except (ValueError, RecursionError):
        return []


def _outputs(value: Any, origin: Origin) -> Iterator[tuple[spans.Text, int | None]]:
    if isinstance(value, dict) and (found := _own_outputs(value, origin)):
        yield from found
    elif origin.scripted and isinstance(value, dict | list):  # a script may print several results in one value
        for child in value.values() if isinstance(value, dict) else value:
            yield from _outputs(child, origin)


def _own_outputs(value: Json, origin: Origin) -> list[tuple[spans.Text, int | None]]:
    status = value | object_at(value, "metadata")
    if origin.command is None:
        texts = [block.get("text") for block in objects(value.get("content"))] if origin.scripted else []
    else:
        texts = [value.get(key) for key in ("output", "stdout", "stderr")] if _RUN_KEYS & status.keys() else []
    code = next((status[key] for key in ("exit_code", "exitCode", "returncode") if type(status.get(key)) is int), None)
    return [(text, code) for text in texts if isinstance(text, spans.Text)]

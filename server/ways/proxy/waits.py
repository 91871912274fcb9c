"""Lengthens the waits in the calls that Codex is handed, and gives the provider the model's own text back.

A longer wait is only an insertion, and it names the checksum of the text without it. So undoing it needs no record,
and never touches what the model wrote itself.
"""

import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from zlib import crc32

from ..conversation import polls, spans
from ..conversation.apis import Conversation, ToolResult, ToolUse

log = logging.getLogger("refold")

# Codex keeps these in its transcripts, which outlive upgrades: never change them, or the checksum.
_BEFORE_A_NUMBER = '{wait},"refold_{checksum}":'
_FIRST_ARGUMENT = '"yield_time_ms":{wait},"refold_{checksum}":null,'
_INSERTION = re.compile(r'"yield_time_ms":\d+,"refold_(\w{8})":null,|(?<!\d)\d+,"refold_(\w{8})":')

_CALL_TEXT = re.compile(rb'("(?:arguments|input)"\s*:\s*)("(?:[^"\\]++|\\.)*+")')
_WALL_TIME = re.compile(rb'(?:Wall time:? |"wall_time_seconds":\s*)(\d{1,9}(?:\.\d+)?)')
_SCRIPT_WAIT = 28_000  # milliseconds for all of a script's calls; Codex leaves a script after 30 seconds
_SLACK = 0.25  # seconds by which Codex may overrun a wait
_UNCHANGED = "a call goes to Codex unchanged (%s)"  # the error's own message might quote it


class Lengthener:
    """For the response to one request."""

    def __init__(self, conversation: Conversation) -> None:
        self._sessions = polls.Sessions()
        self._sessions.note(conversation.results)
        self.has_saved_a_poll = any(map(self._outlasted_its_wait, conversation.results[conversation.answered :]))

    async def stream(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """Passes each line on as soon as it is complete."""
        pending = bytearray()
        async for chunk in chunks:
            complete, newline, rest = chunk.rpartition(b"\n")
            if newline:
                yield b"".join(map(self._line, (bytes(pending) + complete + newline).splitlines(keepends=True)))
                pending.clear()
            pending += rest
        yield bytes(pending)

    def _line(self, line: bytes) -> bytes:
        """Codex takes a call from this event alone."""
        if not (line.startswith(b"data:") and b'"response.output_item.done"' in line):
            return line
        try:
            event = json.loads(line[5:])
            item = event["item"]
            key = {"function_call": "arguments", "custom_tool_call": "input"}.get(item["type"])
            if not isinstance(item.get(key), str) or item.get("encrypted_function_args"):
                return line
            text = self._lengthened(ToolUse(item["name"], item[key], item.get("namespace") or ""))
            if text == item[key]:
                return line
            return b"data: " + spans.spelled(event | {"item": item | {key: text}}) + line[len(line.rstrip()) :]
        except Exception as error:
            log.warning(_UNCHANGED, type(error).__name__)
            return line

    def _lengthened(self, call: ToolUse) -> str:
        text = str(call.input)
        if _INSERTION.search(text):  # it could not be told from ours
            return text
        checksum, (waits, longest) = _checksum(text), self._too_short(call)
        for wait in reversed(waits):
            form = _BEFORE_A_NUMBER if wait.is_given else _FIRST_ARGUMENT
            text = text[: wait.at] + form.format(wait=longest, checksum=checksum) + text[wait.at :]
        return text

    def _too_short(self, call: ToolUse) -> tuple[list[polls.Wait], int]:
        """The call's waits to lengthen, and to what."""
        waits = polls.waits_in(call)
        if not waits or not all(map(self._sessions.will_end, waits)):
            return [], 0
        longest = _SCRIPT_WAIT // len(waits) if call.name == "exec" else polls.LONGEST_WAIT
        return [wait for wait in waits if wait.asked < longest], longest

    def _outlasted_its_wait(self, result: ToolResult) -> bool:
        waits = self._too_short(result.call)[0] if result.call else []
        took = _WALL_TIME.search(result.text.encoded()) if waits else None
        return took is not None and float(took[1]) > sum(wait.asked for wait in waits) / 1000 + _SLACK


def lengthener_for(conversation: Conversation) -> Lengthener | None:
    try:
        return Lengthener(conversation)
    except Exception as error:
        log.warning(_UNCHANGED, type(error).__name__)
        return None


def restored(body: bytes) -> bytes:
    """A request with each call as the model wrote it."""
    return _CALL_TEXT.sub(_restored_call, body) if b'\\"refold_' in body else body


def _restored_call(call: re.Match[bytes]) -> bytes:
    with suppress(ValueError):
        if b"refold_" in call[2] and (insertion := _INSERTION.search(text := json.loads(call[2]))):
            own = _INSERTION.sub("", text)
            if _checksum(own) in insertion.groups():
                return call[1] + spans.spelled(own)
    return call[0]


def _checksum(text: str) -> str:
    return f"{crc32(text.encode(errors='surrogatepass')):08x}"

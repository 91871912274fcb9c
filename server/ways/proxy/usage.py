"""Reads the token counts that a provider reports, from a response as it passes."""

import json
import re
from typing import Any

from ..conversation.apis import Json, object_at

_USAGE = re.compile(rb'"usage"\s*:\s*\{')
_LONGEST = 32 << 20  # bytes of one event, or of a response that is not streamed


class UsageReader:
    def __init__(self) -> None:
        self._pending = bytearray()
        self._is_stream: bool | None = None
        self._usage: Json = {}

    def feed(self, data: bytes) -> None:
        if self._is_stream is None and data.strip():
            self._is_stream = not data.lstrip().startswith(b"{")
        complete, newline, rest = data.rpartition(b"\n") if self._is_stream else (b"", b"", data)
        if newline:
            self._read_events(bytes(self._pending) + complete)
            self._pending.clear()
        if len(self._pending) < _LONGEST:
            self._pending += rest

    def counts(self, provider: str) -> dict[str, Any]:
        """Call at the end. `input` is the uncached part, and what was not reported is None."""
        (self._read_events if self._is_stream else self._read)(bytes(self._pending))
        usage = self._usage
        output = usage.get("output_tokens", usage.get("completion_tokens"))
        input = usage.get("input_tokens", usage.get("prompt_tokens"))
        if provider == "anthropic":
            read, write = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
        else:  # OpenAI's input includes what was cached
            details = object_at(usage, "input_tokens_details") or object_at(usage, "prompt_tokens_details")
            read, write = details.get("cached_tokens"), details.get("cache_write_tokens")
            write = 0 if write is None and read is not None else write
            if isinstance(input, int):
                input -= sum(part for part in (read, write) if isinstance(part, int))
        return {"input": input, "cache_read": read, "cache_write": write, "output": output}

    def _read_events(self, lines: bytes) -> None:
        if _USAGE.search(lines):
            for line in lines.splitlines():
                if line.startswith(b"data:"):
                    self._read(line[5:])

    def _read(self, data: bytes) -> None:
        try:
            event = json.loads(data) if _USAGE.search(data) else None
        except (ValueError, RecursionError):
            return
        if isinstance(event, dict):
            for holder in (object_at(event, "message"), object_at(event, "response"), event):
                # Counts are running totals, so the last one stands.
                self._usage |= {name: n for name, n in object_at(holder, "usage").items() if n is not None}

"""`--terse`: one constant sentence at the end of the system prompt."""

import json

from .apis import Shape
from .spans import Patch, Text, escape, member

# Changing it would break the cache of every conversation that outlives an upgrade.
SENTENCE = "Be brief: leave out preambles, restatements and closing summaries that the task does not need."


def patches(body: bytes, shape: Shape, system: Text | None) -> list[Patch]:
    if system:
        return [(system.end, system.end, escape(f"\n\n{SENTENCE}" if system.value else SENTENCE).encode())]
    sentence = json.dumps(SENTENCE).encode()
    span = member(body, shape.system_key or "messages")
    if shape.system_key and span is None:
        start = body.index(b"{") + 1
        return [(start, start, b'"%s":%s,' % (shape.system_key.encode(), sentence))]
    if span is None:
        return []
    value = json.loads(body[slice(*span)])
    if shape.system_key:
        return [(*span, sentence)] if value in (None, []) else []
    first = span[0] + 1
    return [(first, first, b'{"role":"system","content":%s},' % sentence)] if value and isinstance(value, list) else []

"""What refold itself adds to every request: its tools' definitions and its instructions."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import attrgetter

from refold.engine import expand_tool, tokens
from .apis import Json, object_at, objects
from .origins import offers_expand

_count = lru_cache(maxsize=64)(tokens.count)  # each request repeats them
_spell = json.JSONEncoder(default=attrgetter("value"), ensure_ascii=False, separators=(",", ":")).encode


@cache
def expand_tokens() -> int:
    """Of the tool as refold's servers offer it."""
    description, schema = expand_tool.LISTING_DESCRIPTION, expand_tool.schema(needs_id=False)
    return _count(_spell({"name": "mcp__refold__expand", "description": description, "input_schema": schema}))


def default_tokens() -> int:
    """What `refold init` sets up for Claude Code and Codex."""
    return expand_tokens() + _count(expand_tool.INSTRUCTIONS)


def tokens_in(body: bytes, tools: list[Json]) -> int:
    """What a request carries. A client's own framing is left out."""
    # A client may escape the dots of the first sentence, so the instructions are known by their last words.
    said = [text for text in (expand_tool.INSTRUCTIONS, expand_tool.USE_A_PATH) if text[-40:].encode() in body]
    return sum(map(_count, [*said, *map(_spell, _ours(tools))]))


def _ours(tools: list[Json], namespace: str = "") -> Iterator[Json]:
    for tool in tools:
        name = str((object_at(tool, "function") or tool).get("name"))
        if "tools" in tool:
            yield from _ours(objects(tool["tools"]), name)
        elif tool.get("defer_loading"):
            continue
        elif "refold" in namespace + name or (name.endswith("expand") and offers_expand([tool], namespace)):
            yield tool

"""Cursor's hook, which can replace only an MCP tool's result."""

import json

from refold.server import limits
from ..caller import Caller
from ..calls import Call
from .core import Hook, Json


def answer(caller: Caller, event: Json) -> Json:
    hook, tool = Hook(caller, event.get("conversation_id", "")), event["tool_name"]
    arguments, name, blocks = _parsed(event["tool_input"]), tool.removeprefix("MCP:"), None
    result = _parsed(event.get("tool_output"))
    if name != tool and isinstance(result, dict) and not result.get("isError") and "structuredContent" not in result:
        # Its limit is not documented, so the usual one is assumed.
        blocks = hook.fold_blocks(Call(tool=name, arguments=arguments, limit=limits.CODEX), result.get("content", []))
    changes = {
        "updated_mcp_tool_output": result | {"content": blocks} if blocks and isinstance(result, dict) else None,
        "additional_context": hook.finish(name, arguments),
    }
    return {key: value for key, value in changes.items() if value}


def _parsed(value: object) -> object:
    """An object may come as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value

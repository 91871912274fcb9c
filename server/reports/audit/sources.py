"""Names what put a text into the context. A name never holds a call's arguments."""

import re
from collections.abc import Iterator, Sequence

from refold.engine import Use, view
from refold.engine.hints.commands import classify
from refold.server.ways.conversation import origins
from refold.server.ways.conversation.apis import Json, ToolUse, objects
from .turns import strings_in

PREFIX, USER, MODEL, INPUTS = "fixed prefix", "your words", "the model's words", "calls' inputs"
READS, SEARCHES, RUNS, DIFFS, OTHER = "file reads", "searches", "runs", "diffs", "other tools"
SERVER = "MCP server "

_BY_USE = {Use.READ: READS, Use.FILE: READS, Use.ITEMS: SEARCHES, Use.DIFF: DIFFS}
# Besides cutting its middle, a client may save a result to a file, or drop its end.
_REPLACED = re.compile(
    r"(?:Exit code \d+\n)?<persisted-output>|Error: result \([^)\n]*\) exceeds maximum"
    r"|(?s:.{0,400}?)(?m:^)Warning: truncated output"
)


def of_result(call: ToolUse | None) -> str:
    origin = origins.origin_of(call)
    if server := server_of(call):
        return SERVER + server
    if origin is None:
        return OTHER
    if origin.call.command is None:
        return READS if origin.is_read else SEARCHES
    return _BY_USE.get(classify(origin.call.command).use, RUNS)


def server_of(call: ToolUse | None) -> str | None:
    """The MCP server that a call, or the script in it, went to."""
    names = (call.namespace, call.name, origins.read(call).call.tool) if call else ()
    return next((name.split("__")[1][:64] for name in names if name.startswith("mcp__")), None)


def servers_called(call: ToolUse | None) -> set[str]:
    """As `server_of`, with every server that a script names, and one whose resources are read."""
    script = call.input if call and call.name == "exec" and isinstance(call.input, str) else ""
    arguments = call.input if call and isinstance(call.input, dict) and "McpResource" in call.name else {}
    named = {server_of(call), arguments.get("server") and str(arguments["server"])}
    return {server_key(name) for name in (*named, *re.findall(r"\bmcp__(\w{1,64}?)__", script)) if name}


def server_key(name: str) -> str:
    """Clients respell a server's name inside its tools' names."""
    return re.sub(r"[^a-z0-9]", "_", name.lower())


def tool_of(call: ToolUse | None) -> str:
    """A command's program, or a tool's name."""
    asked = origins.read(call).call
    return asked.tool[:100] if asked.command is None else classify(asked.command).name or "a command"


def was_cut(text: str) -> bool:
    return bool(_REPLACED.match(text) or ("truncated" in text and view.CLIENTS_CUT.search(text)))


def words_in(messages: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """All but the results, each text with its source."""
    for message in messages:
        role, content = message.get("role"), message.get("content")
        source = PREFIX if role in ("developer", "system") else USER if role == "user" else MODEL
        if isinstance(content, str):
            yield source, content
        for part in (message, *objects(content)):
            if part.get("type") == "tool_use" or str(part.get("type")).endswith("_call"):
                yield INPUTS, "\n".join(strings_in([part.get(key) for key in ("input", "arguments", "action")]))
            elif isinstance(text := part.get("text", part.get("thinking")), str):
                yield source, text

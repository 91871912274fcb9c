"""What pi's extension asks. A reply holds the fields of the result that change."""

import re

from refold.server import limits
from ..caller import Caller
from ..calls import Call
from . import saved
from .core import Hook, Json, with_mail

# A command that was stopped has no structured result: its text is all there is.
_STOPPED = re.compile(r"(?:\n\n\[Showing .* Full output: (.+)\])?\n\n(Command (?:timed out|aborted).*)\Z")


def answer(caller: Caller, event: Json) -> Json:
    hook = Hook(caller, event["session"])
    if event["type"] != "tool_result":
        return {}
    # A script's call is read by the script.
    if event.get("parentToolCallId") or not hook.is_first(event["toolCallId"]):
        return {}
    tool, arguments, blocks, folded = event["toolName"], event["input"], event["content"], None
    whole = event.get("structuredContent") or {}
    if tool in ("bash", "powershell") and "exit_code" in whole:
        code = whole["exit_code"]
        if view := _fold(hook, Call(arguments["command"], exit_code=code or None, limit=limits.PI_SHELL), event):
            folded = [{"type": "text", "text": view + (f"\nCommand exited with code {code}" if code else "")}]
    elif tool in ("bash", "powershell") and (stopped := _STOPPED.search(text := blocks[0]["text"])):
        call, shown, path = Call(arguments["command"], limit=limits.PI_SHELL), text[: stopped.start()], stopped[1]
        if view := hook.fold(call, _saved(hook, path), shown=shown) if path else hook.fold(call, shown):
            folded = [{"type": "text", "text": f"{view}\n{stopped[2]}"}]
    elif (tool.startswith("mcp__") or tool in ("grep", "find")) and not event["isError"]:
        call = Call(tool="glob" if tool == "find" else tool, arguments=arguments, limit=limits.PI)
        if not (event.get("details") or {}).get("fullOutputPath"):
            folded = hook.fold_blocks(call, blocks)
        elif view := _fold(hook, call, event):
            folded = [{"type": "text", "text": view}, *(block for block in blocks if block["type"] != "text")]
    return with_mail(folded, blocks, hook.finish(tool, arguments))


def _fold(hook: Hook, call: Call, event: Json) -> str | None:
    if path := (event.get("details") or {}).get("fullOutputPath"):
        return hook.fold(call, _saved(hook, path), shown=event["content"][0]["text"])
    return hook.fold(call, event["structuredContent"]["output"])


def _saved(hook: Hook, path: str) -> str | None:
    return saved.read(path, saved.temp_folder(hook.caller.environ), "pi-*")

"""The hook of GitHub Copilot CLI, and of VS Code's agent, which is the same program."""

import json
import re

from refold.server import limits
from ..caller import Caller
from ..calls import Call
from . import saved
from .core import Hook, Json

_SAVED_NOTICE = re.compile(r"Output too large to read at once \([^)\n]*\)\. Saved to: (.+)\n")
_STATUS = re.compile(r"\n<[^<>\n]* with exit code (-?\d+)>\Z")


def answer(caller: Caller, event: Json) -> Json:
    tool, given, result = event["toolName"], event["toolArgs"], event["toolResult"]
    arguments = json.loads(given) if isinstance(given, str) and given.startswith("{") else given
    # Nothing says which agent called, and the built-in subagents have no server's tools. An MCP tool is SERVER-TOOL.
    hook = Hook(caller, event["sessionId"], may_lack_tools="-" not in tool)
    text, view = result["textResultForLlm"], None
    if tool in ("bash", "powershell") and (status := _STATUS.search(text)):
        call = Call(arguments["command"], exit_code=int(status[1]) or None, limit=limits.COPILOT.without(status[0]))
        view = _fold(hook, call, text.removesuffix(status[0]))
        view = view and view.removesuffix("\n") + status[0]
    elif "-" in tool or tool in ("grep", "glob"):
        view = _fold(hook, Call(tool=tool, arguments=arguments, limit=limits.COPILOT), text)
    changes = {
        "modifiedResult": view and result | {"textResultForLlm": view},
        "additionalContext": hook.finish(tool, arguments),
    }
    return {key: value for key, value in changes.items() if value}


def _fold(hook: Hook, call: Call, text: str) -> str | None:
    if notice := _SAVED_NOTICE.match(text):
        whole = saved.read(notice[1], saved.temp_folder(hook.caller.environ), "*copilot-tool-output-*")
        return hook.fold(call, whole, shown=text)
    return hook.fold(call, text)

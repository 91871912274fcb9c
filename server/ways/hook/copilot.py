"""The hook of GitHub Copilot CLI, and of VS Code's agent, which is the same program."""

import json
import re

from refold.server import limits
from ..caller import Caller
from ..calls import Call
from ..marks import Marks
from . import saved
from .core import Hook, Json

_SAVED_NOTICE = re.compile(r"Output too large to read at once \([^)\n]*\)\. Saved to: (.+)\n")
_STATUS = re.compile(r"(?:\A|\n)<[^<>\n]*shellId: ([^\s<>]+)[^<>\n]*?(?: with exit code (-?\d+))?>\Z")


def answer(caller: Caller, event: Json) -> Json:
    tool, given, result = event["toolName"], event["toolArgs"], event["toolResult"]
    arguments = json.loads(given) if isinstance(given, str) and given.startswith("{") else given
    # Nothing says which agent called, and the built-in subagents have no server's tools. An MCP tool is SERVER-TOOL.
    hook = Hook(caller, event["sessionId"], may_lack_tools="-" not in tool)
    text, view = result["textResultForLlm"], None
    if tool in ("bash", "powershell", "read_bash", "read_powershell"):
        view = _shell(hook, arguments.get("command"), text)
    elif "-" in tool or tool in ("grep", "rg", "glob"):
        call = Call(tool="grep" if tool == "rg" else tool, arguments=arguments, limit=hook.limit(limits.COPILOT))
        view = _fold(hook, call, text)
    changes = {
        "modifiedResult": view and result | {"textResultForLlm": view},
        "additionalContext": hook.finish(tool, arguments),
    }
    return {key: value for key, value in changes.items() if value}


def _shell(hook: Hook, command: str | None, text: str) -> str | None:
    """A command that runs on is remembered, since later reads of its output name only its shell."""
    if not (status := _STATUS.search(text)):
        return None
    running, shell, code = Marks(hook.caller.home, "shells"), f"{hook.session} {status[1]}", status[2]
    command = command or running.get(shell)
    if not command:
        return None
    running.drop(shell)
    if code is None:
        running.put(shell, command)
    call = Call(command, exit_code=int(code or 0) or None, limit=hook.limit(limits.COPILOT).without(status[0]))
    view = _fold(hook, call, text.removesuffix(status[0]))
    return view and view.removesuffix("\n") + status[0]


def _fold(hook: Hook, call: Call, text: str) -> str | None:
    if notice := _SAVED_NOTICE.match(text):
        whole = saved.read(notice[1], saved.temp_folder(hook.caller.environ), "*copilot-tool-output-*")
        return hook.fold(call, whole, shown=text)
    return hook.fold(call, text)

"""What OpenCode's plugin asks. Each reply holds the fields of the result that change."""

import re
from pathlib import Path

from refold.server import limits
from ..caller import Caller
from ..calls import Call
from . import saved
from .core import Hook, Json, with_mail

_REMARKS = re.compile(r"\n\n<(\w+_metadata)>\n[^<]*</\1>\Z")  # such as that the command timed out
_TIMED_OUT = re.compile(r"\n\nCommand exceeded timeout .*\Z")
_SAVED_NOTICE = re.compile(r"\n\[showing [^;\n]*; full output saved to (.+)\]\Z")
_OWN_TOOLS = ("shell", "read", "edit", "write", "patch", "grep", "glob")


def answer(caller: Caller, event: Json) -> Json:
    # A subagent has a session of its own, and its definition may leave out our tools.
    hook = Hook(caller, event["sessionID"], may_lack_tools=event.get("agent", "build") not in ("build", "plan"))
    if "tool" not in event or not hook.is_first(event.get("callID") or event.get("id")):
        return {}
    return (_of_version_1 if "callID" in event else _of_version_2)(hook, event["tool"], event)


def _of_version_1(hook: Hook, tool: str, event: Json) -> Json:
    result, arguments = event["result"], event["args"]
    call = Call(tool=tool, arguments=arguments, limit=hook.limit(limits.OPENCODE))
    if "content" in result:  # an MCP tool's
        blocks = None if result.get("isError") else hook.fold_blocks(call, result["content"])
        return with_mail(blocks, result["content"], hook.finish(tool, arguments))
    text, about, view = result["output"], result.get("metadata") or {}, None
    if tool == "bash":
        remarks = found[0] if (found := _REMARKS.search(text)) else ""
        view = _shell(hook, arguments, about, text.removesuffix(remarks), about.get("outputPath"))
        status = f"Exited with code {about['exit']}" if about.get("exit") else ""
        view = view and view.removesuffix("\n") + f"\n{status}{remarks}"
    elif tool in ("grep", "glob"):
        view = hook.fold(call, text)
    mail = hook.finish(tool, arguments)
    return {"output": "\n\n".join(filter(None, [view or text, mail]))} if view or mail else {}


def _of_version_2(hook: Hook, tool: str, event: Json) -> Json:
    """Other servers' tools are left alone: here they are called by scripts, which the model does not read."""
    if event["status"] != "completed" or not (tool in _OWN_TOOLS or tool.startswith("refold_")):
        return {}
    result, arguments, folded = event["result"], event["input"], None
    blocks = [{"type": "text", "text": given}] if isinstance(given := result["content"], str) else given
    about = result.get("metadata") or {}
    if tool == "shell" and (about.get("exit") is not None or about.get("timeout")):
        remark = found[0] if (found := _TIMED_OUT.search(blocks[0]["text"])) else ""
        notice = _SAVED_NOTICE.search(text := blocks[0]["text"].removesuffix(remark))
        view = _shell(hook, arguments, about, text, notice[1] if notice else None)
        folded = [blocks[0] | {"text": view + remark}, *blocks[1:]] if view else None
    elif tool in ("grep", "glob"):
        folded = hook.fold_blocks(Call(tool=tool, arguments=arguments, limit=hook.limit(limits.OPENCODE)), blocks)
    return with_mail(folded, blocks, hook.finish(tool, arguments))


def _shell(hook: Hook, arguments: Json, about: Json, text: str, path: str | None) -> str | None:
    call = Call(arguments["command"], exit_code=about.get("exit") or None, limit=hook.limit(limits.OPENCODE))
    if not about.get("truncated"):
        return hook.fold(call, text)
    data = Path(hook.caller.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")
    return hook.fold(call, saved.read(path, data, "tool-output/*", "shell/*/*.out") if path else None, shown=text)

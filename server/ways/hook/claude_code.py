"""Claude Code's hooks. They call a tool of the running server, so no process starts."""

import glob
import json
import re
from typing import Any

from refold.server import limits
from refold.server.clients import claude_folder
from .. import claude, other_hooks
from ..caller import Caller
from ..calls import Call
from . import saved
from .background import BackgroundJobs
from .core import Hook, Json

TOOL = claude.HOOK_TOOL
# The client fills these in, and sends an object as JSON text.
INPUT = {
    "event": "${hook_event_name}",
    "call": "${tool_use_id}",
    "tool": "${tool_name}",
    "input": "${tool_input}",
    "response": "${tool_response}",
    "session": "${session_id}",
    "agent": "${agent_id}",
    "role": "${agent_type}",
}
_SHELLS = ("Bash", "PowerShell")
_AFTER = "^(Bash|PowerShell|Grep|Glob|Edit|Write|NotebookEdit|mcp__.*)$"  # an edit is noted, and brings mail
# A hook on the prompt has nothing to do, but makes the client wait for the server before its first request.
MATCHERS = {"UserPromptSubmit": "", "PreToolUse": "^Bash$", "PostToolUse": _AFTER, "PostToolUseFailure": _AFTER}
_SAVED_NOTICE = re.compile(
    r"Error: result \([^)\n]*\) exceeds maximum allowed tokens\. Output has been saved to (.+)\.\n"
)


def answer(caller: Caller, event: Json) -> Json:
    name, session, agent, tool, call = (event.get(key, "") for key in ("event", "session", "agent", "tool", "call"))
    if not (name and tool):
        return {}
    hook = Hook(caller, session, agent, may_lack_tools=bool(agent or event.get("role")))
    arguments, jobs = json.loads(event["input"]), BackgroundJobs(caller.home)
    is_shared = other_hooks.cover(caller.service.settings.root, tool, caller.environ)
    if name == "PreToolUse":
        if tool in _SHELLS:
            jobs.announce(call, session, arguments["command"], in_background=bool(arguments.get("run_in_background")))
            if is_shared:
                claude.fold_all_file().touch()
            else:
                claude.fold_all_file().unlink(missing_ok=True)
        return {}
    if not hook.is_first(call):
        return {}
    response = event.get("response", "")
    if tool in _SHELLS:
        jobs.end(call, json.loads(response).get("backgroundTaskId") if response else None)
    output = _replacement(hook, tool, arguments, response) if name == "PostToolUse" and not is_shared else None
    changes = {"updatedToolOutput": output, "additionalContext": hook.finish(tool, arguments)}
    given = {key: value for key, value in changes.items() if value}
    return {"hookSpecificOutput": {"hookEventName": name, **given}} if given else {}


def _replacement(hook: Hook, tool: str, arguments: Json, response: str) -> Any:
    if tool in _SHELLS:
        return _shell(hook, arguments["command"], json.loads(response))
    if tool in ("Grep", "Glob"):
        return _search(hook, Call(tool=tool, arguments=arguments, limit=limits.CLAUDE_SEARCH), json.loads(response))
    if tool.startswith("mcp__"):
        return _mcp(hook, Call(tool=tool, arguments=arguments, limit=hook.limit(limits.CLAUDE_MCP)), response)
    return None


def _shell(hook: Hook, command: str, response: Json) -> Json | None:
    path = response.get("persistedOutputPath")
    text = None if response.get("isImage") else _saved(hook, path) if path else response["stdout"]
    # No exit code is passed: `pytest | tail` succeeds whatever the tests did.
    view = hook.fold(Call(command, limit=claude.shell_limit(hook.caller.service.settings.root, failed=False)), text)
    # With the saved file's path, the client would show only a preview of the view.
    kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
    return kept | {"stdout": view} if view else None


def _search(hook: Hook, call: Call, response: Json) -> Json | None:
    if content := response.get("content"):
        view = hook.fold(call, content)
        return response | {"content": view} if view else None
    view = hook.fold(call, "\n".join(response["filenames"]))
    return response | {"filenames": [view.removesuffix("\n")]} if view else None


def _mcp(hook: Hook, call: Call, response: str) -> Any:
    if notice := _SAVED_NOTICE.match(response):
        return hook.fold(call, _saved(hook, notice[1]), shown=response)
    blocks = _blocks(response)
    return hook.fold_blocks(call, blocks) if blocks else hook.fold(call, response)


def _saved(hook: Hook, path: str) -> str | None:
    return saved.read(path, claude_folder() / "projects", f"*/{glob.escape(hook.session)}/tool-results/*")


def _blocks(response: str) -> list[Json] | None:
    """A result's content blocks. Structured content arrives as plain text instead."""
    try:
        blocks = json.loads(response) if response.startswith("[") else None
    except ValueError:
        return None
    kinds = ("text", "image", "audio", "document", "resource", "resource_link")
    return blocks if blocks and all(isinstance(b, dict) and b.get("type") in kinds for b in blocks) else None

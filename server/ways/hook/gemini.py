"""Gemini CLI's hooks. A result can only be replaced by a tail call to another tool, or by an error.

A tail call that fails loses the output. So one is made only when it is sure to run, and to find its view.
"""

import os
import re
import sys
import time
import tomllib
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

from refold.server import clients, limits
from ..caller import Caller
from ..calls import Call
from .core import Hook, Json

_SHELL, _SUBAGENT, _EXPAND = "run_shell_command", "invoke_agent", "mcp_refold_expand"
MATCHERS = {"BeforeTool": f"^{_SUBAGENT}$", "AfterTool": ".*"}
_WRAPPED = re.compile(r"\A<untrusted_context[^>\n]*>\n|\n</untrusted_context>\Z")
_STATUS = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*){1,4}\Z")
_NARROWS_TOOLS = re.compile(r'"(?:excludeTools|includeTools|exclude|core|policyPaths|adminPolicyPaths)"\s*:')
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}
_TO_COLLECT = 5  # seconds


class TailCalls:
    """The views that wait in this server for its client's tail call to `expand`."""

    def __init__(self) -> None:
        self.is_offered = False  # the client has listed our tools
        self.subagents = 0  # in progress. One may lack our tools, and its calls look like any other.
        self._waiting: dict[str, tuple[float, str]] = {}

    def can_run(self) -> bool:
        has_failed = any(time.monotonic() - since > _TO_COLLECT for since, _ in list(self._waiting.values()))
        return self.is_offered and not self.subagents and not has_failed

    def leave(self, view: str) -> str:
        self._waiting[id := f"v_{os.urandom(8).hex()}"] = time.monotonic(), view
        return id

    def collect(self, id: object) -> str | None:
        return self._waiting.pop(str(id), (0, None))[1]


TAIL_CALLS = TailCalls()


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def answer(caller: Caller, event: Json) -> Json:
    tool, arguments, is_after = event["tool_name"], event["tool_input"], event["hook_event_name"] == "AfterTool"
    if tool == _SUBAGENT and caller.is_our_client:
        TAIL_CALLS.subagents = max(TAIL_CALLS.subagents + (-1 if is_after else 1), 0)
    if not is_after:
        return {}
    by_tail_call = caller.is_our_client and TAIL_CALLS.can_run() and _is_allowed(caller, Path(event["cwd"]))
    hook = Hook(caller, event["session_id"], may_lack_tools=not by_tail_call)
    response, view = event["tool_response"], None
    if tool == _SHELL and not response.get("error"):
        view = _shell(hook, arguments["command"], response["llmContent"], failures_only=not by_tail_call)
    elif tool.startswith("mcp_") and by_tail_call and not response.get("error") and tool != _EXPAND:
        name = (event.get("mcp_context") or {}).get("tool_name") or tool
        view = _mcp(hook, Call(tool=name, arguments=arguments, limit=hook.limit(limits.GEMINI)), response["llmContent"])
    if view and not by_tail_call:
        return {"decision": "deny", "reason": view}
    if view:  # the hook is called again for the tail call, which then brings the mail
        changes: Json = {"tailToolCallRequest": {"name": _EXPAND, "args": {"id": TAIL_CALLS.leave(view)}}}
    elif not response.get("error") and (mail := hook.finish(tool, arguments)):  # with an error, it would be dropped
        changes = {"additionalContext": mail}
    else:
        return {}
    return {"hookSpecificOutput": {"hookEventName": "AfterTool", **changes}}


def _shell(hook: Hook, command: str, content: str, *, failures_only: bool) -> str | None:
    text = _WRAPPED.sub("", content)
    status = _STATUS.search(text[-500:])
    if not status or not text.startswith("Output: "):
        return None
    code = int(found[1]) if (found := re.search(r"\nExit Code: (\d+)", status[0])) else None
    if failures_only and not code:
        return None
    call = Call(command, exit_code=code, limit=hook.limit(limits.GEMINI).without(status[0]))
    view = hook.fold(call, text.removeprefix("Output: ").removesuffix(status[0]))
    return view and view.removesuffix("\n") + status[0]


def _mcp(hook: Hook, call: Call, parts: list[Json]) -> str | None:
    if not all("text" in part for part in parts):  # a tail call could not carry a picture
        return None
    return hook.fold(call, "\n".join(_WRAPPED.sub("", part["text"]) for part in parts))


def _is_allowed(caller: Caller, project: Path) -> bool:
    """Whether our rule for `expand` stands, and no setting or other rule might outweigh it."""
    ours = folder(caller.environ)
    system = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"))
    settings = [top / "settings.json" for top in (ours, project / ".gemini", system)]
    if moved := caller.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"):
        settings.append(Path(moved))
    if any(file.is_file() and _NARROWS_TOOLS.search(file.read_text("utf-8", "replace")) for file in settings):
        return False
    if clients.values_of("--policy", "--admin-policy"):
        return False
    policies = [file for top in settings for file in top.with_name("policies").glob("*.toml")]
    rules = [rule for file in policies for rule in tomllib.loads(file.read_text("utf-8-sig")).get("rule", [])]
    has_ours = any(ours.glob("policies/refold-*.toml"))
    return has_ours and all(rule.get("decision") == "allow" for rule in rules if _may_match(rule))


def _may_match(rule: Json) -> bool:
    tools = rule.get("toolName", "*")
    names = [tools] if isinstance(tools, str) else tools
    is_for_commands = "commandPrefix" in rule or "commandRegex" in rule
    names_ours = any(fnmatch(ours, name) for name in names for ours in ("expand", _EXPAND))
    return names_ours and fnmatch("refold", rule.get("mcpName", "*")) and not is_for_commands

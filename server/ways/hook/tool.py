"""The tool behind Claude Code's post-tool hook. It answers with the result that the model should see."""

import json
import logging
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from refold.server import limits
from refold.server.service import Service
from .. import claude
from ..calls import Call, terms_of
from . import saved

if TYPE_CHECKING:
    from mcp.server import MCPServer

log = logging.getLogger("refold")

TOOL = "post_tool_hook"
# The client fills these in, and sends an object as JSON text.
INPUT = {
    "tool": "${tool_name}",
    "input": "${tool_input}",
    "response": "${tool_response}",
    "session": "${session_id}",
    "agent": "${agent_id}",
    "role": "${agent_type}",
}
_NO_CHANGE = "{}"
_SAVED_NOTICE = re.compile(
    r"Error: result \([^)\n]*\) exceeds maximum allowed tokens\. Output has been saved to (.+)\.\n"
)


def add_hook_tool(server: "MCPServer", service: Service) -> None:
    from anyio import to_thread

    @server.tool(name=TOOL, structured_output=False)
    async def post_tool_hook(
        tool: str = "", input: str = "", response: str = "", session: str = "", agent: str = "", role: str = ""
    ) -> str:
        hook = _Hook(service.current(), session, agent or session, may_lack_tools=bool(agent or role))
        return await to_thread.run_sync(hook.answer, tool, input, response, abandon_on_cancel=True)


@dataclass
class _Hook:
    service: Service
    session: str
    agent: str
    may_lack_tools: bool  # a subagent, or a named agent, has only those that its definition lists

    def answer(self, tool: str, input: str, response: str) -> str:
        from refold.server.tools import valid_unicode

        try:
            arguments = json.loads(input)
            if tool == "Bash":
                output = self._shell(arguments["command"], json.loads(response))
            elif tool.startswith("mcp__"):
                call = Call(tool=tool, arguments=arguments, limit=limits.CLAUDE_MCP, may_omit=not self.may_lack_tools)
                output = self._mcp(call, response)
            else:
                output = None
        except Exception as error:
            log.warning("the hook let a result through unchanged: %r", error)
            return _NO_CHANGE
        if output is None:
            return _NO_CHANGE
        reply = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}
        return valid_unicode(json.dumps(reply, ensure_ascii=False))

    def _shell(self, command: str, response: dict[str, Any]) -> Any:
        if task := response.get("backgroundTaskId"):
            saved.mark_background(self.service.settings.home, task)
        path = response.get("persistedOutputPath")
        text = saved.read(path, self.session) if path else response["stdout"]
        if text is None or response.get("isImage"):
            self.service.record("hook", reason="protected", command=command, agent=self.agent)
            return None
        # No exit code is passed: `pytest | tail` succeeds whatever the tests did.
        view = self._fold(Call(command, limit=claude.shell_limit(self.service.settings.root, failed=False)), text)
        # With the saved file's path, the client would show only a preview of the view.
        kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
        return view and kept | {"stdout": view}

    def _mcp(self, call: Call, response: str) -> Any:
        if notice := _SAVED_NOTICE.match(response):
            text = saved.read(notice[1], self.session)
            return self._fold(call, text, shown=response) if text else None
        blocks = _blocks(response)
        if blocks is None:
            return self._fold(call, response)
        views = [self._fold(call, block["text"]) if block["type"] == "text" else None for block in blocks]
        folded = [block | {"text": view} if view else block for block, view in zip(blocks, views, strict=True)]
        return folded if any(views) else None

    def _fold(self, call: Call, text: str, shown: str | None = None) -> str | None:
        """`shown` is what the client put in the text's place."""
        options, delivered = terms_of(call, text, self.service.defaults)
        result = self.service.preview(text, "hook", options)
        # Where only a cut would fit, the file that the client saves is this agent's way back.
        is_too_long = result.compressed and call.limit and call.limit.cut(result.text)
        if not call.may_omit and (result.omitted or is_too_long):
            self.service.record("hook", reason="protected", agent=self.agent)
            return None
        self.service.record_fold(result, "hook", delivered=shown or delivered, command=call.command, agent=self.agent)
        if not result.compressed:
            return None
        return claude.with_way_back(result) if self.may_lack_tools else result.text


def _blocks(response: str) -> list[dict[str, Any]] | None:
    """A result's content blocks. Structured content arrives as plain text instead."""
    try:
        blocks = json.loads(response) if response.startswith("[") else None
    except ValueError:
        return None
    kinds = ("text", "image", "audio", "document", "resource", "resource_link")
    return blocks if blocks and all(isinstance(b, dict) and b.get("type") in kinds for b in blocks) else None

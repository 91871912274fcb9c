"""The tool behind Claude Code's post-tool hook. It answers with the result that the model should see."""

import json
from typing import TYPE_CHECKING, Any

from ..service import Service

if TYPE_CHECKING:
    from mcp.server import MCPServer

TOOL = "post_tool_hook"


def add_hook_tool(server: "MCPServer", service: Service) -> None:
    @server.tool(name=TOOL, description="Called by the client's hook. Not for agents.", structured_output=False)
    def post_tool_hook(tool: str = "", input: Any = None, response: Any = None) -> str:
        if tool != "Bash" or not isinstance(response, dict) or response.get("persistedOutputPath"):
            return "{}"
        result = service.fold(response["stdout"], "hook", asked=False, command=input["command"])
        if not result.compressed:
            return "{}"
        output = response | {"stdout": result.text}
        return json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}})

"""Each way in tells the engine which files the agent just edited."""

import json
import os

import pytest
from history_support import Agent
from mcp import Client
from support import refold_here
from ways_support import failing_run

from refold.engine import pipeline
from refold.server import settings
from refold.server.history import History
from refold.server.mcp import app
from refold.server.service import Service
from refold.server.ways.caller import Caller
from refold.server.ways.hook import adapters, prefix
from refold.server.ways.run import folding

RUN, PYTEST = failing_run(), {"command": "pytest"}
PATCH = "*** Begin Patch\n*** Update File: src/new cart.py\n@@\n-a\n+b\n*** Add File: tax.py\n+c\n*** End Patch\n"


@pytest.fixture
def focus(monkeypatch):
    """The focus of each fold."""
    given, fold = [], pipeline.fold

    def watched(text, store, options):
        given.append(list(options.focus))
        return fold(text, store, options)

    monkeypatch.setattr(pipeline, "fold", watched)
    return given


@pytest.fixture
def caller(home):
    return Caller(Service(settings.load()), home, {"CLAUDE_CODE_SESSION_ID": "s"})


@pytest.mark.parametrize("api", ["anthropic", "responses", "chat"])
def test_history_names_recent_edits_newest_first_and_later_ones_change_no_view(store, focus, api):
    agent = Agent(History(store).fold, api)
    agent.call("Edit", {"file_path": "old.py"}, "ok")
    agent.idle(10)
    agent.call("Write", {"file_path": "a.py", "content": PATCH}, "ok")
    agent.call("edit", {"filePath": "b.py"}, "ok")
    agent.call("Edit", {"file_path": "a.py"}, "ok")
    agent.read("read.py", "ok")
    agent.call("str_replace_based_edit_tool", {"command": "view", "path": "viewed.py"}, "ok")
    view = agent.run("pytest", RUN)
    agent.fold = History(store).fold
    agent.call("Edit", {"file_path": "later.py"}, "ok")
    assert focus == [["a.py", "b.py"]] and agent.results[-2] == view


@pytest.mark.parametrize(
    "items",
    [
        [{"type": "custom_tool_call", "name": "apply_patch", "input": PATCH}],
        [{"type": "function_call", "name": "apply_patch", "arguments": json.dumps({"input": PATCH})}],
        [{"type": "local_shell_call", "action": {"command": ["apply_patch", PATCH]}}],
        [{"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": f"apply_patch <<E\n{PATCH}E"})}],
        [{"type": "custom_tool_call", "name": "exec", "input": f"await tools.apply_patch({json.dumps(PATCH)})"}],
        [{"type": "apply_patch_call", "operation": {"path": path}} for path in ("tax.py", "src/new cart.py")],
    ],
    ids=["custom", "function", "words", "here-document", "script", "built-in"],
)
def test_a_patch_names_its_files_in_each_form(store, focus, items):
    agent = Agent(History(store).fold, "responses")
    agent.history += [item | {"call_id": "patch"} for item in items]
    agent.run("pytest", RUN)
    assert focus == [["src/new cart.py", "tax.py"]]


def claude_code(tool, input, session):
    event = {"tool": tool.title(), "input": json.dumps(input), "response": json.dumps({"stdout": RUN})}
    return event | {"event": "PostToolUse", "session": session}


def opencode(tool, input, session):
    return {"sessionID": session, "callID": "", "tool": tool, "args": input, "result": {"output": RUN}}


def pi(tool, input, session):
    event = {"type": "tool_result", "session": session, "toolCallId": "", "toolName": tool, "input": input}
    return event | {"content": [], "structuredContent": {"exit_code": 1, "output": RUN}}


def copilot(tool, input, session):
    result = {"textResultForLlm": f"{RUN}<shellId: 0 completed with exit code 1>"}
    return {"sessionId": session, "toolName": tool, "toolArgs": input, "toolResult": result}


def gemini(tool, input, session):
    event = {"hook_event_name": "AfterTool", "session_id": session, "tool_input": input}
    name = {"bash": "run_shell_command", "edit": "replace"}[tool]
    return event | {"tool_name": name, "tool_response": {"llmContent": f"Output: {RUN}\nExit Code: 1"}}


@pytest.mark.parametrize("event", [claude_code, opencode, pi, copilot, gemini])
def test_a_hook_names_the_edits_of_its_own_session(caller, focus, event):
    client = event.__name__.replace("_", "-")
    for path, session in (("a.py", "s"), ("b.py", "s"), ("theirs.py", "other"), ("a.py", "s")):
        adapters.reply(caller, client, event("edit", {"path": path}, session))
    adapters.reply(caller, client, event("bash", PYTEST, "s"))
    assert focus == [["a.py", "b.py"]]


def test_the_prefix_and_run_have_the_hooks_notes_until_those_expire(caller, focus, home):
    adapters.reply(caller, "claude-code", claude_code("write", {"file_path": "a.py"}, "s"))
    prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode())
    folding.fold(caller, "pytest", "", "1", "0", "0", RUN.encode())
    (note,) = (home / "marks/edited").iterdir()
    os.utime(note, (0, note.stat().st_mtime - 21 * 60))
    prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode())
    assert focus == [["a.py"], ["a.py"], []] and not note.exists()


@pytest.mark.anyio
async def test_a_caller_names_them_to_the_tool_or_the_command(caller, focus, project):
    async with Client(app.build(caller.service, local=True)) as client:
        await client.call_tool("compress_text", {"text": RUN, "focus": ["a.py", "b.py"]})
    (project / "run.log").write_text(RUN)
    refold_here("compress", "run.log", "--focus", "a.py", "--focus", "b.py")
    assert focus == [["a.py", "b.py"]] * 2

"""Each client's events, in the shapes that the real ones send."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from ways_support import FAILURE, as_json, failing_run, records, the_view

from refold.server import clients, settings
from refold.server.install import adapters as installed
from refold.server.service import Service
from refold.server.ways.caller import Caller
from refold.server.ways.hook import adapters, gemini

RUN, PYTEST = failing_run(3000), {"command": "pytest -v"}
CUT = RUN[-4_000:]


@pytest.fixture
def ask(home):
    caller = Caller(Service(settings.load()), home, os.environ, is_our_client=True)
    return lambda client, event, **how: json.loads(adapters.reply(replace(caller, **how), client, event))


def text(content):
    return [{"type": "text", "text": content}]


def copilot(path):
    shown = f"Output too large to read at once (9 KB). Saved to: {path}\n\n<shellId: 0 completed with exit code 1>"
    return {"sessionId": "s", "toolName": "bash", "toolArgs": PYTEST, "toolResult": {"textResultForLlm": shown}}


def opencode_1(path):
    about = {"exit": 1, "truncated": True, "outputPath": path}
    call = {"sessionID": "s", "callID": path, "tool": "bash", "args": PYTEST}
    return call | {"result": {"output": CUT, "metadata": about}}


def opencode_2(path):
    content = text(f"{CUT}\n[showing lines 1-2 of 3; full output saved to {path}]") + text("Exited with code 1")
    call = {"sessionID": "s", "id": path, "tool": "shell", "input": PYTEST, "status": "completed"}
    return call | {"result": {"content": content, "metadata": {"exit": 1, "truncated": True}}}


def pi(path):
    call = {"type": "tool_result", "session": "s", "toolCallId": path, "toolName": "bash", "input": PYTEST}
    return call | {"content": text(CUT), "details": {"fullOutputPath": path}, "structuredContent": {"exit_code": 1}}


@pytest.mark.parametrize(
    ("client", "event", "place"),
    [
        ("copilot", copilot, "$TMPDIR/1-copilot-tool-output-2.txt"),
        ("opencode", opencode_1, "$XDG_DATA_HOME/opencode/tool-output/tool_1"),
        ("opencode", opencode_2, "$XDG_DATA_HOME/opencode/shell/global/sh_1.out"),
        ("pi", pi, "$TMPDIR/pi-bash-1.log"),
    ],
)
def test_the_clients_own_saved_file_is_folded_and_no_other(ask, user, store, monkeypatch, client, event, place):
    monkeypatch.setenv("XDG_DATA_HOME", str(user))
    path, other = os.path.expandvars(place), user / os.path.basename(place)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    other.write_bytes(RUN.encode())
    assert ask(client, event(str(other))) == {}
    other.rename(path)
    reply = ask(client, event(path))
    shown = reply.get("output") or reply.get("modifiedResult", {}).get("textResultForLlm")
    shown = shown or "\n".join(block["text"] for block in reply["content"])
    assert FAILURE in shown and "code 1" in shown[-20:] and store.get(the_view(shown).id).decode() == RUN


def test_copilot_folds_what_it_reads_from_a_running_command_by_that_commands_rules(ask):
    def call(tool, arguments, shown):
        event = copilot("") | {"toolName": tool, "toolArgs": arguments, "toolResult": {"textResultForLlm": shown}}
        return ask("copilot", event).get("modifiedResult", {}).get("textResultForLlm")

    for shell, command in enumerate(["pytest -v", "REFOLD_OFF=all pytest -v", "cat orders.py"]):
        assert not call("bash", {"command": command}, f"<command started in background with shellId: {shell}>")
    for status in ("<command with shellId: 0 is still running. Wait.>", "<shellId: 0 completed with exit code 1>"):
        shown = call("read_bash", {"shellId": "0"}, RUN + status)
        assert the_view(shown) and FAILURE in shown and shown.endswith(f"\n{status}")
    assert not any(call("read_bash", {}, f"{RUN}<shellId: {shell} completed with exit code 1>") for shell in "123")
    hits = "".join(f"src/billing/handlers/invoice.py:{number}:charge({number})\n" for number in range(200))
    assert not the_view(call("rg", {"pattern": "charge", "paths": "invoice.py"}, hits)).omitted


@pytest.mark.parametrize("client", ["pi", "opencode"])
def test_a_command_that_timed_out_is_folded_and_says_so(ask, client):
    if client == "pi":
        remark = "Command timed out after 9 seconds"
        event = pi("") | {"content": text(f"{RUN}\n\n{remark}"), "structuredContent": None, "isError": True}
    else:
        remark = "Command exceeded timeout of 9000 ms. Retry."
        event = opencode_2("") | {"result": {"content": text(f"{RUN}\n\n{remark}"), "metadata": {"timeout": True}}}
    shown = ask(client, event)["content"][0]["text"]
    assert the_view(shown) and FAILURE in shown and shown.endswith(f"\n{remark}")


def test_what_a_script_called_is_left_for_the_script(ask):
    event = pi("") | {"details": {}, "structuredContent": {"exit_code": 1, "output": RUN}}
    assert ask("pi", event) and not ask("pi", event | {"parentToolCallId": "script"})


@pytest.mark.parametrize(
    ("client", "compaction"),
    [("pi", {"type": "session_compact", "session": "s"}), ("opencode", {"sessionID": "s"})],
)
def test_a_repeat_stands_alone_and_an_older_plugins_events_are_ignored(ask, client, compaction, caplog):
    hits = text("".join(f"{n * 2654435761:x} was found in the {n}th place\n" for n in range(99)))
    event = pi("") | {"toolName": "mcp__a__find", "details": {}, "content": hits, "isError": False}
    if client == "opencode":
        event = opencode_1("") | {"tool": "a_find", "result": {"content": hits}}
    first = ask(client, event)
    assert ask(client, event) == first and "shown before" not in str(first)
    assert ask(client, compaction) == {} and not caplog.text


def test_cursor_replaces_only_an_mcp_result(ask):
    event = {
        "tool_name": "MCP:issues",
        "tool_input": "{}",
        "tool_output": json.dumps({"content": text(as_json(records()))}),
    }
    assert the_view(ask("cursor", event)["updated_mcp_tool_output"]["content"][0]["text"])
    assert not any(ask("cursor", event | {"tool_name": name}) for name in ("Shell", "MCP:read_file", "MCP:expand"))


@pytest.mark.skipif(sys.platform == "win32", reason="a tail call needs /proc or ps, to read Gemini's flags")
@pytest.mark.parametrize(
    "doubt", ["", "another server", "no rule", "a rule", "an admin's rule", "a setting", "a subagent", "a loss"]
)
def test_gemini_gets_a_tail_call_only_where_it_is_sure_to_run(ask, init, user, project, monkeypatch, doubt):
    monkeypatch.setattr(gemini, "TAIL_CALLS", waiting := gemini.TailCalls())
    waiting.is_offered = True
    base = {"hook_event_name": "AfterTool", "session_id": "s", "cwd": str(project), "tool_input": PYTEST}

    def after(status):
        content = f"<untrusted_context>\nOutput: {RUN}{status}\nProcess Group PGID: 7\n</untrusted_context>"
        event = base | {"tool_name": "run_shell_command", "tool_response": {"llmContent": content}}
        return ask("gemini", event, is_our_client=doubt != "another server")

    if doubt != "no rule":
        init("gemini", "--user")
    if doubt == "a rule":
        (user / ".gemini/policies/mine.toml").write_text('[[rule]]\ntoolName = "mcp_*"\ndecision = "ask_user"')
    if doubt == "an admin's rule":
        monkeypatch.setitem(gemini._SYSTEM, sys.platform, user / "system")
        (user / "system/policies").mkdir(parents=True)
        (user / "system/policies/all.toml").write_text('[[rule]]\nmcpName = "*"\ndecision = "deny"')
    if doubt == "a setting":
        (user / ".gemini/settings.json").write_text('{"tools": {"core": ["run_shell_command"]}}')
    if doubt == "a subagent":
        ask("gemini", base | {"hook_event_name": "BeforeTool", "tool_name": "invoke_agent"})
    if doubt == "a loss":
        monkeypatch.setattr(gemini, "_TO_COLLECT", -1)
        after("")
    reply = after("\nExit Code: 1")
    if doubt:
        assert reply["decision"] == "deny" and " expand ID " in reply["reason"] and after("") == {}
    shown = reply.get("reason") or waiting.collect(reply["hookSpecificOutput"]["tailToolCallRequest"]["args"]["id"])
    assert ("reason" in reply) == bool(doubt)
    assert FAILURE in shown and shown.endswith("\nExit Code: 1\nProcess Group PGID: 7")


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("ps"), reason="needs ps")
@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_a_clients_flags_are_seen_with_or_without_proc(monkeypatch, platform):
    command = [sys.executable, "-ISc", "print(flush=True); open(0).read()", "--policy", "strict.toml"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        monkeypatch.setattr(clients, "sys", SimpleNamespace(platform=platform))
        monkeypatch.setattr(os, "getppid", lambda: client.pid)
        assert clients.values_of("--policy") == ["strict.toml"] and not clients.values_of("--poli")


@pytest.mark.parametrize("client", ["gemini", "opencode", "copilot", "pi", "cursor", "unknown"])
def test_an_event_that_cannot_be_read_changes_nothing(ask, client):
    assert [ask(client, event) for event in (b"", b"\xff{", b"[]", b"{}")] == [{}] * 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_the_hooks_command_answers_and_is_silent_once_refold_is_gone(monkeypatch):
    def answer():
        event = copilot("") | {"toolResult": {"textResultForLlm": f"{RUN}<a>\n<shellId: 0 ended with exit code 1>"}}
        done = subprocess.run(installed.shell_line("copilot"), shell=True, input=json.dumps(event).encode(), stdout=-1)
        return done.returncode, FAILURE.encode() in done.stdout or done.stdout

    assert answer() == (0, True)
    monkeypatch.setattr(installed.handoff, "__file__", "/gone/handoff.py")
    assert answer() == (0, b"")

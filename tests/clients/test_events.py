"""What Claude Code's events give an agent, by each way in."""

import json
import os
import sys

import pytest
from support import refold
from ways_support import failing_run, the_view

from refold.engine import tokens
from refold.server import clients, settings
from refold.server.clients import claude_folder
from refold.server.install import claude_code
from refold.server.service import Service
from refold.server.ways import claude
from refold.server.ways.caller import Caller
from refold.server.ways.calls import Call
from refold.server.ways.hook import adapters, prefix
from refold.server.ways.run import folding
from refold.server.ways.wrap import results

NAMES = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet", "kilo", "lima"]
RUN = failing_run().replace(
    "FAILED",
    "".join(
        f"____ test_{name} ____\n\n    def test_{name}():\n"
        + "".join(f"        {other}_{name} = load_{other}({name!r})\n" for other in NAMES)
        + f">       assert {name}.total == {size}\nE       AssertionError: {name} is wrong\n\n"
        + f"tests/test_{name}.py:{size}: AssertionError\n"
        for size, name in enumerate(NAMES, 10)
    )
    + "FAILED",
)
HITS = "".join(f"src/billing/{a}.py:{len(a + b)}:    {a}_total = charge({b}_order)\n" for a in NAMES for b in NAMES)


@pytest.fixture
def caller(home):
    return Caller(Service(settings.load()), home, {"CLAUDE_CODE_SESSION_ID": "s", "CLAUDECODE": "1"})


@pytest.fixture
def event(caller):
    def send(name, tool="Bash", input=None, response=None, **more):
        given = {"event": name, "tool": tool, "input": json.dumps(input or {"command": "pytest"}), "session": "s"}
        given |= {"response": json.dumps(response) if response else "", "call": os.urandom(4).hex(), **more}
        return json.loads(adapters.reply(caller, "claude-code", given)).get("hookSpecificOutput", {})

    return send


@pytest.fixture(params=["hook", "prefix", "run", "wrap"])
def shown(request, caller, event):
    """What an agent of Claude Code gets, by one way."""

    def of():
        if request.param == "hook":
            return event("PostToolUse", response={"stdout": RUN})["updatedToolOutput"]["stdout"]
        event("PreToolUse", "mcp__a__find" if request.param == "wrap" else "Bash", {"command": "pytest"})
        if request.param == "prefix":
            return prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode())[0]
        if request.param == "run":
            return folding.fold(caller, "pytest", "", "1", "0", "0", RUN.encode())[0]
        result = {"content": [{"type": "text", "text": HITS}]}
        return results.fold(caller.service, Call(tool="find"), result, None)["content"][0]["text"]

    return of


def test_a_repeat_gets_the_same_view_since_the_client_may_have_dropped_the_first(shown):
    first = shown()
    assert the_view(first) and shown() == first


def test_the_set_up_of_release_0_2_0_is_harmless(caller, event, init, user, caplog):
    init("claude-code", "--user")
    data = json.loads((user / ".claude/settings.json").read_text())
    (group,) = data["hooks"]["PreToolUse"]
    data["hooks"] |= {"PreToolUse": [group | {"matcher": "^(Bash|mcp__.*)$"}], "PreCompact": [group | {"matcher": ""}]}
    assert claude_code.is_current(data, None)
    assert adapters.reply(caller, "claude-code", {"event": "PreCompact", "session": "s", "input": ""}) == "{}"
    assert not event("PreToolUse", "mcp__a__find", {"query": "charge"}) and not caplog.text

    (user / ".claude/settings.json").write_text(json.dumps(data))
    init("claude-code", "--user")
    assert "PreCompact" not in (user / ".claude/settings.json").read_text()


def test_a_background_job_that_fails_at_once_keeps_its_file(caller, event):
    event("PreToolUse", input={"command": "pytest", "run_in_background": True})
    assert prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode()) == [b""]


def test_a_call_that_is_reported_twice_is_handled_once(event):
    assert event("PostToolUse", response={"stdout": RUN}, call="same")
    assert not event("PostToolUse", response={"stdout": RUN}, call="same")


def test_searches_are_folded_in_their_own_shapes(event):
    grep = event("PostToolUse", "Grep", {"pattern": "charge"}, {"mode": "content", "content": HITS, "filenames": []})
    assert not the_view(grep["updatedToolOutput"]["content"]).omitted
    paths = [f"/home/someone/project/src/{a}/{b}.py" for a in NAMES for b in NAMES]
    (view,) = event("PostToolUse", "Glob", {"pattern": "*"}, {"filenames": paths})["updatedToolOutput"]["filenames"]
    assert not the_view(view).omitted


@pytest.mark.skipif(sys.platform == "win32", reason="there, `run` cannot tell who reads a pipe")
def test_run_takes_the_earlier_runs_id(project, as_a_client):
    (project / "pytest").write_text(RUN)
    command = ["--", sys.executable, "-c", "print(open('pytest').read()); exit(1)"]
    first = refold("run", *command).stdout
    again = refold("run", "--since", the_view(first).id, *command).stdout
    assert b"unchanged since" in again and len(again) < len(first) / 2


def test_mail_comes_with_an_edit_and_with_a_failure_once_each(event):
    def post(text):
        assert refold("board", "--agent", "lead", "post", text, "--to", "web").returncode == 0

    refold("board", "--agent", "web")
    event("PostToolUse", "mcp__refold__board_read", {"agent": "web"}, "nothing yet", agent="a1")
    for name in ("PostToolUse", "PostToolUseFailure"):
        post(f"STOP at {name}")
        assert not event(name, "Edit", agent="another")
        assert f"STOP at {name}" in event(name, "Edit", agent="a1")["additionalContext"]
        assert not event(name, "Edit", agent="a1")


def hooks_for(matcher, **hook):
    return {"hooks": {"PostToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": "x", **hook}]}]}}


def write(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(data))


@pytest.mark.parametrize("matcher", ["", "*", "Bash", "Read|Bash", "Read, Bash", "^B.*h$"])
def test_a_result_that_another_hook_may_replace_is_left_to_the_prefix(event, init, project, matcher):
    init("claude-code")
    write(project / ".claude/settings.json", hooks_for(matcher))
    event("PreToolUse")
    assert claude.fold_all_file().exists() and not event("PostToolUse", response={"stdout": RUN})
    for harmless in (hooks_for("Edit|Write"), hooks_for(matcher, **{"async": True})):
        write(project / ".claude/settings.json", harmless)
        event("PreToolUse")
        assert not claude.fold_all_file().exists() and event("PostToolUse", response={"stdout": RUN})


@pytest.mark.parametrize("is_matched", [False, True])
@pytest.mark.parametrize("flag", ["--settings\0s.json", "--settings={inline}", "--plugin-dir\0guard"])
def test_a_hook_that_a_flag_brings_counts_too(event, project, monkeypatch, flag, is_matched):
    hooks = hooks_for("Bash" if is_matched else "Edit")
    write(project / "s.json", hooks)
    write(project / "guard/hooks/hooks.json", hooks)
    monkeypatch.setattr(clients, "_arguments", lambda _: f"claude\0{flag.format(inline=json.dumps(hooks))}\0go")
    assert bool(event("PostToolUse", response={"stdout": RUN})) != is_matched


@pytest.mark.parametrize("place", ["agents/team/guard.md", "skills/guard/SKILL.md"])
@pytest.mark.parametrize(
    ("hooks", "is_matched"),
    [
        ('  PostToolUse:\n    - matcher: "Read|Bash" # all\n      hooks:\n        - command: x\n', True),
        ("  PostToolUse:\r\n    - matcher: Edit\r\n      hooks: []\r\n    - hooks: [{command: x}]\r\n", True),
        ("  PostToolUse:\n    - matcher: Edit\n      hooks:\n        - command: x\n", False),
        ("  PreToolUse:\n    - hooks:\n        - command: x\n", False),
    ],
)
def test_a_hook_in_front_matter_counts_too(event, project, place, hooks, is_matched):
    (file := project / ".claude" / place).parent.mkdir(parents=True)
    file.write_bytes(f"---\nname: guard\nhooks:\n{hooks}---\nUse a PostToolUse hook.\n".encode())
    assert bool(event("PostToolUse", response={"stdout": RUN})) != is_matched


@pytest.mark.parametrize("place", ["hooks/hooks.json", ".claude-plugin/plugin.json", "named.json"])
def test_an_enabled_plugins_hook_counts_too(event, user, place):
    write(user / "guard/.claude-plugin/plugin.json", {"hooks": "./named.json"})
    write(user / "guard" / place, hooks_for("mcp__.*"))
    plugins = {"plugins": {"guard@shop": [{"installPath": str(user / "guard")}]}}
    write(claude_folder() / "plugins/installed_plugins.json", plugins)
    for is_enabled in (False, True):
        write(claude_folder() / "settings.json", {"enabledPlugins": {"guard@shop": is_enabled}})
        assert bool(event("PostToolUse", "mcp__a__find", {"q": "a"}, [{"type": "text", "text": HITS}])) != is_enabled


@pytest.mark.parametrize("is_proxied", [False, True])
def test_output_that_a_hook_passes_on_to_the_proxy_is_left_for_the_proxy_to_count(home, monkeypatch, is_proxied):
    if is_proxied:
        monkeypatch.setenv("REFOLD_PROXY_URL", "http://127.0.0.1:1/refold-key")
    service = Service(settings.load())
    for way in ("hook", "proxy") if is_proxied else ("hook",):
        service.fold(RUN, way, protect=True)
    service.flush()
    seen = json.loads(refold("stats", "--json").stdout)["output_tokens"]
    assert seen == pytest.approx(tokens.count(RUN), rel=0.3)

"""The real Claude Code and Codex hold streamed tool conversations through `refold proxy`."""

import json
import sys
from contextlib import ExitStack
from itertools import pairwise

import pytest
from proxy_support import id_in, proxy_process
from real_clients.harness import program
from real_clients.model import Call, Model

from refold.server.ways.conversation.terse import SENTENCE

QUIET = dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"], "1")
SERVER = {"command": sys.executable, "args": ["-m", "refold.server", "serve"]}
EVIDENCE = "order 1234 was charged twice"
PASSED = "exactly_once[1231] PASSED"


@pytest.fixture(autouse=True)
def _a_suite_that_no_client_cuts(sandbox):
    suite = sandbox.project / "test_orders.py"
    suite.write_text(suite.read_text().replace("range(1800)", "range(1170, 1260)"))


def behind_proxy(sandbox, model, *command, env):
    upstreams = ["--anthropic-upstream", model.url, "--openai-upstream", model.url]
    return sandbox.refold("proxy", "--terse", *upstreams, "--", *command, env=env)


def claude_flags():
    servers = json.dumps({"mcpServers": {"refold": SERVER}})
    return ["--mcp-config", servers, "--strict-mcp-config", "--allowedTools", "Bash,mcp__refold__expand"]


def without_markers(value):
    """Claude Code also turns a string into a block in order to mark it."""
    if isinstance(value, list):
        return [without_markers(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("content"), str):
        value = value | {"content": [{"type": "text", "text": value["content"]}]}
    return {key: without_markers(child) for key, child in value.items() if key != "cache_control"}


def check_history(model, key):
    bodies = [without_markers(request.body) for request in model.requests]
    assert len(bodies) > len(model.steps)
    for earlier, later in pairwise(bodies):
        assert later[key][: len(earlier[key])] == earlier[key]
        assert all(later.get(field) == earlier.get(field) for field in ("system", "instructions", "tools"))


def check_fold_and_expansion(model):
    folded, expanded, _ = model.results
    assert "full text: expand(" in folded.text and EVIDENCE in folded.text and PASSED not in folded.text
    assert PASSED in expanded.text and EVIDENCE in expanded.text
    assert all(request.raw.count(SENTENCE.encode()) == 1 for request in model.requests)


@pytest.mark.parametrize("flags", [[], ["--model", "claude-sonnet-4-5"]], ids=["default", "sonnet"])
def test_claude_code(sandbox, flags):
    with Model(
        Call("Bash", {"command": "pytest -v"}),
        lambda results: Call("mcp__refold__expand", {"id": id_in(results[0].text)}),
        Call("Read", {"file_path": str(sandbox.project / "test_orders.py")}),
    ) as model:
        command = [program("claude"), "-p", "go", "--permission-mode", "default", *flags, *claude_flags()]
        done = behind_proxy(sandbox, model, *command, env={"ANTHROPIC_API_KEY": "dummy", **QUIET})
    assert done.stdout.strip() == "done"
    assert model.results[0].is_error and model.results[0].text.startswith("Exit code 1\n[refold ")
    check_fold_and_expansion(model)
    check_history(model, "messages")


def configure_codex(sandbox):
    (sandbox.home / ".codex" / "config.toml").write_text(
        "check_for_update_on_startup = false\nanalytics.enabled = false\n[mcp_servers.refold]\n"
        f"command = {json.dumps(SERVER['command'])}\nargs = {json.dumps(SERVER['args'])}\n"
        'required = true\nomit_tools_from = ["deferred", "code_mode"]\n'
    )


def scripted(command):
    return Call("exec", f"text(await tools.exec_command({{cmd: {json.dumps(command)}, yield_time_ms: 30000}}))")


def direct(command):
    return Call("exec_command", {"cmd": command, "yield_time_ms": 30000})


@pytest.mark.parametrize(("shell", "flags"), [(scripted, []), (direct, ["-m", "gpt-5.5"])], ids=["code", "direct"])
def test_codex_falls_back_from_websockets(sandbox, shell, flags):
    configure_codex(sandbox)
    with Model(
        shell("pytest -v"),
        lambda results: Call("expand", {"id": id_in(results[0].text)}, "mcp__refold"),
        shell("cat test_orders.py"),
    ) as model:
        command = [program("codex"), "exec", "-s", "workspace-write", "-c", 'model_verbosity="low"', *flags, "go"]
        done = behind_proxy(sandbox, model, *command, env={"CODEX_API_KEY": "dummy"})
    assert done.stdout.strip() == "done"
    check_fold_and_expansion(model)
    check_history(model, "input")


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_twenty_turns_with_a_kill_midway(sandbox, client):
    def step(turn):
        command = f'for n in $(seq 90); do echo "turn {turn}: worker $n is ready after $((n * 7)) ms"; done'
        return Call("Bash", {"command": f"sh -c '{command}'"}) if client == "claude" else scripted(command)

    def restart(results):
        """The model is asked again, because the request in flight dies with the proxy."""
        if proxy.process.poll() is None:
            proxy.process.kill()
            proxy.process.wait()
            proxies.enter_context(proxy_process(home, model.url, "--level", "none", port=proxy.port))
        return step(len(results))

    home, steps = sandbox.home / "refold", [restart if turn == 10 else step(turn) for turn in range(20)]
    with Model(*steps) as model, ExitStack() as proxies:
        proxy = proxies.enter_context(proxy_process(home, model.url, "--level", "aggressive"))
        if client == "claude":
            sandbox.claude(proxy.anthropic, *claude_flags())
        else:
            configure_codex(sandbox)
            sandbox.codex(proxy.openai.removesuffix("/v1"))
    assert ["[refold " in result.text for result in model.results] == [True] * 10 + [False] * 10
    check_history(model, "messages" if client == "claude" else "input")

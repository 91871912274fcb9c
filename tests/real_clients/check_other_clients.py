"""After `refold init` for Gemini CLI, OpenCode in both versions, Copilot CLI and pi, what reaches the model."""

import json
import re
import sys
from typing import NamedTuple

import pytest
from real_clients.check_claude_code import SAMPLE_SERVER, with_a_change
from real_clients.harness import FAILING_SUITE, Sandbox
from real_clients.model import Call, Model
from support import REFOLD, ROOT
from ways_support import as_json, failing_run, records, the_view

from refold.server.install.catalog import CLIENTS


class Names(NamedTuple):
    shell: str
    read: str
    path: str
    mcp: str
    status: str


NAMES = {
    "gemini": Names("run_shell_command", "read_file", "file_path", "mcp_{}_{}", "Exit Code: 1"),
    "opencode": Names("bash", "read", "filePath", "{}_{}", "Exited with code 1"),
    "opencode2": Names("shell", "read", "path", "{}_{}", "Exited with code 1"),
    "copilot": Names("bash", "view", "path", "{}-{}", "with exit code 1>"),
    "pi": Names("bash", "read", "path", "mcp__{}__{}", "exited with code 1"),
}
TRUSTED = {f"GITHUB_COPILOT_PROMPT_MODE_{what}": "true" for what in ("REPO_HOOKS", "WORKSPACE_MCP")}


class Client:
    def __init__(self, name, folder):
        self.name, self.names, self.sandbox = name, NAMES[name], Sandbox(folder)

    def init(self, *scope):
        self.sandbox.refold("init", self.name.removesuffix("2"), *scope)

    def shell(self, command):
        patience = {"initial_wait": 120} if self.name == "copilot" else {}
        return Call(self.names.shell, {"command": command, "description": "Run it", **patience})

    def converse(self, *steps, arguments=()):
        with Model(*steps) as model:
            getattr(self.sandbox, self.name)(model.url, *arguments, env=TRUSTED)
        return model


@pytest.fixture(params=NAMES)
def client(request, tmp_path):
    return Client(request.param, tmp_path / "a b")


@pytest.mark.parametrize("scope", [[], ["--user"]], ids=["project", "user"])
def test_a_failing_run_is_a_view_that_expands_and_the_rest_is_as_it_was(client, scope):
    sandbox, names = client.sandbox, client.names
    client.init(*scope)
    (sandbox.project / "rows.txt").write_text("the same line\n" * 500)

    def expand(results):
        return Call(names.mcp.format("refold", "expand"), {"id": the_view(results[0].text).id, "page": 2})

    def read_after_a_note(_):
        sandbox.refold("board", "--agent", "lead", "post", "STOP: the plan changed", "--to", "web")
        return client.shell("cat rows.txt")

    steps = [client.shell("pytest -v"), expand, client.shell("rm test_orders.py")]
    steps += [Call(names.read, {names.path: str(sandbox.project / "rows.txt")})]
    model = client.converse(*steps, client.shell("refold board --agent web"), read_after_a_note)
    run, page, denied, read, _, printed = (result.text for result in model.results)
    assert "order 1234 was charged twice" in run and "1 failed, 1799 passed" in run and names.status in run
    original = sandbox.refold("expand", the_view(run).id).stdout
    assert len(original) > 100_000 and len(run) < 5_000 and not run.startswith("Tool result blocked")
    assert model.results[0].is_error is False
    lines = re.findall(r"test_orders.py::.*", page)
    assert len(page) > 15_000 and "\n".join(lines) in original
    assert (sandbox.project / "test_orders.py").exists() and re.search("(?i)denied|prevents|blocked", denied)
    assert read.count("the same line") == printed.count("the same line") == 500
    assert model.requests[-1].raw.count(b"STOP: the plan changed") == 1


def test_run_gives_the_client_a_view_and_its_script_the_exact_bytes(client):
    script = "import subprocess\nprint(subprocess.getoutput('refold run -- pytest -v').count(' PASSED'), 'counted')"
    (client.sandbox.project / "count.py").write_text(script)
    (client.sandbox.project / "test_orders.py").write_text(FAILING_SUITE.replace("1800", "300"))
    run, counted = client.converse(client.shell("refold run -- pytest -v"), client.shell("python count.py")).results
    assert the_view(run.text) and "300 counted" in counted.text


def test_the_client_works_once_refold_is_gone(client):
    client.init("--user")
    for file in client.sandbox.home.rglob("*.js*"):
        file.write_text(file.read_text().replace(sys.prefix, "/uninstalled").replace(str(ROOT), "/uninstalled"))
    (run,) = client.converse(client.shell("pytest -q")).results
    assert "1 failed, 1799 passed" in run.text and "[refold" not in run.text


@pytest.mark.parametrize("client", ["opencode", "opencode2", "pi"], indirect=True)
def test_with_both_set_ups_a_run_is_folded_once(client):
    client.init()
    client.init("--user")
    (run,) = client.converse(client.shell("pytest -v")).results
    assert the_view(run.text) and run.text.count(client.names.status) == 1


@pytest.mark.parametrize("client", ["opencode"], indirect=True)
def test_after_an_undo_a_diff_arrives_whole(client):
    client.init("--user")
    added = with_a_change(client.sandbox)
    undone = client.converse(client.shell("git diff"))
    session = client.sandbox.undo_in_opencode()
    steps = [client.shell("pwd"), client.shell("git diff"), client.shell("pytest -v")]
    folder, again, run = client.converse(*steps, arguments=["--session", session]).results
    assert folder.text.startswith(str(client.sandbox.project)), "the first diff is still in context"
    assert all(line in each.text for each in (*undone.results, again) for line in added) and the_view(run.text)


@pytest.mark.parametrize("client", ["gemini", "opencode", "copilot", "pi"], indirect=True)
def test_another_servers_result_is_folded(client):
    client.init("--user")
    (file,) = (f for f in client.sandbox.home.rglob("*.json") if '"serve"' in f.read_text())
    settings = json.loads(file.read_text())
    servers, words = settings[CLIENTS[client.name].key], [sys.executable, str(SAMPLE_SERVER)]
    start = {"command": words} if client.name == "opencode" else {"command": words[0], "args": words[1:]}
    servers["sample"] = servers["refold"] | start | ({"trust": True} if client.name == "gemini" else {})
    file.write_text(json.dumps(settings))

    def expand(results):
        return Call(client.names.mcp.format("refold", "expand"), {"id": the_view(results[0].text).id})

    tool = "mirrored" if client.name == "gemini" else "issues"  # it rejects a result that is a JSON array
    steps = [Call(client.names.mcp.format("sample", tool), {}), expand]
    folded, whole = client.converse(*steps, arguments=["--allow-tool", "sample"] * (client.name == "copilot")).results
    assert the_view(folded.text).kind == "json" and whole.text.count("author") == 200


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_takes_an_original_that_is_a_json_array(client):
    client.init("--user")
    (client.sandbox.project / "rows.json").write_text(as_json(records()))
    id = the_view(client.sandbox.refold("compress", "rows.json", "--kind", "json").stdout).id
    (whole,) = client.converse(Call("mcp_refold_expand", {"id": id})).results
    assert as_json(records()) in whole.text


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_takes_a_json_array_through_wrap(client):
    wrapped = {"command": REFOLD[0], "args": [*REFOLD[1:], "wrap", "--", sys.executable, str(SAMPLE_SERVER)]}
    (client.sandbox.home / ".gemini").mkdir()
    settings = {"mcpServers": {"sample": wrapped | {"trust": True}}}
    (client.sandbox.home / ".gemini/settings.json").write_text(json.dumps(settings))

    def expand(results):
        return Call("mcp_sample_expand", {"id": the_view(results[0].text).id})

    _, whole = client.converse(Call("mcp_sample_issues", {}), expand).results
    assert as_json(records()) in whole.text


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_loses_nothing_where_expand_is_denied(client):
    client.init("--user")
    rule = '[[rule]]\nmcpName = "refold"\ntoolName = "*"\ndecision = "deny"\npriority = 9\n'
    (client.sandbox.home / ".gemini/policies/strict.toml").write_text(rule)
    failed, passed = client.converse(client.shell("pytest -v"), client.shell("pytest -v -k '99 or 77'")).results
    assert the_view(failed.text) and "charged twice" in failed.text and "Exit Code: 1" in failed.text
    assert passed.text.count("PASSED") > 50


@pytest.mark.parametrize("client", ["gemini", "opencode", "opencode2", "copilot"], indirect=True)
def test_a_page_keeps_to_the_limit_that_the_user_set(client):
    if client.name == "copilot":
        client.sandbox.env["COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES"] = "8000"
    elif client.name == "gemini":
        client.sandbox.merge(".gemini/settings.json", {"tools": {"truncateToolOutputThreshold": 8000}})
    else:
        client.sandbox.merge(".config/opencode/opencode.json", {"tool_output": {"max_bytes": 8000}})
    client.init("--user")

    def expand(results):
        return Call(client.names.mcp.format("refold", "expand"), {"id": the_view(results[0].text).id, "page": 2})

    run, page = client.converse(client.shell("pytest -v"), expand).results
    lines = re.findall(r"test_orders.py::.*", page.text)
    assert len(lines) > 50 and "\n".join(lines) in client.sandbox.refold("expand", the_view(run.text).id).stdout
    assert not re.search("(?i)truncated|too large|saved to", page.text)


@pytest.mark.parametrize("client", ["pi", "opencode", "opencode2"], indirect=True)
def test_a_command_that_timed_out_is_a_view_that_says_so(client):
    client.init("--user")
    (client.sandbox.project / "printed").write_text(failing_run(3000))
    given = {"command": "make test", "description": "Run it", "timeout": 2 if client.name == "pi" else 2000}
    (client.sandbox.project / "Makefile").write_text("test:\n\t@cat printed; sleep 60\n")
    (run,) = client.converse(Call(client.names.shell, given)).results
    assert re.search("timed out|timeout", run.text[-300:])
    assert client.sandbox.refold("expand", the_view(run.text).id).stdout.startswith(failing_run(3000))


@pytest.mark.parametrize("client", ["copilot"], indirect=True)
def test_copilot_folds_a_background_run_and_rg(client):
    client.init("--user")
    (client.sandbox.project / "rows.txt").write_text("charge 1 was sent again\n" * 300)
    steps = [Call("bash", {"command": "pytest -v", "description": "Run it", "mode": "async"})]
    steps += [Call("read_bash", {"shellId": "0", "delay": 120})]
    steps += [Call("rg", {"pattern": "sent", "output_mode": "content", "-n": False})]
    with Model(*steps) as model:
        client.sandbox.copilot(model.url, env={"COPILOT_MODEL": "gpt-5.4"})
    _, run, hits = model.results
    assert the_view(run.text) and "charged twice" in run.text and run.text.endswith("with exit code 1>")
    assert not the_view(hits.text).omitted


def test_copilot_does_not_defer_expand_among_many_tools(sandbox):
    sandbox.refold("init", "copilot", "--user")
    script = "from mcp.server import MCPServer\nserver = MCPServer('many')\n"
    script += "for n in range(40): server.add_tool(lambda: 'ok', name=f'tool_{n}', description='A tool')\nserver.run()"
    many = {"type": "stdio", "command": sys.executable, "args": ["-c", script]}
    sandbox.merge(".copilot/mcp-config.json", {"mcpServers": {"many": many}})
    with Model() as model:
        sandbox.copilot(model.url, env={"COPILOT_MODEL": "claude-sonnet-4.6", "COPILOT_PROVIDER_TYPE": "anthropic"})
    is_deferred = {tool["name"]: tool.get("defer_loading") for tool in model.requests[-1].body["tools"]}
    assert is_deferred["many-tool_0"] and not is_deferred["refold-expand"]

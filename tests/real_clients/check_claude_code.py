"""After `refold init claude-code`, what reaches the model."""

import json
import re
import shutil
import sys

import pytest
from history_support import source
from real_clients.harness import FAILING_SUITE, Sandbox, program
from real_clients.model import Call, Model
from support import ROOT
from ways_support import the_view

SAMPLE_SERVER = ROOT / "tests/wrap/sample_server.py"


def bash(command, **options):
    return Call("Bash", {"command": command, **options})


def converse(sandbox, *steps, allow=("Bash",), env=None):
    with Model(*steps) as model:
        sandbox.claude(model.url, "--allowedTools", *allow, env=env)
    return model


def write_settings(sandbox, settings):
    (sandbox.project / ".claude").mkdir(exist_ok=True)
    (sandbox.project / ".claude/settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_a_long_failing_run_arrives_as_a_view_that_expands(tmp_path, scope):
    sandbox = Sandbox(tmp_path / "with a space")
    sandbox.refold("init", "claude-code", *scope)

    def expand(results):
        return Call("mcp__refold__expand", {"id": the_view(results[0].text).id, "lines": "500-502"})

    model = converse(sandbox, bash("pytest -v"), expand, allow=["Bash(pytest:*)"])
    run, expanded = model.results
    assert run.is_error and run.text.startswith("Exit code 1\n[refold test ")
    assert "order 1234 was charged twice" in run.text and "1 failed, 1799 passed" in run.text
    original = sandbox.refold("expand", the_view(run.text).id).stdout
    assert len(original) > 100_000 and len(run.text) < 5_000
    assert all(line in expanded.text for line in original.splitlines()[499:502])
    offered = [tool["name"] for tool in model.requests[-1].body["tools"]]
    assert "mcp__refold__expand" in offered and b"post_tool_hook" not in model.requests[-1].raw


def test_a_long_passing_run_is_folded_from_the_saved_file(sandbox):
    sandbox.refold("init", "claude-code")
    (run,) = converse(sandbox, bash("pytest -v -k 'not 1234'")).results
    assert not run.is_error and run.text.startswith("[refold test ") and "1799 passed, 1 deselected" in run.text


def test_permission_rules_decide_as_they_do_without_refold(sandbox):
    rules = {"allow": ["Bash(pytest:*)"], "ask": ["Bash(make:*)"], "deny": ["Bash(pytest -x:*)", "Bash(rm:*)"]}
    (sandbox.home / ".claude").mkdir()
    (sandbox.home / ".claude/settings.json").write_text(json.dumps({"permissions": rules}))
    commands = ["rm test_orders.py", "pytest -x", "make test", "npm install", "pytest --version"]
    without = converse(sandbox, *map(bash, commands), allow=["Read"]).results
    sandbox.refold("init", "claude-code")
    assert converse(sandbox, *map(bash, commands), allow=["Read"]).results == without
    assert [result.is_error for result in without] == [True, True, True, True, False]
    assert "denied" in without[0].text and (sandbox.project / "test_orders.py").exists()


@pytest.mark.parametrize("rule", ["./audit/**", "/audit/*.log", "payroll.*", "/{}/audit/**"])
def test_a_path_that_the_client_may_not_read_is_not_folded(sandbox, rule):
    sandbox.refold("init", "claude-code", "--board")  # which brings compress_text
    rules = {"permissions": {"deny": [f"Read({rule.format(sandbox.project)})"]}}
    (sandbox.project / ".claude/settings.json").write_text(json.dumps(rules))
    (file := sandbox.project / "audit/payroll.log").parent.mkdir()
    file.write_text("12:00:00 INFO paid\n" * 500)
    steps = [Call("Read", {"file_path": str(file)}), Call("mcp__refold__compress_text", {"path": str(file)})]
    read, folded = converse(sandbox, *steps, allow=["Read", "mcp__refold"]).results
    assert read.is_error and "denied" in read.text and "deny rules" in folded.text


def test_file_reads_and_a_switched_off_hook_are_untouched(sandbox):
    rows = [f"HANDLERS[{number}] = handle({number})" for number in range(400)]
    (sandbox.project / "table.py").write_text("\n".join(rows))
    steps = [Call("Read", {"file_path": str(sandbox.project / "table.py")}), bash("cat table.py")]
    runs = ["pytest -v --no-header | head -300", "pytest -v --no-header"]
    without = converse(sandbox, *steps, *map(bash, runs)).results
    sandbox.refold("init", "claude-code")
    assert converse(sandbox, *steps, *(bash(f"REFOLD_OFF=all {run}") for run in runs)).results == without
    assert converse(sandbox, *steps, *map(bash, runs), env={"REFOLD_OFF": "hook"}).results == without


def test_expanding_in_the_shell_is_not_folded_again(sandbox):
    sandbox.refold("init", "claude-code")

    def expand(results):
        return bash(f"refold expand {the_view(results[0].text).id} --lines 10-200")

    expanded = converse(sandbox, bash("pytest -v"), expand).results[1]
    assert expanded.text.count("PASSED") == 191


@pytest.mark.parametrize("is_connected", [True, False])
def test_the_directory_and_a_background_jobs_file_are_kept(sandbox, is_connected):
    sandbox.refold("init", "claude-code")
    if not is_connected:
        (sandbox.project / ".mcp.json").unlink()
    (sandbox.project / "inner").mkdir()

    def count_once_done(results):
        file = results[0].text.partition("written to: ")[2].partition(".output")[0]
        return bash(f"until grep -q '1 failed' {file}.output; do sleep 1; done; sleep 3; grep -c PASSED {file}.output")

    steps = [bash("pytest -v", run_in_background=True), count_once_done, bash("cd inner && pytest --version")]
    results = converse(sandbox, *steps, bash("pwd")).results
    assert results[1].text.startswith("1799") and results[3].text.startswith(str(sandbox.project / "inner"))


def test_the_users_prefix_and_hooks_still_run(sandbox):
    theirs = sandbox.home / "audit"
    theirs.write_text(f'#!/bin/bash\necho "$1" >> {sandbox.home}/audit.log\nexec bash --norc -c "$1"\n')
    theirs.chmod(0o700)
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": f"cat > {sandbox.home}/hook.json"}]}]}
    write_settings(sandbox, {"env": {"CLAUDE_CODE_SHELL_PREFIX": str(theirs)}, "hooks": hooks})
    sandbox.refold("init", "claude-code")
    (run,) = converse(sandbox, bash("pytest -v")).results
    assert the_view(run.text) and "eval 'pytest -v'" in (sandbox.home / "audit.log").read_text()
    assert json.loads((sandbox.home / "hook.json").read_text())["tool_input"]["command"] == "pytest -v"


def test_other_servers_results_are_folded_but_not_their_file_reads(sandbox):
    (sandbox.project / "rows.txt").write_text("the same line\n" * 500)
    servers = {"sample": {"command": sys.executable, "args": [str(SAMPLE_SERVER)]}}
    servers["files"] = {"command": program("mcp-server-filesystem"), "args": [str(sandbox.project)]}
    (sandbox.home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    sandbox.refold("init", "claude-code")
    steps = [Call("mcp__sample__issues", {"count": 200})]
    steps += [Call("mcp__sample__typed_issues", {"count": 200})]
    steps += [Call("mcp__files__read_text_file", {"path": str(sandbox.project / "rows.txt")})]
    *folded, read = converse(sandbox, *steps, allow=["mcp__sample", "mcp__files"]).results
    assert [result.text[:13] for result in folded] == ["[refold json "] * 2
    assert read.text.count("the same line") == 500


def test_a_view_near_the_clients_limit_arrives_whole(sandbox):
    sandbox.refold("init", "claude-code")
    rows = [{"identifier_of_the_row": n, "digest_of_the_row": f"{n * 2654435761:x}" * 6} for n in range(230)]
    (sandbox.project / "rows").write_text("\n".join(map(json.dumps, rows)))
    (result,) = converse(sandbox, bash("grep digest rows")).results
    assert len(result.text) > 11_000 and not the_view(result.text).omitted


def test_the_shell_works_once_refold_is_gone(sandbox):
    sandbox.refold("init", "claude-code")
    for file in (sandbox.project / ".mcp.json", *(sandbox.home / ".claude").glob("refold-shell-*")):
        file.write_text(file.read_text().replace(sys.prefix, "/uninstalled"))
    echoed, run = converse(sandbox, bash("echo hello"), bash("pytest -q")).results
    assert echoed.text == "hello" and run.is_error and "1 failed, 1799 passed" in run.text


def expand_in_the_shell(results):
    way_back = re.search(r"run: (.+) ID --lines", results[0].text)[1]
    return bash(f"{way_back} {the_view(results[0].text).id} --lines 500-502")


@pytest.mark.parametrize("command", ["pytest -v", "refold run -- pytest -v"])
def test_in_the_sandbox_a_failure_is_folded_and_expands(sandbox, command):
    write_settings(sandbox, {"sandbox": {"enabled": True}})
    sandbox.refold("init", "claude-code")

    def expand(results):
        return Call("mcp__refold__expand", {"id": the_view(results[0].text).id, "lines": "500-502"})

    run, *expanded = converse(sandbox, bash(command), expand, expand_in_the_shell).results
    assert run.is_error and "1 failed, 1799 passed" in run.text
    assert [each.text.count("PASSED") for each in expanded] == [3, 3]
    assert list(sandbox.home.parent.glob("tmp/claude-*/refold-*/*/*.db")), "the sandbox was not on"


def test_in_a_linked_worktree_the_way_back_is_allowed(sandbox):
    sandbox.run("git", "add", ".")
    sandbox.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Add tests")
    sandbox.refold("init", "claude-code")
    sandbox.run("git", "worktree", "add", "-q", "../linked")
    sandbox.project = sandbox.project.with_name("linked")
    _, expanded = converse(sandbox, bash("pytest -v"), expand_in_the_shell, allow=["Bash(pytest:*)"]).results
    assert expanded.text.count("PASSED") == 3


def test_an_agent_without_mcp_tools_has_a_way_back(sandbox):
    sandbox.refold("init", "claude-code")
    agents = json.dumps({"tester": {"description": "Tests", "prompt": "Test.", "tools": ["Bash", "Read"]}})
    with Model(bash("pytest -v -k 'not 1234'"), expand_in_the_shell) as model:
        sandbox.claude(model.url, "--agents", agents, "--agent", "tester", "--allowedTools", "Bash(pytest:*)")
    assert b"mcp__refold__expand" not in model.requests[-1].raw and model.results[1].text.count("PASSED") == 3


def test_views_keep_to_a_lowered_limit(sandbox):
    write_settings(sandbox, {"bashOutputMaxChars": 4_000})
    sandbox.refold("init", "claude-code")
    (sandbox.project / "test_varied.py").write_text(VARIED_SUITE)
    (result,) = converse(sandbox, bash("pytest -v || true")).results
    assert result.text.startswith("[refold ") and the_view(result.text)


VARIED_SUITE = "".join(
    f"def test_{name}():\n"
    + "".join(f"    {part}_{name} = {len(part)}\n" for part in ("net", "tax", "tip", "fee", "gross", "due"))
    + f"    assert dict(due=due_{name}, {name}=1) == dict(due=0, {name}=1), 'the {name} is wrong'\n"
    for name in ("invoice", "refund", "voucher", "deposit", "rebate", "penalty", "credit", "transfer")
)


@pytest.mark.parametrize("boxed", [False, True])
def test_any_failing_command_is_folded_and_its_rerun_stands_alone(sandbox, boxed):
    write_settings(sandbox, {"sandbox": {"enabled": boxed}})
    sandbox.refold("init", "claude-code")
    (sandbox.project / "test_varied.py").write_text(VARIED_SUITE)
    (sandbox.project / "check.py").write_text("import pytest\nexit(pytest.main(['-v']))")
    first, *again = converse(sandbox, *[bash("python check.py")] * 2).results
    assert all(each.is_error and "9 failed, 1799 passed" in each.text for each in (first, *again))
    assert all(the_view(each.text) and "unchanged since" not in each.text for each in (first, *again))


def with_a_change(sandbox):
    """Leaves a change for `git diff` to show, and gives its added lines."""
    (file := sandbox.project / "cart.py").touch()
    sandbox.run("git", "add", "cart.py")
    file.write_text(source("cart", 30))
    return [f"+{line}" for line in file.read_text().splitlines() if line]


def test_after_a_rewind_a_diff_arrives_whole(sandbox):
    sandbox.refold("init", "claude-code")
    added = with_a_change(sandbox)
    with Model() as greeting:
        sandbox.claude(greeting.url)
    (transcript,) = sandbox.home.glob(".claude/projects/*/*.jsonl")
    reply = next(line for line in map(json.loads, transcript.read_text().splitlines()) if line["type"] == "assistant")
    resume = ["--allowedTools", "Bash", "--resume", transcript.stem]
    with Model(bash("git diff")) as undone:
        sandbox.claude(undone.url, *resume)
    with Model(bash("pwd"), bash("git diff"), bash("pytest -v")) as rewound:
        sandbox.claude(rewound.url, *resume, "--resume-session-at", reply["uuid"])
    folder, again, run = rewound.results
    assert folder.text.startswith(str(sandbox.project)), "the first diff is still in context"
    assert all(line in each.text for each in (*undone.results, again) for line in added) and the_view(run.text)


def test_with_both_set_ups_searches_are_folded_once_and_mail_comes_with_an_edit(sandbox):
    sandbox.refold("init", "claude-code")
    sandbox.refold("init", "claude-code", "--user")
    for number in range(90):
        (file := sandbox.project / f"services/billing/handlers/part_{number}.txt").parent.mkdir(0o777, True, True)
        file.write_text(f"charge {number}\ncharge again\n")

    def write_after_a_note(_):
        sandbox.refold("board", "--agent", "lead", "post", "STOP: the plan changed", "--to", "web")
        return Call("Write", {"file_path": str(sandbox.project / "new.txt"), "content": "text"})

    steps = [Call("Grep", {"pattern": "charge", "output_mode": "content", "glob": "*.txt"})]
    steps += [Call("Glob", {"pattern": "**/*.txt"}), bash("refold board --agent web"), write_after_a_note]
    model = converse(sandbox, *steps, allow=["Bash", "Write", "Grep", "Glob"])
    assert [the_view(each.text).omitted for each in model.results[:2]] == [False, False]
    assert model.requests[-1].raw.count(b"STOP: the plan changed") == 1


REDACT = """\
import json, sys
response = json.load(sys.stdin)["tool_response"]
kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
output = json.loads(json.dumps(kept).replace("ada@example.com", "[address]"))
print(json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}))
"""


@pytest.mark.parametrize("place", ["settings", "plugin", "--settings", "--plugin-dir"])
def test_the_users_redaction_hook_is_never_undone(sandbox, place):
    (script := sandbox.home / "redact.py").write_text(REDACT)
    hook = {"type": "command", "command": f"{sys.executable} -IS {script}"}
    hooks = {"hooks": {"PostToolUse": [{"matcher": "Bash|Grep", "hooks": [hook]}]}}
    flags = []
    if place == "settings":
        write_settings(sandbox, hooks)
    elif place.startswith("--"):
        (file := sandbox.home / "guard/hooks/hooks.json").parent.mkdir(parents=True)
        file.write_text(json.dumps(hooks))
        flags = [place, str(file if place == "--settings" else file.parents[1])]
    else:
        shop = {"name": "shop", "owner": {"name": "test"}, "plugins": [{"name": "guard", "source": "./guard"}]}
        files = {".claude-plugin/marketplace.json": shop, "guard/.claude-plugin/plugin.json": {"name": "guard"}}
        for name, data in (files | {"guard/hooks/hooks.json": hooks}).items():
            (file := sandbox.home / "shop" / name).parent.mkdir(parents=True)
            file.write_text(json.dumps(data))
        sandbox.run(program("claude"), "plugin", "marketplace", "add", sandbox.home / "shop")
        sandbox.run(program("claude"), "plugin", "install", "guard@shop")
    sandbox.refold("init", "claude-code")
    (sandbox.project / "mail.log").write_text("INFO sent to ada@example.com\n" * 200)
    (sandbox.project / "test_orders.py").write_text(FAILING_SUITE.replace("1800", "300"))
    search = Call("Grep", {"pattern": "sent", "output_mode": "content", "glob": "*.log"})
    steps = [bash("pytest -v; echo mailed ada@exam''ple.com"), search] * 5
    model = converse(sandbox, *steps, allow=["Bash", "Grep", *flags])
    assert all("[address]" in each.text and "ada@example.com" not in each.text for each in model.results)
    assert all(the_view(each.text) for each in model.results[::2])
    assert flags or "has a hook for `Bash|Grep`" in sandbox.refold("doctor").stdout


def test_a_diff_that_exits_with_1_arrives_whole(sandbox):
    sandbox.refold("init", "claude-code")
    lines = [f"limit_{number} = {number * 2654435761:x}" for number in range(800)]
    (sandbox.project / "new").write_text("\n".join(lines))
    (result,) = converse(sandbox, bash("diff -u /dev/null new")).results
    assert not result.is_error and all(f"+{line}" in result.text for line in lines)


def test_what_a_background_process_prints_is_not_lost(sandbox):
    sandbox.refold("init", "claude-code")
    ticks = "n=0; until [ -e stop ]; do echo tick $((n += 1)); sleep 0.001; done"
    (sandbox.project / "test_orders.py").write_text(FAILING_SUITE.replace("1800", "100").replace("1234", "12"))
    command = f"ln $(readlink /proc/$$/fd/1) kept; ({ticks}) & pytest -v"
    converse(sandbox, bash(command), bash("touch stop"))
    numbers = list(map(int, re.findall(r"tick (\d+)\n", (sandbox.project / "kept").read_text())))
    assert numbers and numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize("version", ["3", "5"])
def test_a_job_that_the_agent_stops_is_ended_with_either_kind_of_bash(sandbox, version):
    sandbox.refold("init", "claude-code")
    (script,) = sandbox.home.glob(".claude/refold-shell-*")
    script.write_text(script.read_text().replace("BASH_VERSINFO[0]", version))

    def stop(results):
        return Call("TaskStop", {"task_id": re.search(r"ID: (\w+)", results[0].text)[1]})

    steps = [bash("flock held sleep 200", run_in_background=True), bash("while flock -n held true; do sleep 0.1; done")]
    results = converse(sandbox, *steps, stop, bash("flock -w 20 held echo free"), allow=["Bash", "TaskStop"]).results
    assert results[-1].text.startswith("free")


def test_under_zsh_a_failure_is_folded_and_the_directory_kept(sandbox):
    sandbox.refold("init", "claude-code")
    steps = [bash("pytest -v"), bash("cd .git"), bash("echo zsh $ZSH_VERSION $PWD")]
    run, _, shell = converse(sandbox, *steps, env={"SHELL": shutil.which("zsh")}).results
    assert run.is_error and the_view(run.text) and re.match(r"zsh \d\S* .*\.git", shell.text)


def test_a_page_keeps_to_a_lowered_limit_on_mcp_results(sandbox):
    write_settings(sandbox, {"env": {"MAX_MCP_OUTPUT_TOKENS": "2000"}})
    sandbox.refold("init", "claude-code")

    def expand(results):
        return Call("mcp__refold__expand", {"id": the_view(results[0].text).id, "page": 2})

    page = converse(sandbox, bash("pytest -v"), expand).results[1]
    assert page.text.count("PASSED") > 20 and len(page.text) <= 4_000


def test_the_first_request_waits_for_a_slow_server_and_loads_only_expand(sandbox):
    sandbox.refold("init", "claude-code")
    data = json.loads((file := sandbox.project / ".mcp.json").read_text())
    entry = data["mcpServers"]["refold"]
    entry |= {"command": "sh", "args": ["-c", 'sleep 2; exec "$@"', "sh", entry["command"], *entry["args"]]}
    file.write_text(json.dumps(data))
    tools = converse(sandbox).requests[0].body["tools"]
    assert [tool["name"] for tool in tools if "refold" in tool["name"]] == ["mcp__refold__expand"]

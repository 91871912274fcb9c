import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import mcp  # noqa: F401  (it keeps the sys.stderr of its first import, which must not be a test's)
import pytest
from ways_support import FAILURE, eventually, failing_run, fake_pytest, ledger, program, the_view

from refold.server import settings
from refold.server.clients import claude_folder
from refold.server.install import doctor
from refold.server.ways import claude
from refold.server.ways.hook.background import BackgroundJobs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the prefix is not set up on Windows")


@pytest.fixture
def install(init, project, monkeypatch):
    monkeypatch.setenv("PATH", f"{project}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", shutil.which("bash"))

    def run():
        init("claude-code")
        return json.loads((project / ".claude/settings.local.json").read_text())["env"]["CLAUDE_CODE_SHELL_PREFIX"]

    return run


def bash_call(command):
    return f"true && eval {shlex.quote(command)} < /dev/null && pwd -P >| {shlex.quote(os.path.abspath('cwd'))}"


def start(prefix, command, **options):
    with open("task.output", "wb") as output:
        return subprocess.Popen([prefix, bash_call(command)], stdout=output, stderr=output, **options)


def call(prefix, command):
    status = start(prefix, command).wait(120)
    with open("task.output") as output:
        return status, output.read()


def test_a_failure_is_folded_and_keeps_its_status(install, project, store):
    fake_pytest(project, tests=3000, then="echo 'on stderr' >&2; exit 3")
    status, shown = call(install(), "pytest -k 'a or b'")
    assert status == 3 and FAILURE in shown and "on stderr\n[with no expand tool" in shown and len(shown) < 10_000
    assert store.get(the_view(shown).id).decode() == failing_run(3000) + "on stderr\n"
    assert ledger(store) == [("hook", "fold", "")]


def test_a_failure_in_utf16_with_a_nul_is_folded(install, project, store):
    fake_pytest(project)
    (project / "printed").write_bytes(printed := f"vite \0{failing_run(3000)}".encode("utf-16"))
    status, shown = call(install(), "pytest")
    assert status == 1 and FAILURE in shown and store.get(the_view(shown).id) == printed


def test_a_failure_is_folded_whatever_its_name(install, project):
    program(project, "anything", f"exec {fake_pytest(project, tests=3000)}")
    status, shown = call(install(), "./anything")
    assert status == 1 and FAILURE in shown and the_view(shown) and len(shown) < 2_000


def test_progress_is_live_and_a_background_jobs_file_stays_whole(install, project, home):
    fake_pytest(project, then="until [ -e go ]; do sleep 0.05; done; exit 1")
    running = start(install(), "pytest")
    eventually(lambda: (project / "task.output").read_text() == failing_run())
    BackgroundJobs(home).end("call", "task")
    (project / "go").touch()
    assert running.wait(120) == 1 and (project / "task.output").read_text() == failing_run()


def test_success_keeps_its_output_its_files_and_its_directory(install, project):
    fake_pytest(project, then="true")
    assert call(install(), "pytest > copy; cd .git && pytest") == (0, failing_run())
    assert (project / "copy").read_text() == failing_run() and (project / "cwd").read_text().endswith(".git\n")


def test_python_starts_only_for_a_long_failure(install, project, monkeypatch):
    fake_pytest(project, then='exit "$1"')
    with monkeypatch.context() as patched:
        patched.setattr(sys, "executable", str(program(project, "python", "touch started")))
        prefix = install()
    assert call(prefix, "pytest 0")[0] == 0 and call(prefix, "echo no; exit 2") == (2, "no\n")
    assert not (project / "started").exists()
    assert call(prefix, "pytest 1") == (1, failing_run()) and (project / "started").exists()


@pytest.mark.parametrize("command", ["REFOLD_OFF=all pytest", "cat orders.py missing.py"])
def test_a_failure_that_must_stay_exact_stays(install, project, command):
    fake_pytest(project)
    (project / "orders.py").write_text(failing_run())
    assert call(install(), command)[1].startswith(failing_run())


def test_hooks_and_servers_keep_their_input_arguments_and_environment(install):
    prefix = install()
    code = "import os, sys; print(os.getpid(), os.environ['api-key'], sys.argv[1], input())"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | {"api-key": "k"}}
    code = code.replace("'", '"')
    server = subprocess.Popen([prefix, shlex.join([sys.executable, "-c", code, "a & pytest"])], **options)
    assert server.communicate("ping\n")[0] == f"{server.pid} k a & pytest ping\n"
    for hook in (
        "exit 2",
        "A=1 sh -c 'exit 2'",
        "cat >/dev/null; exit 2",
        "true;exit 2",
        "env\nexit 2",
        "if true\nthen exit 2\nfi",
    ):
        assert subprocess.run([prefix, hook], input=b"{}").returncode == 2


def test_the_users_prefix_gets_every_command(install, project, monkeypatch):
    theirs = program(project, "my audit", 'echo "$1" >> audited; exec bash -c "$2"')
    monkeypatch.setenv("CLAUDE_CODE_SHELL_PREFIX", f"{theirs} -v")
    fake_pytest(project)
    prefix = install()
    assert the_view(call(prefix, "pytest")[1]) and call(prefix, "echo hi") == (0, "hi\n")
    assert subprocess.run([prefix, "exit 2"]).returncode == 2 and (project / "audited").read_text() == "-v\n" * 3


@pytest.mark.parametrize("fault", ["uninstalled", "bad settings", "off", "no store"])
def test_any_fault_of_ours_lets_the_original_through(install, project, home, monkeypatch, fault):
    fake_pytest(project)
    with monkeypatch.context() as patched:
        if fault == "uninstalled":
            patched.setattr(sys, "executable", "/gone/python")
        prefix = install()
    if fault == "no store":
        (home / "refold.db").mkdir(parents=True)
    (project / "refold.toml").write_text({"bad settings": "level =", "off": 'off = ["hook"]'}.get(fault, ""))
    assert call(prefix, "pytest") == (1, failing_run())


def test_doctor_drives_each_route_and_finds_what_is_broken(install, project, store):
    def verdicts():
        return {check.name: check.ok for check in doctor.checks(settings.load())}

    assert verdicts() == {"clients": None}
    prefix = install()
    assert verdicts() == {"claude-code (project)": True, "claude-code (project) prefix": True}
    assert not ledger(store)
    os.chmod(prefix, 0o600)
    (project / ".mcp.json").write_text('{"mcpServers": {"refold": {"command": "/gone/refold", "args": ["serve"]}}}')
    assert verdicts() == {"claude-code (project)": False, "claude-code (project) prefix": False}
    assert os.access(install(), os.X_OK)


def test_doctor_does_not_start_what_a_cloned_project_names(project):
    entry = {"command": str(program(project, "refold", "touch started")), "args": ["serve"]}
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"refold": entry}}))
    assert {check.ok for check in doctor.checks(settings.load())} == {None} and not (project / "started").exists()


def test_doctor_tries_each_hook_and_starts_a_shared_server_once(init, project, monkeypatch):
    started, start = [], doctor.trial.ServerProcess
    monkeypatch.setattr(doctor.trial, "ServerProcess", lambda *a, **k: started.append(a) or start(*a, **k))
    for client in ("codex", "cursor", "vscode", "gemini", "opencode", "pi"):
        init(client)
    assert [check.ok for check in doctor.checks(settings.load())] == [True] * 11
    assert len(started) == 2, "Cursor's has more tools, and the others share one"
    plugin = project / ".pi/extensions/refold.js"
    plugin.write_text(plugin.read_text().replace(sys.executable, "/moved/python"))
    monkeypatch.setattr(doctor, "CLIENTS", {"pi": doctor.CLIENTS["pi"]})
    assert [check.ok for check in doctor.checks(settings.load())] == [True, False]


@pytest.mark.parametrize("options", ["nounset", "errexit:allexport:noglob:noclobber:posix"])
def test_exported_shell_options_reach_the_command_and_not_the_prefix(install, project, monkeypatch, options):
    fake_pytest(project)
    prefix = install()
    monkeypatch.setenv("SHELLOPTS", options)
    status, shown = call(prefix, "pytest")
    assert status == 1 and the_view(shown)
    status, shown = call(prefix, "env")
    assert status == 0 and options.split(":")[0] in shown and "rf_" not in shown and "privileged" not in shown


@pytest.mark.skipif(sys.platform == "darwin", reason="its bash is too old to pass signals on")
@pytest.mark.parametrize("name", ["TERM", "HUP", "INT"])
def test_a_signal_reaches_the_command(install, name):
    running = start(install(), f"trap 'exit 9' {name}; touch ready; while :; do sleep 0.05; done; pytest")
    eventually(lambda: os.path.exists("ready"))
    running.send_signal(getattr(signal, f"SIG{name}"))
    assert running.wait(60) == 9


def test_doctor_tries_the_sandbox_and_points_an_earlier_set_up_to_init(install, project):
    hooks = {"PostToolUse": [{"hooks": [{"type": "mcp_tool", "server": "refold", "tool": "post_tool_hook"}]}]}
    install()
    file = project / ".claude/settings.local.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"hooks": hooks, "sandbox": {"enabled": True}}))
    _, hook, prefix = doctor.checks(settings.load())
    assert hook.ok is False and "refold init claude-code" in hook.detail
    assert prefix.ok and "sandbox" in prefix.detail
    install()
    assert "mcp_tool" not in file.read_text()


def test_doctor_says_what_to_do_with_an_earlier_entry_for_vscode(project):
    (project / ".vscode").mkdir()
    (project / ".vscode/mcp.json").write_text('{"servers": {"refold": {"command": "refold", "args": ["serve"]}}}')
    (check,) = doctor.checks(settings.load())
    assert "mcp.json" in check.detail and "refold init vscode" in check.detail


def test_doctor_finds_an_entry_that_does_not_make_codex_wait(init, project):
    init("codex")
    file = project / ".codex/config.toml"
    file.write_text(file.read_text().replace("required = true", ""))
    assert doctor.checks(settings.load())[-1].detail == "its entry lacks required. Run `refold init codex`"
    init("codex")
    assert all(check.ok for check in doctor.checks(settings.load()))


def test_doctor_names_another_hook_and_finds_nothing_broken(install, project):
    install()
    hooks = {"PostToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "redact"}]}]}
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    server, hook, prefix = doctor.checks(settings.load())
    assert server.ok and prefix.ok and hook.ok is None and "settings.json has a hook for `Bash`" in hook.detail


def test_a_success_is_folded_while_the_hook_asks_for_that(install, init, project):
    fake_pytest(project, then="true")
    prefix = install()
    claude.fold_all_file().touch()
    status, shown = call(prefix, "cd .git && pytest")
    assert status == 0 and the_view(shown) and (project / "cwd").read_text().endswith(".git\n")
    init("claude-code", "--remove")
    assert not claude.fold_all_file().exists()


@pytest.mark.parametrize("command", ["diff -u old new", "cd . && git -C . diff --no-index old new"])
def test_a_difference_is_no_failure(install, project, command):
    lines = [f"limit_{number} = {number * 2654435761:x}" for number in range(800)]
    (project / "old").touch()
    (project / "new").write_text("\n".join(lines))
    status, shown = call(install(), command)
    assert status == 1 and all(f"+{line}" in shown for line in lines)


@pytest.mark.parametrize("transcript", ["s.jsonl", "s/subagents/agent-a.jsonl"])
def test_a_background_job_is_known_without_the_hook(install, project, monkeypatch, transcript):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s")
    fake_pytest(project)
    (file := claude_folder() / "projects/project" / transcript).parent.mkdir(parents=True)
    file.write_text('{"content": "Output is being written to: /tasks/other.output."}\n')
    assert the_view(call(install(), "pytest")[1])
    file.write_text('{"content": "Output is being written to: /tasks/task.output."}\n')
    assert call(install(), "pytest") == (1, failing_run())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_that_another_process_still_writes_to_is_not_replaced(install, project):
    fake_pytest(project)
    try:
        assert call(install(), "(until [ -e go ]; do sleep 0.05; done; echo late) & pytest") == (1, failing_run())
    finally:
        (project / "go").touch()
    eventually(lambda: (project / "task.output").read_text() == failing_run() + "late\n")


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("version", ["3", "5"])
def test_each_shell_gets_a_view_its_status_and_sigint(install, project, monkeypatch, shell, version):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    if sys.platform == "darwin" and version == "5":
        pytest.skip("the prefix runs under /bin/bash, which is version 3 on macOS")
    fake_pytest(project, then="echo 'on stderr' >&2; exit 3")
    prefix = Path(install())
    prefix.write_text(prefix.read_text().replace("BASH_VERSINFO[0]", version))
    monkeypatch.setenv("SHELL", shutil.which(shell))
    status, shown = call(prefix, "pytest")
    assert status == 3 and the_view(shown) and "on stderr" in shown
    assert call(prefix, "echo one; kill $$") == (128 + signal.SIGTERM, "one\n")
    running = start(prefix, "sh -c 'touch ready; exec sleep 99'", start_new_session=True)
    eventually(lambda: os.path.exists("ready"))
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait(60) in (-signal.SIGINT, 128 + signal.SIGINT)

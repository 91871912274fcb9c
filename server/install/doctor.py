"""Doctor's checks of the routes that `refold init` installed. Each is driven as its client would drive it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from refold.engine import view
from refold.store.address import SQLITE
from ..bench import trial
from ..bench.trial import CallFailed
from ..checks import Check
from ..settings import Settings, UserError
from ..ways import claude, other_hooks
from ..ways.hook import claude_code as tool
from ..ways.process import launcher
from . import adapters, claude_code, files, prefix, setup
from .catalog import CLIENTS, SERVER, app_settings

_PATIENCE = 30  # seconds
_PYTEST = {"command": "pytest -v"}
_RECORDS = json.dumps([{"id": number, "test": "test_rounding"} for number in range(200)], indent=2)
# A call as each client reports it.
_EVENTS: dict[str, files.Data] = {
    "copilot": {"sessionId": "", "toolName": "bash", "toolArgs": _PYTEST}
    | {"toolResult": {"textResultForLlm": f"{trial.RUN}\n<shellId: 0 completed with exit code 1>"}},
    "cursor": {"tool_name": "MCP:runs", "tool_input": {}}
    | {"tool_output": {"content": [{"type": "text", "text": _RECORDS}]}},
    "gemini": {"hook_event_name": "AfterTool", "session_id": "", "cwd": ".", "tool_name": "run_shell_command"}
    | {"tool_input": _PYTEST, "tool_response": {"llmContent": f"Output: {trial.RUN}\nExit Code: 1"}},
    "opencode": {"sessionID": "", "callID": "", "tool": "bash", "args": _PYTEST} | {"result": {"output": trial.RUN}},
    "pi": {"type": "tool_result", "session": "", "toolCallId": "", "toolName": "bash", "input": _PYTEST}
    | {"content": [], "structuredContent": {"output": trial.RUN, "exit_code": 1}},
}


def checks(settings: Settings) -> list[Check]:
    with tempfile.TemporaryDirectory(prefix="refold-doctor-", ignore_cleanup_errors=True) as scratch:
        env = trial.environment(Path(scratch))
        names = [name for name in CLIENTS if name != "vscode"]  # its files are Copilot's
        found = [check for name in names for check in _of_client(name, settings, env, Path(scratch))]
    for file in (settings.root / ".vscode/mcp.json", app_settings() / "Code/User/mcp.json"):
        with suppress(UserError):
            if files.peek(files.read(file), "servers", SERVER):
                found.append(Check("vscode", None, f"delete {SERVER} from {file}, and run `refold init vscode`"))
    return found or [Check("clients", None, "none is set up here: see `refold init --help`")]


def _of_client(name: str, settings: Settings, env: dict[str, str], scratch: Path) -> Iterator[Check]:
    client = CLIENTS[name]
    for root in [settings.root, None] if client.project_file else [None]:
        if root and client.file(root) == client.file(None):
            continue
        label, again = f"{name} ({'project' if root else 'user'})", f"refold init {name}{'' if root else ' --user'}"
        try:
            entry = files.peek(files.read(client.file(root)), client.key, SERVER)
            own = files.read(claude_code.settings_file(root)) if name == "claude-code" else {}
            hooked = setup.has_hook(name, root)
            if not hooked and (setup.is_anothers(name, root) or (root and name == "copilot")):
                continue
        except UserError as error:
            yield Check(label, None, str(error))
            continue
        if entry or hooked:
            try:
                if hooked and not entry:
                    raise CallFailed("the hook is set, but the server is not")
                by_hook = hooked and name == "claude-code" and not other_hooks.cover(settings.root, "Bash")
                yield _server(label, client.command_in(entry), env, by_hook, again)
                if client.command_in(entry) and (missing := [key for key in client.options if key not in entry]):
                    yield Check(label, None, f"its entry lacks {', '.join(missing)}. Run `{again}`")
                if name in _EVENTS:
                    yield _hook(f"{label} hook", name, root, env, settings, again)
            except (CallFailed, UserError, OSError, ValueError, subprocess.TimeoutExpired) as error:
                yield Check(label, False, f"{error}. Run `{again}`")
        if name == "claude-code" and (entry or hooked):
            yield from _claude_settings(label, own, root, settings, again)
        if prefix.is_ours(script := str(files.peek(own, "env", prefix.VARIABLE))):
            try:
                yield _prefix(f"{label} prefix", Path(script), root, env, scratch, _is_sandboxed(settings))
            except (CallFailed, UserError, OSError, subprocess.TimeoutExpired) as error:
                yield Check(f"{label} prefix", False, f"{error}. Run `{again}`")


def _server(label: str, command: list[str], env: dict[str, str], hooked: bool, again: str) -> Check:
    if not command:
        return Check(label, None, "the server is reached by URL, which is not checked")
    # A project's file comes with a clone, so what it names is never started unless it is this very refold.
    ours = launcher()
    if command[: len(ours) + 1] != [*ours, "serve"] or "--http" in command:
        if not shutil.which(command[0]):
            raise CallFailed(f"{command[0]} does not exist")
        return Check(label, None, f"it starts {shlex.join(command)}, which is not checked: `{again}` sets this refold")
    _try_once(tuple(command), frozenset(env.items()), hooked)
    return Check(label, True, f"{'the hook' if hooked else 'the server'} folds a test run, and expand gives it back")


@cache
def _try_once(command: tuple[str, ...], env: frozenset[tuple[str, str]], hooked: bool) -> None:
    """Most clients start the very same server. The environment names this doctor's scratch store."""
    with trial.ServerProcess(command, env=dict(env)) as server:
        if hooked:
            given = {"input": json.dumps({"command": "pytest -v"}), "response": json.dumps({"stdout": trial.RUN})}
            reply = json.loads(server.call(tool.TOOL, event="PostToolUse", tool="Bash", **given))
            shown = files.peek(reply, "hookSpecificOutput", "updatedToolOutput", "stdout") or ""
        else:
            shown = server.call("compress_text", text=trial.RUN, command="pytest -v")
        if trial.PASSED[99] not in server.call("expand", id=_id_of(shown), lines="100"):
            raise CallFailed("expand did not return the line asked for")


def _hook(label: str, name: str, root: Path | None, env: dict[str, str], settings: Settings, again: str) -> Check:
    if not setup.has_hook(name, root):
        return Check(label, None, f"not set here, so results are not folded: `{again}` sets it")
    if any("handoff.py" in "".join(change.lines) or change.own_folders for change in setup.plan(name, root, True)):
        return Check(label, False, f"another version or copy of refold wrote it. Run `{again}`")
    if "hook" in settings.off:
        return Check(label, None, "switched off by the `off` setting")
    event = json.dumps(_EVENTS[name]).encode()
    reply = subprocess.run(adapters.command(name), input=event, env=env, capture_output=True, timeout=_PATIENCE).stdout
    is_folded = b"[refold " in reply and b"test_rounding" in reply
    return Check(label, is_folded, "a result is folded" if is_folded else "a result did not come back as a view")


def _is_sandboxed(settings: Settings) -> bool:
    return bool(claude.setting(settings.root, "sandbox", "enabled"))


def _claude_settings(label: str, own: files.Data, root: Path | None, settings: Settings, again: str) -> Iterator[Check]:
    if not claude_code.has_hook(own, root):
        yield Check(f"{label} hook", None, f"not set here, so results are not folded: `{again}` sets it")
    elif root and claude_code.has_own_hook(own):
        harm = "it stands in the project's settings, where it makes Copilot CLI drop your own hooks"
        yield Check(f"{label} hook", False, f"{harm}. Run `{again}`")
    elif not claude_code.is_current(own, root):
        yield Check(f"{label} hook", False, f"it is missing, or another version of refold wrote it. Run `{again}`")
    elif not {claude_code.EXPAND, claude_code.shell_rule()} <= set(map(str, files.peek(own, *claude_code.ALLOW) or [])):
        yield Check(f"{label} hook", None, f"expand will ask each time: `{again}` allows it")
    for file, matcher in other_hooks.find(settings.root):
        if "mcp" in matcher or any(other_hooks.may_match(matcher, name) for name in ("Bash", "Grep", "Glob")):
            detail = (
                f"{file} has a hook for `{matcher}`, which ours could undo. Of those results, only commands are folded,"
                f" before it runs. If it removes secrets, have it match {claude_code.EXPAND} too"
            )
            yield Check(f"{label} hook", None, detail)
    if _is_sandboxed(settings) and settings.store != SQLITE:
        yield Check(f"{label} sandbox", None, "it may not reach the store, and then failing commands are not folded")
    if own.get("disableAllHooks"):
        yield Check(f"{label} hook", False, "disableAllHooks is set, so the hook never runs")
    if "hook" in settings.off:
        yield Check(f"{label} hook", None, "switched off, with the prefix, by the `off` setting")
    if not prefix.is_ours(str(files.peek(own, "env", prefix.VARIABLE))):
        yield Check(f"{label} prefix", None, "not set here, so failing commands are not folded")


def _prefix(label: str, script: Path, root: Path | None, env: dict[str, str], scratch: Path, boxed: bool) -> Check:
    if script != prefix.path_for(claude_code.settings_file(root)) or not os.access(script, os.X_OK):
        raise CallFailed(f"{script} is missing or belongs to other settings, and shell commands depend on it")
    previous = prefix.previous_of(script)
    if script.read_text("utf-8") != prefix.script(previous):
        raise CallFailed("another version or copy of refold wrote it, so commands may go unfolded")
    if not previous.replaced and (theirs := claude_code.inherited_prefix(root)) not in ("", previous.command):
        raise CallFailed(f"it hides your prefix {theirs}")
    if previous.command:  # it may send commands to another machine, or come from a cloned project
        return Check(label, None, f"it hands commands to your prefix {previous.command}, so it was not tried")
    (scratch / "run").write_text(trial.RUN)
    (scratch / "pytest").write_text(f"#!/bin/sh\ncat {shlex.quote(str(scratch / 'run'))}\nexit 3\n")
    (scratch / "pytest").chmod(0o700)
    inside, project = env, scratch / "project"
    project.mkdir(exist_ok=True)
    if boxed and sys.platform != "win32":  # as in the sandbox: no home to write to, and another temp folder
        temp = scratch / "tmp" / f"claude-{os.getuid()}"
        temp.mkdir(parents=True, exist_ok=True)
        env = env | {"REFOLD_HOME": str(scratch / "run/home"), "TMPDIR": str(temp.parent)}
        inside = env | {"TMPDIR": str(temp)}
    with (scratch / "output").open("wb") as output:
        call = "true && eval '../pytest -v' < /dev/null && pwd -P >| cwd"
        done = subprocess.run([script, call], env=inside, cwd=project, stdout=output, stderr=output, timeout=_PATIENCE)
    expand = [*launcher(), "expand", _id_of((scratch / "output").read_text("utf-8"))]
    if subprocess.run(expand, env=env, capture_output=True, timeout=_PATIENCE).stdout != trial.RUN.encode():
        raise CallFailed("expand does not find what the prefix stored")
    if done.returncode != 3:
        raise CallFailed(f"a command's status of 3 came back as {done.returncode}")
    return Check(label, True, f"a failing run is folded, keeps its status and expands{', as in the sandbox' * boxed}")


def _id_of(shown: str) -> str:
    found = next(view.find(shown), None)
    if not found or not found.id or trial.FAILURE not in shown:
        raise CallFailed("a test run did not come back as a view with its failure")
    return found.id

"""Runs a real client with an empty environment, a scratch home and a dummy key. Start it from run.py."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

FAILING_SUITE = """\
import pytest

@pytest.mark.parametrize("order", range(1800))
def test_an_order_is_charged_exactly_once(order):
    charged = 2 if order == 1234 else 1
    assert charged == 1, f"order {order} was charged twice"
"""


def program(name):
    """An installed client or reference server."""
    return str(
        Path(os.environ["REAL_CLIENTS"]) / ("v2" if name == "opencode2" else "") / "node_modules" / ".bin" / name
    )


class Sandbox:
    """A user with nothing set up, and a project whose `pytest -v` fails with over 100 KB of output."""

    def __init__(self, folder):
        if Path("/proc/net/route").read_text().splitlines()[1:]:
            raise RuntimeError("these checks need a loopback-only network: start them with run.py")
        self.home, self.project, temp = (Path(folder) / name for name in ("home", "project", "tmp"))
        for made in (self.home / ".codex", self.project, temp):
            made.mkdir(parents=True)
        path = [Path(sys.executable).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        self.env = {"HOME": str(self.home), "TMPDIR": str(temp), "PATH": os.pathsep.join(map(str, path))}
        self.env |= {"SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        # Codex uses a login shell, which resets PATH.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")
        (self.project / "test_orders.py").write_text(FAILING_SUITE)
        self.run("git", "init", "-q")

    def run(self, *command, env=None):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def refold(self, *arguments, env=None):
        return self.run(sys.executable, "-m", "refold.server", *arguments, env=env)

    def claude(self, url, *arguments, env=None, prompt="go"):
        """One whole conversation with the model API at `url`."""
        quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(quiet, "1"), **(env or {})}
        return self.run(program("claude"), "-p", prompt, "--permission-mode", "default", *arguments, env=env)

    def codex(self, url, *arguments, env=None):
        """As `claude`. The default model writes JavaScript for an `exec` tool; `-m gpt-5.5` calls tools directly."""
        provider = f'{{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}'
        config = [f"model_providers.mock={provider}", 'model_provider="mock"']
        config += ["check_for_update_on_startup=false", "analytics.enabled=false"]
        flags = [word for setting in config for word in ("-c", setting)]
        command = [program("codex"), "exec", "-s", "workspace-write", *flags, *arguments, "go"]
        return self.run(*command, env={"MOCK_KEY": "dummy", **(env or {})})

    def gemini(self, url, *arguments, env=None):
        """As `claude`, like each of those below. Every command may run, except `rm`."""
        self.merge(".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        rule = '[[rule]]\ntoolName = "run_shell_command"\n'
        rules = f'{rule}decision = "allow"\npriority = 1\n{rule}commandPrefix = "rm"\ndecision = "deny"\npriority = 2\n'
        (self.home / ".gemini/policies").mkdir(exist_ok=True)
        (self.home / ".gemini/policies/mine.toml").write_text(rules)
        given = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return self.run(program("gemini"), "-m", "gemini-2.5-pro", "-p", "go", *arguments, env=given | (env or {}))

    def opencode(self, url, *arguments, env=None, name="opencode"):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
        rules = {"bash": {"*": "allow", "rm *": "deny"}}
        settings = {"model": "mock/m", "provider": {"mock": provider}, "permission": rules}
        self.merge(".config/opencode/opencode.json", settings)
        # Or it would first try to fetch the package that plugins may import.
        for folder in filter(Path.is_dir, (self.home / ".config/opencode", self.project / ".opencode")):
            (folder / "node_modules").mkdir(exist_ok=True)
            locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
            (folder / "package-lock.json").write_text(json.dumps(locked))
        return self.run(program(name), "run", *arguments, "go", env={"PWD": str(self.project), **(env or {})})

    def undo_in_opencode(self):
        """Takes back the only session's first message, by the request that `/undo` makes. Gives that session."""
        command = [program("opencode"), "serve", "--hostname", "127.0.0.1", "--port", "0"]
        with subprocess.Popen(
            command, cwd=self.project, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                url = next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
                (session,) = (each["id"] for each in json.load(urlopen(f"{url}/session", timeout=120)))
                first = json.load(urlopen(f"{url}/session/{session}/message", timeout=120))[0]["info"]["id"]
                body, headers = json.dumps({"messageID": first}).encode(), {"Content-Type": "application/json"}
                urlopen(Request(f"{url}/session/{session}/revert", body, headers), timeout=120).read()
            finally:
                server.terminate()
        return session

    def opencode2(self, url, *arguments, env=None):
        return self.opencode(url, "--standalone", *arguments, env=env, name="opencode2")

    def copilot(self, url, *arguments, env=None):
        given = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "gpt-4.1"}
        given |= {"COPILOT_PROVIDER_API_KEY": "dummy", **(env or {})}
        rules = ["--allow-tool", "shell", "--deny-tool", "shell(rm)"]
        return self.run(program("copilot"), "-p", "go", *rules, *arguments, env=given)

    def pi(self, url, *arguments, env=None):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}
        self.merge(".pi/agent/models.json", {"providers": {"mock": provider}})
        (self.home / ".pi/agent/extensions").mkdir(exist_ok=True)
        (self.home / ".pi/agent/extensions/gate.js").write_text(
            'export default (pi) => pi.on("tool_call", (e) => ({block: /^rm/.test(e.input.command), reason: "denied"}))'
        )
        command = [program("pi"), "--provider", "mock", "--model", "m", "--approve", *arguments, "-p", "go"]
        return self.run(*command, env=env)

    def merge(self, name, settings):
        """Into a file of the user's, one level deep."""
        (file := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        old = json.loads(file.read_text()) if file.exists() else {}
        new = {key: old.get(key, {}) | value if isinstance(value, dict) else value for key, value in settings.items()}
        file.write_text(json.dumps(old | new))

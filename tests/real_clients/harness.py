"""Runs a real client with an empty environment, a scratch home and a dummy key. Start it from run.py."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

FAILING_SUITE = """\
import pytest

@pytest.mark.parametrize("order", range(1800))
def test_an_order_is_charged_exactly_once(order):
    charged = 2 if order == 1234 else 1
    assert charged == 1, f"order {order} was charged twice"
"""


def program(name):
    """An installed client or reference server."""
    return str(Path(os.environ["REAL_CLIENTS"]) / "node_modules" / ".bin" / name)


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

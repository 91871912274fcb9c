"""Check refold against the real agent clients and the reference MCP servers.

    python tests/real_clients/run.py FOLDER [PYTEST ARGUMENTS]

Installs them from npm into FOLDER, then runs the check_*.py files here in a network namespace that
has only loopback. No account, key or setting of yours is used. Needs Linux, npm, unshare and ip,
with Node 24 on the PATH, and bubblewrap, socat, zsh and chromium beside it or in /usr/bin.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "opencode": "opencode-ai",
    "copilot": "@github/copilot",
    "pi": "@earendil-works/pi-coding-agent",
    "mcp-server-everything": "@modelcontextprotocol/server-everything",
    "mcp-server-filesystem": "@modelcontextprotocol/server-filesystem",
    "playwright-mcp": "@playwright/mcp",
}


def install(folder, packages):
    missing = [package for name, package in packages.items() if not (folder / "node_modules/.bin" / name).exists()]
    if missing:
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", folder, "--no-fund", "--no-audit", *missing], check=True)


def main(folder, *arguments):
    folder = Path(folder).resolve()
    install(folder, PACKAGES)
    install(folder / "v2", {"opencode2": "@opencode/cli"})  # apart, since both versions have a command `opencode`
    here = Path(__file__).resolve().parent
    files = [] if any(".py" in argument for argument in arguments) else [here]
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
    loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    pytest = [sys.executable, "-m", "pytest", "-o", "python_files=check_*.py", *files, *arguments]
    env = {**os.environ, "REAL_CLIENTS": str(folder)}
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # pytest's own folder leaves too little of a socket's path
        return subprocess.run([*unshare, *loopback, *pytest, f"--basetemp={short}"], env=env).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)

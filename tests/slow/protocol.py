"""Check the server with MCP's own tools: Inspector over all three transports, and the generic conformance scenarios.

Usage: python tests/slow/protocol.py [FOLDER]. It needs Node.js 22.23+, and installs the tools in FOLDER.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from server_support import http_server, id_of
from support import fixture

PACKAGES = ["@modelcontextprotocol/inspector@2.19.0", "@modelcontextprotocol/conformance@0.1.16"]
# The others need fixture tools or optional capabilities.
SCENARIOS = [
    *("server-initialize", "ping", "tools-list", "resources-list", "prompts-list"),
    *("server-sse-multiple-streams", "dns-rebinding-protection"),
]
RUN = fixture("test/pytest-failures")


def run(folder, scratch, program, *arguments):
    command = [shutil.which(program, path=folder / "node_modules/.bin"), *arguments]
    env = {"PATH": os.environ["PATH"], "HOME": scratch}
    done = subprocess.run(command, cwd=scratch, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    if done.returncode:
        sys.exit(f"{program} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
    return done.stdout.decode()


def inspect(ask):
    def call(tool, **arguments):
        pairs = [f"{name}={value}" for name, value in arguments.items()]
        return ask("--method", "tools/call", "--tool-name", tool, "--tool-arg", *pairs)["content"][0]["text"]

    assert {"compress_text", "expand"} <= {tool["name"] for tool in ask("--method", "tools/list")["tools"]}
    shown = call("compress_text", text=RUN, command="pytest -v", exit_code=1)
    assert "KeyError: 'street'" in shown
    assert call("expand", id=id_of(shown), lines="1-3") == "".join(RUN.splitlines(keepends=True)[:3])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        subprocess.run([shutil.which("npm") or "npm", "install", "--silent", "--prefix", folder, *PACKAGES], check=True)
        os.environ["REFOLD_HOME"] = home = str(Path(scratch) / "refold")

        with http_server() as (_, entry):
            header = ["--header", f"Authorization: {entry['headers']['Authorization']}"]
            targets = {
                "stdio": [
                    shutil.which("refold", path=Path(sys.executable).parent),
                    "serve",
                    "-e",
                    f"REFOLD_HOME={home}",
                ],
                "http": [entry["url"], "--transport", "http", *header],
                "sse": [entry["url"].removesuffix("mcp") + "sse", "--transport", "sse", *header],
            }
            for name, target in targets.items():
                inspect(lambda *ask, to=target: json.loads(run(folder, scratch, "mcp-inspector", "--cli", *to, *ask)))
                print(f"ok  inspector, {name}: lists the tools, folds and expands", flush=True)

        with http_server("--no-auth") as (_, entry):
            for scenario in SCENARIOS:
                report = run(folder, scratch, "conformance", "server", "--url", entry["url"], "--scenario", scenario)
                verdict = report.strip().splitlines()[-1]
                mark = "n/a" if "0/0" in verdict else "ok "  # one scenario needs sessions, and /mcp keeps none
                print(f"{mark} conformance, {scenario}: {verdict}", flush=True)


if __name__ == "__main__":
    main()

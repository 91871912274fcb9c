"""Tries out an installation: a sample run, and a real MCP server to fold it."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

SERVE = (sys.executable, "-m", "refold.server", "serve")
FAILURE = "FAILED tests/test_totals.py::test_rounding - assert 31 == 30"
PASSED = [f"tests/test_totals.py::test_sum[{number}] PASSED" for number in range(400)]
RUN = "\n".join([*PASSED, FAILURE, "===== 1 failed, 400 passed in 1.52s =====", ""])
_PATIENCE = 120  # seconds for one answer


def environment(home: Path) -> dict[str, str]:
    """With default settings and a store of its own, which keeps a trial out of the user's ledger."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("REFOLD_")}
    defaults = {"REFOLD_LEVEL": "auto", "REFOLD_MIN_TOKENS": "300", "REFOLD_OFF": "none", "REFOLD_TTL": "1h"}
    return inherited | defaults | {"REFOLD_HOME": str(home), "REFOLD_STORE": "sqlite"}


class CallFailed(Exception):
    pass


class ServerProcess:
    """An MCP server, called over stdio. Leaving its `with` block kills it, which the SDK's client cannot do."""

    def __init__(
        self, command: Sequence[str] = SERVE, *, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, cwd=cwd)
        self._calls = 0

    def __enter__(self) -> Self:
        try:
            client = {"name": "refold", "version": "1"}
            self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            self.send(method="notifications/initialized")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self.process:
            self.process.kill()

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        self._calls += 1
        watchdog = threading.Timer(_PATIENCE, self.process.kill)
        watchdog.start()
        try:
            self.send(id=self._calls, method=method, params=params)
            for reply in map(json.loads, self.process.stdout):
                if reply.get("id") == self._calls:
                    if "error" in reply:
                        raise CallFailed(f"{method}: {reply['error']['message']}")
                    return reply["result"]
        finally:
            watchdog.cancel()
        raise CallFailed(f"the server stopped before it answered {method}")

    def call(self, tool: str, /, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text = "".join(block["text"] for block in result["content"])
        if result.get("isError"):
            raise CallFailed(text)
        return text

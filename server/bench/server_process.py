"""An MCP server as a child process, called over stdio. Unlike the SDK's client, it can be killed mid-session."""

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
_PATIENCE = 120  # seconds for one answer


class CallFailed(Exception):
    pass


class Child:
    """Leaving its `with` block kills the server, with no chance to tidy up."""

    def __init__(
        self, command: Sequence[str] = SERVE, *, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, cwd=cwd)
        self._calls = 0

    @classmethod
    def isolated(cls, home: Path, cwd: Path) -> Self:
        """refold's server with default settings and a store of its own."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("REFOLD_")}
        defaults = {"REFOLD_LEVEL": "auto", "REFOLD_MIN_TOKENS": "300", "REFOLD_OFF": "none", "REFOLD_TTL": "1h"}
        return cls(env=inherited | defaults | {"REFOLD_HOME": str(home), "REFOLD_STORE": "sqlite"}, cwd=cwd)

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

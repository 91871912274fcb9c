"""Check this installation end to end, through a real MCP server and a scratch store."""

import json
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from refold.engine import view
from refold.server import checks
from refold.server.bench.trial import FAILURE, RUN, CallFailed, ServerProcess, environment
from refold.server.checks import Check
from refold.server.settings import Settings

_RECORDS = json.dumps([{"id": n, "city": f"city-{n % 7}", "weight": n * 3} for n in range(80)], indent=2)
_SOURCE = "".join(
    f"def scale_{n}(value):\n    if value is None:\n        return 0\n    return value * {n}\n\n\n" for n in range(40)
)


def run(args: Namespace, settings: Settings) -> int:
    return checks.report(_checks())


def _checks() -> Iterator[Check]:
    with tempfile.TemporaryDirectory(prefix="refold-selftest-", ignore_cleanup_errors=True) as scratch:
        try:
            yield from _session(Path(scratch))
        except (CallFailed, OSError) as error:
            yield Check("server", False, str(error))


def _session(folder: Path) -> Iterator[Check]:
    (folder / "run.log").write_bytes(RUN.encode())
    with ServerProcess(env=environment(folder / "home"), cwd=folder) as server:
        tools = [tool["name"] for tool in server.request("tools/list")["tools"]]
        yield Check("server", {"compress_text", "expand"} <= set(tools), f"lists {', '.join(tools)}")
        run = server.call("compress_text", path="run.log", command="pytest -v", exit_code=1)
        records = server.call("compress_text", text=_RECORDS)
        yield Check(
            "evidence",
            FAILURE in run and "1 failed, 400 passed" in run,
            "a failing run's view shows the failure and the verdict",
        )
        yield Check("source", server.call("compress_text", text=_SOURCE) == _SOURCE, "code passes through unchanged")
    with ServerProcess(env=environment(folder / "home"), cwd=folder) as server:
        for name, shown, original in (("test run", run, RUN), ("json", records, _RECORDS)):
            if (found := next(view.find(shown), None)) is None:
                yield Check(name, False, "it was not folded")
                continue
            detail = f"{found.tokens_before} → {found.tokens_after} tokens, and back exactly after a kill and a restart"
            yield Check(name, server.call("expand", id=found.id) == original, detail)
            if original is RUN:
                match = server.call("expand", id=found.id, grep=r"assert \d+ ==")
                yield Check("grep", match == f"401:{FAILURE}\n", "expand finds one numbered line")

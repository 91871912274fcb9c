"""Check this installation end to end, through a real MCP server and a scratch store."""

import json
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from refold.engine import view
from refold.server.bench import facts
from refold.server.bench.server_process import CallFailed, Child
from refold.server.reports import checks
from refold.server.reports.checks import Check
from refold.server.settings import Settings

_FAILURE = """\
tests/test_totals.py::test_rounding FAILED
=================================== FAILURES ===================================
________________________________ test_rounding _________________________________
    def test_rounding():
>       assert total([0.1, 0.2]) == 30
E       assert 31 == 30
tests/test_totals.py:14: AssertionError
======================== 1 failed, 400 passed in 1.52s =========================
"""
_RUN = "".join(f"tests/test_totals.py::test_sum[{number}] PASSED\n" for number in range(400)) + _FAILURE
_FACTS = [["test_rounding"], ["assert 31 == 30", "test_totals.py:14"], ["1 failed, 400 passed"]]
_RECORDS = json.dumps([{"id": n, "city": f"city-{n % 7}", "weight": n * 3} for n in range(80)], indent=2)
_SOURCE = "".join(
    f"def scale_{n}(value):\n    if value is None:\n        return 0\n    return value * {n}\n\n\n" for n in range(40)
)


def configure(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace, settings: Settings) -> int:
    return checks.report(_checks())


def _checks() -> Iterator[Check]:
    with tempfile.TemporaryDirectory(prefix="refold-selftest-", ignore_cleanup_errors=True) as scratch:
        try:
            yield from _session(Path(scratch))
        except (CallFailed, OSError) as error:
            yield Check("server", False, str(error))


def _session(folder: Path) -> Iterator[Check]:
    (folder / "run.log").write_bytes(_RUN.encode())
    with Child.isolated(folder / "home", folder) as server:
        tools = [tool["name"] for tool in server.request("tools/list")["tools"]]
        yield Check("server", {"compress_text", "expand"} <= set(tools), f"lists {', '.join(tools)}")
        run = server.call("compress_text", path="run.log", command="pytest -v", exit_code=1)
        records = server.call("compress_text", text=_RECORDS)
        yield Check("evidence", not facts.lost(_FACTS, run), "a failing run's view shows the failure and the verdict")
        yield Check("source", server.call("compress_text", text=_SOURCE) == _SOURCE, "code passes through unchanged")
    with Child.isolated(folder / "home", folder) as server:
        for name, shown, original in (("test run", run, _RUN), ("json", records, _RECORDS)):
            if (found := next(view.find(shown), None)) is None:
                yield Check(name, False, "it was not folded")
                continue
            detail = f"{found.tokens_before} → {found.tokens_after} tokens, and back exactly after a kill and a restart"
            yield Check(name, server.call("expand", id=found.id) == original, detail)
            if original is _RUN:
                match = server.call("expand", id=found.id, grep=r"assert \d+ ==")
                yield Check("grep", match == "406:E       assert 31 == 30\n", "expand finds one numbered line")

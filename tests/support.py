"""What many tests share: the real command, a real MCP client and the fixtures."""

import gc
import io
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
REFOLD = [sys.executable, "-m", "refold.server"]


def unavailable(reason):
    """Skip a test whose program is missing. CI on Linux installs them all, so there it fails."""
    import pytest  # the benchmarks use this module too

    if os.environ.get("CI") == "true" and sys.platform == "linux":
        pytest.fail(reason)
    pytest.skip(reason)


def fixture(name):
    """A capture's text, such as fixture("test/pytest-failures")."""
    return (FIXTURES / f"{name}.txt").read_bytes().decode(errors="surrogateescape")


def refold(*arguments, input=b"", env=None, **options):
    """Run the command to its end. Output is bytes."""
    command, environment = [*REFOLD, *map(str, arguments)], {**os.environ, **(env or {})}
    return subprocess.run(command, input=input, env=environment, capture_output=True, timeout=120, **options)


def stdio_client(*arguments, env=None, cwd=None):
    """`async with stdio_client("serve") as client:` talks to a real process."""
    from mcp import Client, StdioServerParameters

    arguments, environment = [*REFOLD[1:], *map(str, arguments)], {**os.environ, **(env or {})}
    return Client(StdioServerParameters(command=REFOLD[0], args=arguments, env=environment, cwd=cwd))


def text_of(result):
    return "".join(block.text for block in result.content)


def refold_here(*arguments, input=b""):
    """The same in this process, for a command whose start proves nothing."""
    from refold.server.cli import main
    from refold.store.ledger import writer

    streams = [io.TextIOWrapper(io.BytesIO(given), "utf-8", write_through=True) for given in (input, b"", b"")]
    with patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
    for each in list(writer._used):  # as the exit would
        each.flush()
    gc.enable()
    return subprocess.CompletedProcess(arguments, status, *(stream.buffer.getvalue() for stream in streams[1:]))

"""From starting a server to its answer to tools/list, beside a bare `mcp` server with one tool."""

import sys
import time
from statistics import median

from timing import print_table, scratch_home

from refold.server.bench.trial import SERVE, ServerProcess

RUNS = 11
BARE = """
from mcp.server import MCPServer
server = MCPServer("bare", log_level="WARNING")
@server.tool()
def echo(text: str) -> str:
    return text
server.run()
"""
COMMANDS = {"bare mcp": (sys.executable, "-c", BARE), "refold serve": SERVE}


def until_listed(command: tuple[str, ...]) -> float:
    start = time.perf_counter()
    with ServerProcess(command) as server:
        server.request("tools/list")
        return (time.perf_counter() - start) * 1000


def main() -> None:
    with scratch_home():
        turns = [[until_listed(command) for command in COMMANDS.values()] for _ in range(RUNS)]
    columns = zip(COMMANDS, zip(*turns, strict=True), strict=True)
    print_table(["server", "median ms", "best ms"], [[name, median(times), min(times)] for name, times in columns])


if __name__ == "__main__":
    main()

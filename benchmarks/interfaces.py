"""Each way to call refold, as its users do. Every method returns the seconds that the call took, and its answer."""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from inputs import Output
from timing import ROOT

from refold.engine import compress
from refold.engine.parts.slices import Slice
from refold.server import settings
from refold.server.bench.trial import SERVE, ServerProcess
from refold.server.board import actions, views
from refold.server.service import Service
from refold.server.ways.hook import claude_code as tool
from refold.store.board import Actor

sys.path.insert(0, str(ROOT / "tests"))
from proxy_support import Upstream, messages, proxy_process, results_of
from server_support import http_server
from support import REFOLD
from ways_support import program

Timed = tuple[float, str]
FORMATS = {"lines", "json", "diff", "listing", "page"}
FILE_SERVER = """
import json, sys
for asked in map(json.loads, sys.stdin):
    if "id" in asked:
        path = asked["params"].get("arguments", {}).get("path")
        result = {"content": [{"type": "text", "text": open(path).read() if path else ""}], "tools": []}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def timed(work: Callable[..., str], *arguments: object, **options: object) -> Timed:
    start = time.perf_counter()
    answer = work(*arguments, **options)
    return time.perf_counter() - start, answer


class Interface(ExitStack):
    """Its `with` block ends what it started."""

    features = frozenset({*FORMATS, "rerun", "expand", "board"})
    largest = sys.maxsize  # bytes
    is_cold = False  # each call starts a process
    pid: int | None = None
    cursor: str | None = None  # how far it has read the board

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def saved(self, output: Output) -> str:
        (self.folder / "printed").write_bytes(output.text.encode())
        return str(self.folder / "printed")


class Library(Interface):
    """In a process of its own, so that its memory is its own."""

    def __enter__(self) -> "Library":
        pool = self.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        self.there = lambda *call: pool.submit(*call).result()
        self.pid = self.there(os.getpid)
        return self

    def fold(self, output: Output, since: str | None = None) -> Timed:
        return self.there(_fold_here, self.saved(output), output.command, since)

    def expand(self, id: str, lines: str) -> Timed:
        return self.there(timed, _expand_here, id, lines)

    def board(self, note: str) -> Timed:
        return self.there(timed, _board_here, note, self.cursor)


@cache
def _service() -> Service:
    service = Service(settings.load())
    service.warm_up().join()
    return service


def _fold_here(path: str, command: str, since: str | None) -> Timed:
    text = Path(path).read_text("utf-8")
    return timed(lambda: compress(text, store=_service().store, command=command, since=since).text)


def _expand_here(id: str, lines: str) -> str:
    return _service().expand(id, Slice(lines))


def _board_here(note: str, cursor: str | None) -> str:
    actions.post(_service(), Actor("writer"), note)
    return views.read(_service(), Actor("reader"), cursor)


class _Tools(Interface):
    call: Callable[..., str]

    def expand(self, id: str, lines: str) -> Timed:
        return timed(self.call, "expand", id=id, lines=lines)

    def board(self, note: str) -> Timed:
        posting, _ = timed(self.call, "board_post", agent="writer", text=note)
        reading, shown = timed(self.call, "board_read", agent="reader", cursor=self.cursor)
        return posting + reading, shown


class Stdio(_Tools):
    command: tuple[str, ...] = SERVE

    def __enter__(self) -> "Stdio":
        self.server = self.enter_context(ServerProcess(self.command))
        self.server.request("tools/list")
        self.call, self.pid = self.server.call, self.server.process.pid
        return self

    def fold(self, output: Output, since: str | None = None) -> Timed:
        return timed(self.call, "compress_text", path=self.saved(output), command=output.command, since=since)


class Http(_Tools):
    def __enter__(self) -> "Http":
        process, entry = self.enter_context(http_server())
        self.pid, self.address = process.pid, urlsplit(entry["url"])
        self.headers = entry.get("headers", {}) | {"Accept": "application/json, text/event-stream"}
        return self

    def call(self, tool: str, **arguments: object) -> str:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        answer = json.loads(_post(self.address.netloc, self.address.path, json.dumps(request), self.headers))
        return answer["result"]["content"][0]["text"]

    def fold(self, output: Output, since: str | None = None) -> Timed:
        return timed(self.call, "compress_text", text=output.text, command=output.command, since=since)


def _post(host: str, path: str, body: str, headers: dict[str, str]) -> str:
    with closing(HTTPConnection(host, timeout=120)) as connection:
        connection.request("POST", path, body.encode(), {"Content-Type": "application/json", **headers})
        return connection.getresponse().read().decode()


class Cli(Interface):
    is_cold = True

    def refold(self, *arguments: str) -> str:
        env = os.environ | {"PI_CODING_AGENT": "true"} if arguments[0] == "run" else None  # it folds for a client
        with subprocess.Popen([*REFOLD, *arguments], stdout=subprocess.PIPE, encoding="utf-8", env=env) as process:
            self.pid = process.pid
            return process.communicate()[0]

    def fold(self, output: Output, since: str | None = None) -> Timed:
        flags = ["--command", output.command, *(["--since", since] if since else [])]
        return timed(self.refold, "compress", self.saved(output), *flags)

    def expand(self, id: str, lines: str) -> Timed:
        return timed(self.refold, "expand", id, "--lines", lines)

    def board(self, note: str) -> Timed:
        """Only the read: the command posts as the human, whose words are never folded."""
        name = f"board-{time.time_ns()}"
        actions.post(author := Service(settings.load(board=name)), Actor("writer"), note)
        author.flush()
        return timed(self.refold, "board", "--board", name)


class Hook(Stdio):
    features = frozenset(FORMATS)
    command = (*SERVE, "--hook")

    def fold(self, output: Output) -> Timed:
        given = {"input": json.dumps({"command": output.command}), "response": json.dumps({"stdout": output.text})}
        spent, answer = timed(self.call, tool.TOOL, event="PostToolUse", tool="Bash", **given)
        return spent, answer != "{}" and json.loads(answer)["hookSpecificOutput"]["updatedToolOutput"]["stdout"]


class Run(Cli):
    """The command prints at once, so none of refold's start-up is hidden behind it."""

    features = frozenset(FORMATS)

    def fold(self, output: Output) -> Timed:
        name, *arguments = output.command.split()
        stand_in = program(self.folder, name, f"cat '{self.saved(output)}'")
        return timed(self.refold, "run", "--", str(stand_in), *arguments)


class Wrap(Stdio):
    features = frozenset({*FORMATS, "expand"})
    command = (*REFOLD, "wrap", "--", sys.executable, "-c", FILE_SERVER)

    def __enter__(self) -> "Wrap":
        super().__enter__()
        self.server.request("initialize", clientInfo={"name": "claude-code"})  # a client with a size limit
        return self

    def fold(self, output: Output) -> Timed:
        return timed(self.call, "query", path=self.saved(output))


class Proxy(Interface):
    features = frozenset(FORMATS)
    largest = 8 << 20  # it folds no more in one request

    def __enter__(self) -> "Proxy":
        self.upstream = self.enter_context(closing(Upstream()))
        proxy = self.enter_context(proxy_process(self.folder, self.upstream.url))
        self.pid, self.address = proxy.process.pid, urlsplit(proxy.anthropic)
        return self

    def fold(self, output: Output) -> Timed:
        body = json.dumps(messages(output.text, input={"command": output.command}))
        spent, _ = timed(_post, self.address.netloc, f"{self.address.path}/v1/messages", body, {})
        return spent, results_of(self.upstream.requests.pop().body)[0]


INTERFACES = {each.__name__.lower(): each for each in (Library, Stdio, Http, Cli, Hook, Run, Wrap, Proxy)}

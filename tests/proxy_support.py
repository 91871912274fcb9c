"""A mock model API on loopback, the real proxy in front of it, and requests in each provider's shape."""

import json
import os
import re
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import REFOLD

EXPAND = {"name": "mcp__refold__expand", "input_schema": {"type": "object"}}
FAILURE = "AssertionError: order 7 was charged twice"


def test_run(label="a", passing=200):
    """A failing run's output. Each label gives another."""
    lines = [f"tests/test_{label}.py::test_order[{n}] PASSED [{n * 100 // passing:3}%]" for n in range(passing)]
    ending = [f"FAILED tests/test_{label}.py::test_total - {FAILURE}", f"==== 1 failed, {passing} passed in 0.52s ===="]
    return "\n".join(["==== test session starts ====", *lines, *ending, ""])


test_run.__test__ = False


def messages(*results, name="Bash", input=None, tools=(EXPAND,), **block):
    """An Anthropic request with one turn for each result."""
    history = [{"role": "user", "content": "Fix the tests."}]
    for turn, content in enumerate(results):
        call = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": input or {"command": "pytest -v"}}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{turn}", "content": content, **block}
        history += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return {"model": "mock", "max_tokens": 64, "tools": list(tools), "messages": history}


def results_of(body):
    """The contents of an Anthropic request's results."""
    blocks = [b for m in json.loads(body)["messages"] if isinstance(m["content"], list) for b in m["content"]]
    return [block["content"] for block in blocks if block["type"] == "tool_result"]


def id_in(view):
    return re.search(r"c_[0-9a-z]{12}", view)[0]


def sse(*events):
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in events]


@dataclass
class Received:
    method: str
    path: str
    headers: object
    body: bytes
    connection: object


@dataclass
class Reply:
    chunks: object = (b"{}",)  # any iterable; raising ConnectionAbortedError in it drops the connection
    status: int = 200
    headers: list = field(default_factory=lambda: [("Content-Type", "text/event-stream")])


class Upstream(ThreadingHTTPServer):
    """Keeps each request, and answers with `answer(request)`. None drops the connection."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.requests, self.answer = [], lambda request: Reply()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = Received(self.command, self.path, self.headers, self._body(), self.connection)
        self.server.requests.append(request)
        self.close_connection = True
        if (reply := self.server.answer(request)) is None:
            return
        self.send_response_only(reply.status)
        for header in [*reply.headers, ("Transfer-Encoding", "chunked")]:
            self.send_header(*header)
        self.end_headers()
        try:
            for chunk in reply.chunks:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        except ConnectionError:
            return
        self.close_connection = False

    do_GET = do_DELETE = do_POST

    def _body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)


def environment(home, upstream, **extra):
    """None of the user's routing, and the mock for both upstreams."""
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP")}
    folders = dict.fromkeys(("REFOLD_HOME", "HOME", "USERPROFILE"), str(home))
    return kept | folders | {"REFOLD_ANTHROPIC_UPSTREAM": upstream, "REFOLD_OPENAI_UPSTREAM": upstream} | extra


@dataclass
class Proxy:
    process: subprocess.Popen
    url: str
    anthropic: str
    openai: str

    @property
    def port(self):
        return int(self.url.split(":")[2].partition("/")[0])


@contextmanager
def proxy_process(home, upstream, *flags, port=0, stderr=None, **extra):
    """`refold proxy` on its own, forwarding to the URL `upstream`."""
    command, env = [*REFOLD, "proxy", "--port", str(port), *flags], environment(home, upstream, **extra)
    process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True)
    try:
        with closing(process.stdout):
            printed = ""
            while "# Codex" not in printed:
                printed += (line := process.stdout.readline())
                assert line, "the proxy did not start"
        anthropic, openai, url = re.findall(r"http://[^\s']+", printed)[:3]
        yield Proxy(process, url, anthropic, openai)
    finally:
        process.terminate()
        process.wait(30)


def ledger(store, action):
    """Kind, reason, and tokens before and after, of the proxy's entries."""
    query = "SELECT kind, reason, tokens_before, tokens_after FROM ledger WHERE source = 'proxy' AND action = ?"
    with store.db.read() as transaction:
        return transaction.execute(f"{query} ORDER BY seq", (action,)).fetchall()

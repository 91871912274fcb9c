"""What the proxy adds to a request and to a stream, and its memory, against a mock model API on loopback.

python benchmarks/proxy.py
"""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit

from timing import ROOT, percentile, print_table

sys.path.insert(0, str(ROOT / "tests"))
from proxy_support import Reply, Upstream, messages, proxy_process, test_run
from support import FIXTURES

MEGABYTE = 1 << 20
STREAMS, CHUNKS = 50, 200
REQUESTS, TURNS, SAMPLED = 3000, 30, 500


def mock(address):
    """Answers with the size that it received, or streams chunks that carry their time of sending."""

    def stream(pause):
        for _ in range(CHUNKS):
            time.sleep(pause)
            yield b'data: {"type":"content_block_delta","sent":%r}\n' % time.perf_counter()

    def answer(request):
        upstream.requests.clear()
        pause = request.headers["X-Pause"]
        return Reply(stream(float(pause)) if pause else [b"%d" % len(request.body)])

    upstream = Upstream()
    upstream.answer = answer
    address.send(upstream.url)
    address.recv()


class Client:
    def __init__(self, base):
        parts = urlsplit(base)
        self.connection, self.path = HTTPConnection(parts.netloc, timeout=120), f"{parts.path}/v1/messages"

    def post(self, body, pause=0.02):
        """Milliseconds, and the size that arrived upstream."""
        time.sleep(pause)  # a model's turn; the proxy does its bookkeeping then
        start = time.perf_counter()
        self.connection.request("POST", self.path, body)
        size = int(self.connection.getresponse().read())
        return (time.perf_counter() - start) * 1000, size

    def stream(self, body, pause):
        """How many milliseconds each chunk took to arrive."""
        self.connection.request("POST", self.path, body, {"X-Pause": str(pause)})
        lines = self.connection.getresponse()
        return [(time.perf_counter() - json.loads(line[5:])["sent"]) * 1000 for line in lines]

    def close(self):
        self.connection.close()


def conversation(outputs):
    """The requests of a conversation that grows to a megabyte."""
    results, body = [], b""
    while len(body) < MEGABYTE:
        results.append(next(outputs))
        body = json.dumps(messages(*results), ensure_ascii=False, separators=(",", ":")).encode()
        yield body


def added(through, direct):
    return [percentile(through, percent) - percentile(direct, percent) for percent in (50, 95)]


def replay(name, outputs, proxied, direct):
    bodies = list(conversation(outputs))
    turns = [(proxied.post(body)[0], direct.post(body)[0]) for body in bodies]
    pairs = [(proxied.post(bodies[-1]), direct.post(bodies[-1])) for _ in range(60)]
    (_, folded), (_, whole) = pairs[0]
    assert folded < whole, "nothing was replayed"
    yield (
        f"1 MB replayed: {len(bodies)} {name}, sent as {folded / whole:.0%}",
        added([p[0] for p, _ in pairs], [d[0] for _, d in pairs]),
    )
    yield "  a turn on the way there, with one new result", added(*zip(*turns, strict=True))


def concurrent(base):
    def one(number):
        with closing(Client(base)) as client:
            return client.stream(json.dumps(messages(test_run(f"stream_{number}"))).encode(), 0.02)

    with ThreadPoolExecutor(STREAMS) as pool:
        streams = [pool.submit(one, number) for number in range(STREAMS)]
    whole = [stream.result() for stream in streams if not stream.exception() and len(stream.result()) == CHUNKS]
    return STREAMS - len(whole), [delay for delays in whole for delay in delays]


def resident(pid):
    """In MB."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def memory(upstream, *flags):
    """The proxy's size as it serves one conversation after another. Every request brings a result that is new to it."""
    outputs = captures()
    with tempfile.TemporaryDirectory() as home, proxy_process(home, upstream, *flags) as proxy:
        client = Client(proxy.anthropic)
        for number in range(REQUESTS):
            if number % TURNS == 0:
                results = []
            results.append(f"{number}\n{next(outputs)}")
            body = messages(*results)
            body["messages"][0]["content"] = f"Task {number // TURNS}"
            client.post(json.dumps(body).encode(), pause=0)
            if (number + 1) % SAMPLED == 0:
                yield resident(proxy.process.pid)


def captures():
    files = [file for kind in ("test", "build", "lint", "ci", "log") for file in sorted(FIXTURES.glob(f"{kind}/*.txt"))]
    return cycle(file.read_text("utf-8", "replace") for file in files)


def measure(upstream, home):
    with proxy_process(home, upstream, "--lean") as proxy:
        outputs = (f"{n}\n{text}" for n, text in enumerate(captures()))
        yield from replay("captured outputs, lean", outputs, Client(proxy.anthropic), Client(upstream))
    with proxy_process(home, upstream) as proxy:
        proxied, direct = Client(proxy.anthropic), Client(upstream)
        proxied.post(json.dumps(messages(test_run("warm"))).encode())
        yield from replay("captured outputs", captures(), proxied, direct)
        yield from replay("small outputs", (test_run(f"n{n}", 90) for n in range(999)), proxied, direct)
        yield "each streamed chunk", added(proxied.stream(b"{}", 0.005), direct.stream(b"{}", 0.005))
        (errors, through), (_, plain) = concurrent(proxy.anthropic), concurrent(upstream)
        yield f"each chunk of {STREAMS} concurrent streams, {errors} of which failed", added(through, plain)


def main():
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=mock, args=(theirs,), daemon=True).start()
    upstream = ours.recv()
    with tempfile.TemporaryDirectory() as home:
        rows = [(name, *figures) for name, figures in measure(upstream, home)]
    print_table(["ms added", "p50", "p95"], rows)
    rows = [(" ".join(["refold proxy", *flags]), *memory(upstream, *flags)) for flags in ([], ["--lean"])]
    print_table(["resident MB, after requests", *map(str, range(SAMPLED, REQUESTS + 1, SAMPLED))], rows)


if __name__ == "__main__":
    main()

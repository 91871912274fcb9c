"""Two replicas behind HAProxy, on loopback, under 50 clients. One replica is killed, and PostgreSQL crashes midway.

Exits with 1 if an id does not expand exactly, a note is missed or repeated, or a task has two winners.
Usage: python benchmarks/team.py [--seconds 60] [--clients 50] [--store postgres|sqlite]. Needs haproxy and initdb.
"""

import argparse
import http.client
import json
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count

from timing import ROOT, percentile, print_table, scratch_home

from refold.engine import view
from refold.store import Store, access

sys.path.append(str(ROOT / "tests"))
from postgres_support import Cluster, free_port, why_unavailable
from team_support import headers_for, replica
from ways_support import eventually

BALANCER = """
defaults
    mode http
    timeout connect 2s
    timeout client 70s
    timeout server 70s
    retries 2
    option redispatch 1
listen refold
    bind 127.0.0.1:{port}
    balance roundrobin
    option httpchk GET /healthz
    server one {one} check inter 1s
    server two {two} check inter 1s
"""
PROTOCOL = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}
RACERS = 3  # clients that go for each task


class Client:
    """Plain HTTP, since the SDK's client would take as much of the machine as the servers do."""

    def __init__(self, port: int, token: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = headers_for(token) | {"MCP-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/call"}
        self.seconds: dict[str, list[float]] = defaultdict(list)  # of the calls that were answered
        self.faults: Counter[str] = Counter()

    def call(self, tool: str, **arguments: object) -> str | None:
        """None if a fault kept the call from being answered. It may still have taken effect."""
        params = {"name": tool, "arguments": arguments, "_meta": META}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
        began = time.perf_counter()
        try:
            self._connection.request("POST", "/mcp", body, self._headers | {"Mcp-Name": tool})
            response = self._connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            return self._fault("connection lost")
        if response.status != 200:
            return self._fault(f"HTTP {response.status}")
        text = json.loads(answer)["result"]["content"][0]["text"]
        if "is unreachable" in text:
            return self._fault("store unreachable")
        if text == arguments.get("text"):
            return self._fault("passed through")
        self.seconds[tool].append(time.perf_counter() - began)
        return text

    def _fault(self, name: str) -> None:
        self.faults[name] += 1
        time.sleep(0.2)


class Run:
    """What the clients were told, and what must follow from it."""

    def __init__(self) -> None:
        self.over = threading.Event()
        self.originals: dict[str, str] = {}
        self.ids: list[str] = []
        self.posted: list[str] = []
        self.seen: list[str] = []
        self.claims: list[tuple[int, str]] = []
        self.broken: list[str] = []
        self.tasks, self._tickets, self._cursor = [], count(), None

    def work(self, client: Client, name: str) -> None:
        choose = random.Random(name)
        for turn in count():
            label, step = f"{name}-{turn}", choose.random()
            if self.over.is_set():
                return
            if step < 0.3 or not self.ids:
                self._fold(client, output(label, choose))
            elif step < 0.65:
                self.expand(client, choose.choice(self.ids))
            elif step < 0.85:
                if client.call("board_post", agent=name, text=f"mark {label} done") == "Posted.":
                    self.posted.append(label)
            else:
                self._race(client, name)

    def _fold(self, client: Client, text: str) -> None:
        if shown := client.call("compress_text", text=text, command="pytest -v"):
            id = next(view.find(shown)).id
            self.originals[id] = text
            self.ids.append(id)

    def expand(self, client: Client, id: str) -> bool:
        if (text := client.call("expand", id=id)) not in (None, self.originals[id]):
            self.broken.append(f"{id} expanded to {text[:80]!r}")
        return text is not None

    def _race(self, client: Client, name: str) -> None:
        is_due = next(self._tickets) % (RACERS + 1) == 0 or not self.tasks
        if is_due and len(self.tasks) < 1500:  # a board holds 2,000 unfinished tasks
            if added := client.call("board_task", agent=name, action="add", title="a prize"):
                self.tasks.append(int(added.split()[2]))
            return
        task = self.tasks[-1]
        if (client.call("board_task", agent=name, action="claim", id=task) or "").startswith("Claimed"):
            self.claims.append((task, name))

    def read(self, client: Client) -> bool:
        """One incremental read. True once it has caught up."""
        if (reply := client.call("board_read", agent="reader", cursor=self._cursor)) is None:
            return False
        self.seen += re.findall(r"mark (\S+) done", reply)
        self._cursor = reply.rpartition("cursor: ")[2]
        return "\nmore: " not in reply

    def follow(self, client: Client) -> None:
        while not self.over.is_set():
            self.read(client)

    def check(self, clients: list[Client], pool: ThreadPoolExecutor) -> None:
        def expand_all(number: int) -> None:
            for id in self.ids[number :: len(clients)]:
                eventually(lambda id=id: self.expand(clients[number], id))

        list(pool.map(expand_all, range(len(clients))))
        eventually(lambda: self.read(clients[0]))
        seen, winners = Counter(self.seen), Counter(task for task, _ in set(self.claims))
        self.broken += [f"note {note} was seen {seen[note]} times" for note in {*seen, *self.posted} if seen[note] != 1]
        self.broken += [f"task {task} has {number} winners" for task, number in winners.items() if number > 1]
        if not (self.ids and self.posted and winners):
            self.broken.append("too little was done to check anything")


def output(label: str, choose: random.Random) -> str:
    """About 13 KB of a test run, different each time, with CRLF and non-ASCII text to lose."""
    lines = [f"tests/test_orders.py::test_total[{choose.randrange(10**6)}] PASSED" for _ in range(250)]
    lines += [f"FAILED tests/test_orders.py::test_refund - KeyError: 'é {label}'", "=== 1 failed, 250 passed in 2s ==="]
    return "\r\n".join(lines) + "\r\n"


def measure(kind: str, seconds: int, crowd: int) -> tuple[list[list[object]], list[str]]:
    with ExitStack() as stack:
        home = stack.enter_context(scratch_home())
        if cluster := kind == "postgres" and stack.enter_context(closing(Cluster(durable=True))):
            os.environ["REFOLD_STORE"] = cluster.url()
        with closing(Store().db) as db:
            token = access.create(db, "benchmark", "")[1]
        one, two, port = stack.enter_context(replica()), stack.enter_context(replica()), free_port()
        addresses = {"one": one.url.split("/")[2], "two": two.url.split("/")[2]}
        (home / "haproxy.cfg").write_text(BALANCER.format(port=port, **addresses))
        balancer = stack.enter_context(subprocess.Popen([haproxy(), "-q", "-db", "-f", home / "haproxy.cfg"]))
        stack.callback(balancer.kill)
        for _ in range(2):  # one for each replica, which loads its vocabulary
            eventually(lambda: Client(port, token).call("compress_text", text=output("", random.Random())))

        run, clients = Run(), [Client(port, token) for _ in range(crowd + 1)]
        eventually(lambda: run.read(clients[0]))  # before any note, since a first read shows only the latest
        pool, began = stack.enter_context(ThreadPoolExecutor(crowd + 1)), time.perf_counter()
        stack.callback(run.over.set)
        jobs = [pool.submit(run.work, client, f"agent{number}") for number, client in enumerate(clients[1:])]
        jobs.append(pool.submit(run.follow, clients[0]))
        time.sleep(seconds * 0.4)
        one.process.kill()
        time.sleep(seconds * 0.1)
        if cluster:
            cluster.stop()
            time.sleep(seconds / 30)
            cluster.start()
        ids_before = len(run.ids)
        time.sleep(max(0, began + seconds - time.perf_counter()))
        run.over.set()
        for job in jobs:
            job.result()
        rows = _rows(kind, clients, time.perf_counter() - began)
        faults = sum((client.faults for client in clients), Counter())
        if len(run.ids) - ids_before <= crowd:
            run.broken.append("folding did not recover")
        run.check(clients, pool)
    checked = f"{len(run.ids):,} ids, {len(run.posted):,} notes and {len(dict(run.claims)):,} tasks"
    print(f"{kind}: checked {checked}; {len(run.broken)} broken. Calls that met a fault: {dict(faults)}", flush=True)
    return rows, run.broken


def _rows(kind: str, clients: list[Client], elapsed: float) -> list[list[object]]:
    times = defaultdict(list)
    for client in clients:
        for tool, seconds in client.seconds.items():
            times[kind] += seconds
            times[f"  {tool}"] += seconds
    return [
        [name, len(times[name]) / elapsed, *(percentile(times[name], share) * 1000 for share in (50, 99))]
        for name in [kind, *sorted(times.keys() - {kind})]
    ]


def haproxy() -> str | None:
    return shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")


def main() -> int | str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, choices=range(10, 301), metavar="10-300")
    parser.add_argument("--clients", type=int, default=50, choices=range(1, 61), metavar="1-60")
    parser.add_argument("--store", choices=["postgres", "sqlite"])
    args = parser.parse_args()
    if missing := (not haproxy() and "HAProxy is not installed") or (args.store != "sqlite" and why_unavailable()):
        return missing
    broken = []
    for kind in [args.store] if args.store else ["postgres", "sqlite"]:
        rows, faults = measure(kind, args.seconds, args.clients)
        print_table(["answered calls", "a second", "p50 ms", "p99 ms"], rows)
        broken += faults
    return "\n".join(broken[:20]) or 0


if __name__ == "__main__":
    sys.exit(main())

"""Has an older refold write the stores in data/, and records what it reads back from them.

    PYTHONPATH=tests python tests/upgrade/write_stores.py PYTHON SCHEMA

PYTHON is the interpreter of an environment that has that refold, with its `postgres` extra. SCHEMA is 5 for
commit 40234cd, or 7 for commit 903119e.
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

import anyio
import postgres_support
from board_support import cursor_of, log
from history_support import Agent, diff, source
from proxy_support import Reply, Upstream, messages, proxy_process, test_run
from support import REFOLD, fixture, refold, stdio_client, text_of
from ways_support import as_json, records

SETTINGS = {"REFOLD_PROJECT": "shop", "REFOLD_GROUP": "trial", "REFOLD_TTL": "3650d", "REFOLD_LEASE": "3650d"}
USAGE = {"type": "message", "usage": {"input_tokens": 12, "output_tokens": 3, "cache_read_input_tokens": 400}}


def printed(*arguments, input=b""):
    return refold(*arguments, input=input, check=True).stdout.decode(errors="surrogateescape")


async def use_the_board():
    """Returns a cursor from before task 2 changed hands."""
    printed("board", "goal", "Ship réfunds.\nKeep the old API.")
    printed("board", "post", "On another board.", "--board", "spike")
    async with stdio_client("serve") as client:

        async def call(tool, agent, **arguments):
            result = await client.call_tool(f"board_{tool}", {"agent": agent, **arguments})
            assert not result.is_error, result
            return text_of(result)

        await call("task", "ann", action="add", title="Schema", detail="One table", status="done")
        await call("task", "ann", action="add", title="Endpoint", detail="POST /refunds", after=[1])
        await call("task", "ann", action="add", title="Docs", status="blocked", owner="cy")
        await call("task", "ann", action="claim", id=2)
        cursor = cursor_of(await call("read", "bob"))
        await call("task", "ann", action="update", id=2, owner="bob")
        await call("post", "ann", text=f"The worker keeps dying, here is its log:\n{log(40)}")
        await call("post", "ann", text="Rebase first.", to="bob")
        await call("lock", "bob", paths=["src/refunds/", "docs/*.md"])
    printed("board", "post", "Leave the migrations alone.")
    return cursor


def use_the_proxy(settings):
    request = messages(test_run("proxy", 40))
    with (
        closing(Upstream()) as upstream,
        proxy_process(settings["REFOLD_HOME"], upstream.url, **settings) as proxy,
    ):
        upstream.answer = lambda _: Reply([json.dumps(USAGE).encode()], 200, [("Content-Type", "application/json")])
        urlopen(Request(f"{proxy.anthropic}/v1/messages", json.dumps(request).encode())).read()
        return {"request": request, "sent": json.loads(upstream.requests[0].body)}


def converse(settings, api, flag, *, signed):
    """A conversation with gaps, a rerun and what `flag` adds. Gives its last request, and how that went."""
    steps = [("pytest", fixture("rerun/pytest-1")), ("git diff", diff("cart"))]
    if flag == "--lean":
        steps += [(f"cat {name}.py", source(name, 200)) for name in "abc"] + [("true", "ok")] * 32
    steps += [("git diff", diff("tax")), ("git diff", diff("tax", "stock"))]
    steps += [("pytest", fixture("rerun/pytest-2")), ("git diff", diff("stock", "fee"))]
    with (
        closing(Upstream()) as upstream,
        proxy_process(settings["REFOLD_HOME"], upstream.url, flag, **settings) as proxy,
    ):
        url = f"{proxy.anthropic}/v1/messages" if api == "anthropic" else f"{proxy.openai}/chat/completions"

        def send(body, **_):
            urlopen(url, json.dumps(body).encode()).read()
            return json.loads(upstream.requests[-1].body)

        agent = Agent(send, api, signed=signed)
        agent.history[0]["content"] += f" ({api}, {flag})"
        agent.send()
        agent.call("Write", {"file_path": "tax.py", "content": source("tax", 15)}, f"{api} {flag}: written. " * 6)
        agent.calls = 100 * len(api + flag)  # these releases mistake conversations with the same call ids
        for step in steps:
            agent.run(*step)
    return {"api": api, "request": agent.body, "sent": agent.sent}


def write(folder, name, **settings):
    os.environ.update(settings := SETTINGS | settings)
    originals = {}
    for text in (log(60), as_json(records(40)), test_run("caf\udce9", 40).replace("\n", "\r\n")):
        result = printed("compress", "--json", input=text.encode(errors="surrogateescape"))
        originals[json.loads(result)["id"]] = text
    printed("expand", next(iter(originals)), "--lines", "2-9")
    printed("compress", input=b"short")
    known = {"originals": originals, "cursor": anyio.run(use_the_board), **use_the_proxy(settings)}
    if folder.name != "schema-5":
        ways = [("anthropic", "--lean", True), ("chat", "--lean", False), ("anthropic", "--terse", True)]
        talks = [converse(settings, api, flag, signed=signed) for api, flag, signed in ways]
        (folder / f"{name}-conversations.json.gz").write_bytes(gzip.compress(json.dumps(talks).encode()))
    known["token"] = printed("token", "create", "ci").strip()
    reports = ["stats", "compare trial trial", "token list", "board", "board --board spike"]
    known["reports"] = {report: json.loads(printed(*report.split(), "--json")) for report in reports}
    (folder / f"{name}.json").write_text(json.dumps(known) + "\n")


def main(python, schema):
    (folder := Path(__file__).resolve().parent / f"data/schema-{schema}").mkdir(exist_ok=True)
    REFOLD[0] = python
    with tempfile.TemporaryDirectory() as home, closing(postgres_support.Cluster()) as cluster:
        os.chdir(home)
        write(folder, "sqlite", REFOLD_HOME=home, XDG_CONFIG_HOME=home)
        with closing(sqlite3.connect("refold.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / "sqlite.db.gz").write_bytes(gzip.compress(Path("refold.db").read_bytes()))
        cluster.sql("CREATE SCHEMA released")
        write(folder, "postgres", REFOLD_HOME=home, REFOLD_STORE=cluster.store_in("released"))
        dump = [postgres_support.programs() / "pg_dump", "--schema=released", "--inserts", "--no-owner", cluster.url()]
        lines = subprocess.check_output(dump).splitlines(keepends=True)
        statements = b"".join(line for line in lines if not line.startswith((b"\\restrict", b"\\unrestrict")))
        (folder / "postgres.sql.gz").write_bytes(gzip.compress(statements))


if __name__ == "__main__":
    main(*sys.argv[1:])

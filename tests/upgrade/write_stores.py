"""Has release 0.1.0 (commit 40234cd) write the stores in data/, and records what it reads back from them.

    PYTHONPATH=tests python tests/upgrade/write_stores.py PYTHON

PYTHON is the interpreter of an environment that has that release, with its `postgres` extra.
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
from proxy_support import Reply, Upstream, messages, proxy_process, test_run
from support import REFOLD, refold, stdio_client, text_of
from ways_support import as_json, records

DATA = Path(__file__).parent / "data"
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


def write(name, **settings):
    os.environ.update(settings := SETTINGS | settings)
    originals = {}
    for text in (log(60), as_json(records(40)), test_run("caf\udce9", 40).replace("\n", "\r\n")):
        result = printed("compress", "--json", input=text.encode(errors="surrogateescape"))
        originals[json.loads(result)["id"]] = text
    printed("expand", next(iter(originals)), "--lines", "2-9")
    printed("compress", input=b"short")
    known = {"originals": originals, "cursor": anyio.run(use_the_board), **use_the_proxy(settings)}
    known["token"] = printed("token", "create", "ci").strip()
    reports = ["stats", "compare trial trial", "token list", "board", "board --board spike"]
    known["reports"] = {report: json.loads(printed(*report.split(), "--json")) for report in reports}
    (DATA / f"{name}.json").write_text(json.dumps(known) + "\n")


def main(python):
    REFOLD[0] = python
    with tempfile.TemporaryDirectory() as home, closing(postgres_support.Cluster()) as cluster:
        os.chdir(home)
        write("sqlite", REFOLD_HOME=home, XDG_CONFIG_HOME=home)
        with closing(sqlite3.connect("refold.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (DATA / "sqlite.db.gz").write_bytes(gzip.compress(Path("refold.db").read_bytes()))
        cluster.sql("CREATE SCHEMA released")
        write("postgres", REFOLD_HOME=home, REFOLD_STORE=cluster.store_in("released"))
        dump = [postgres_support.programs() / "pg_dump", "--schema=released", "--inserts", "--no-owner", cluster.url()]
        lines = subprocess.check_output(dump).splitlines(keepends=True)
        statements = b"".join(line for line in lines if not line.startswith((b"\\restrict", b"\\unrestrict")))
        (DATA / "postgres.sql.gz").write_bytes(gzip.compress(statements))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A scripted session through every way in. The test counts what it was given, with plain tiktoken."""

import json
import os
import shutil
import sys
from collections import Counter
from contextlib import closing
from urllib.request import Request, urlopen

import pytest
from ledger_support import failing_log, printed, stats
from proxy_support import Reply, Upstream, id_in, messages, proxy_process, results_of
from support import stdio_client, text_of
from ways_support import eventually

from refold.engine import tokens

pytestmark = pytest.mark.anyio

WRAPPED = """
import gc, sys
gc.disable()  # the SDK then loads in half the time
from mcp.server import MCPServer
server = MCPServer("wrapped", log_level="ERROR")
server.tool(name="list_hosts", structured_output=False)(lambda: open(sys.argv[1]).read())
gc.freeze()
server.run()
"""
USAGE = {"input_tokens": 70, "cache_read_input_tokens": 500, "cache_creation_input_tokens": 9, "output_tokens": 3}


def count(text):
    return len(tokens.load().encode_ordinary(text))


class Recount:
    def __init__(self):
        self.net, self.expansions = Counter(), 0

    def fold(self, source, instead_of, view):
        assert view.startswith("[refold ")
        self.net[source] += count(instead_of) - count(view)
        return id_in(view)

    def expansion(self, source, text):
        self.net[source] -= count(text)
        self.expansions += 1


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return text_of(result)


def use_the_command_line(recount, folder):
    log = failing_log(301)
    id = recount.fold("tool", log, printed("compress", input=log.encode()))
    recount.expansion("tool", printed("expand", id, "--lines", "5-50"))
    assert printed("compress", input=b"short\n") == "short\n"

    # This client would have shown only a preview of so long an output.
    (folder / "long.log").write_text(log := failing_log(900), newline="\n")
    view = printed("run", "--force", "--", "cat", folder / "long.log", env={"CLAUDECODE": "1"})
    recount.expansion("run", printed("expand", recount.fold("run", log[:2000], view), "--grep", "refund"))


async def use_the_server(recount, folder):
    async with stdio_client("serve", "--hook", cwd=folder) as client:
        (folder / "out.log").write_text(log := failing_log(302), newline="\n")
        recount.fold("tool", log, await call(client, "compress_text", path=str(folder / "out.log")))
        pasted = await call(client, "compress_text", text=failing_log(303))
        recount.expansion("tool", await call(client, "expand", id=id_in(pasted), lines="1-20"))

        command, response = json.dumps({"command": "pytest -v"}), json.dumps({"stdout": (log := failing_log(304))})
        reply = json.loads(
            await call(client, "post_tool_hook", event="PostToolUse", tool="Bash", input=command, response=response)
        )
        id = recount.fold("hook", log, reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"])
        recount.expansion("hook", await call(client, "expand", id=id))

        for number in range(8):
            await call(client, "board_post", agent="ada", text=f"Step {number} is done, and its tests pass.")
        cursor = (await call(client, "board_read", agent="bo")).rpartition("cursor: ")[2].split()[0]
        await call(client, "board_post", agent="ada", text="All done.")
        news = await call(client, "board_read", agent="bo", cursor=cursor)
        recount.net["board"] += count(await call(client, "board_read", agent="bo", view="full")) - count(news)


async def use_a_wrapped_server(recount, folder):
    hosts = json.dumps([{"name": f"node-{n}", "state": "up", "cores": n % 7} for n in range(80)], indent=2)
    (folder / "hosts").write_text(hosts)
    async with stdio_client("wrap", "--", sys.executable, "-c", WRAPPED, folder / "hosts") as client:
        id = recount.fold("wrap", hosts, await call(client, "list_hosts"))
        recount.expansion("wrap", await call(client, "expand", id=id, pointer="/3"))


def use_the_proxy(recount, home):
    """Returns what replaying the first view in the second request kept out of it."""
    logs = [failing_log(305), failing_log(306)]
    store = os.environ.get("REFOLD_STORE", "sqlite")
    with closing(Upstream()) as upstream, proxy_process(home, upstream.url, REFOLD_STORE=store) as proxy:
        upstream.answer = lambda request: Reply([json.dumps({"usage": USAGE}).encode()], headers=[])
        for turn in (1, 2):
            body = json.dumps(messages(*logs[:turn])).encode()
            with urlopen(
                Request(f"{proxy.anthropic}/v1/messages", body, {"content-type": "application/json"})
            ) as reply:
                reply.read()
        eventually(lambda: stats()["replays"]["count"])
    views = results_of(upstream.requests[-1].body)
    for log, view in zip(logs, views, strict=True):
        recount.fold("proxy", log, view)
    return count(logs[0]) - count(views[0])


@pytest.mark.skipif(not shutil.which("cat"), reason="needs cat")
@pytest.mark.databases
async def test_the_totals_match_an_independent_recount(tmp_path, home, database):
    recount = Recount()
    use_the_command_line(recount, tmp_path)
    await use_the_server(recount, tmp_path)
    await use_a_wrapped_server(recount, tmp_path)
    replayed = use_the_proxy(recount, home)

    report = stats()
    assert len(recount.net) == 6
    assert {row["source"]: row["net_tokens"] for row in report["by_source"]} == dict(recount.net)
    assert report["net_tokens"] == sum(row["net_tokens"] for row in report["by_kind"]) == recount.net.total()
    assert (report["expansions"], report["pastes"]) == (recount.expansions, 1)
    assert report["replays"] == {"count": 1, "saved_tokens": replayed}
    usage = {"turns": 2, "input": 140, "cache_read": 1000, "cache_write": 18, "output": 6, "partial": []}
    assert report["provider_usage"] == usage
    assert (home / "refold.db").exists() == (database == "sqlite")

"""The result of another server's tool is folded by what it is, in every way in."""

import pytest
from engine_support import Memory
from support import FIXTURES
from ways_support import as_json, failing_run, records

from refold.engine import Options
from refold.engine.pipeline import fold
from refold.server import settings
from refold.server.limits import CLAUDE_MCP
from refold.server.service import Service
from refold.server.ways import calls
from refold.server.ways.calls import Call, terms_of


def fixture(name):
    return (FIXTURES / f"{name}.txt").read_bytes().decode()


def folded(tool, arguments, text, **call):
    return fold(text, Memory(), terms_of(Call(tool=tool, arguments=arguments, **call), text, Options()).options)


HTML = fixture("page/curl-mkdocs")
LOCKFILE = "".join(f'+    "node_modules/p{n}": {{\n+      "version": "1.0.{n}"\n+    }},\n' for n in range(200))
DIFF = "Unstaged changes:\ndiff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -0,0 +1,600 @@\n".format(
    "package-lock.json"
)
BUNDLE = "dist/app.js:1:" + "var a=1;" * 900 + "needle();" + "var b=2;" * 900


@pytest.mark.parametrize(
    ("tool", "arguments", "text", "kind", "kept"),
    [
        ("browser_snapshot", {}, fixture("page/playwright-datatables"), "page", '"P-7013" e183'),
        ("mcp__chrome__take_snapshot", {}, fixture("page/devtools-verbose"), "page", "Synced a minute ago"),
        ("browser_evaluate", {}, fixture("page/playwright-html"), "page", "32.25 | lost"),
        ("mcp__web__get", {"url": "http://localhost/"}, f"HTML content:\n{HTML}", "page", "World | 21.00"),
        ("browser_console_messages", {}, fixture("log/playwright-console"), "log", "tariff is undefined"),
        ("list_console_messages", {}, fixture("log/devtools-console"), "log", "tariff is undefined"),
        ("git_diff_unstaged", {"repo_path": "/shop"}, DIFF + LOCKFILE, "diff", "package-lock.json"),
        ("run_tests", {}, failing_run(), "test", "charged twice"),
        ("search", {"pattern": "needle"}, BUNDLE, "listing", "var a=1;needle();var b"),
    ],
    ids=range(9),
)
def test_what_leaves_no_doubt_gets_its_kinds_level(tool, arguments, text, kind, kept):
    result = folded(tool, arguments, text)
    assert (result.kind, result.omitted) == (kind, True) and kept in result.text
    assert result.tokens_after < 0.6 * result.tokens_before
    assert not folded(tool, arguments, text, may_omit=False).omitted


@pytest.mark.parametrize(
    ("tool", "arguments", "text"),
    [
        ("read_query", {"query": "select 1"}, repr(records(900))),
        ("list_issues", {}, as_json(records(900))),
        ("list_jobs", {}, "".join(f"Job {n} of the night shift is waiting\n" for n in range(300))),
        ("grep", {"pattern": "PASSED|FAILED|failed"}, failing_run()),
        ("execute", {"command": "cat index.html"}, HTML),
        ("fetch", {"url": "https://example.com/shop/raw/main/index.html"}, HTML),
    ],
    ids=range(6),
)
def test_records_hits_and_files_lose_nothing(tool, arguments, text):
    assert not folded(tool, arguments, text).omitted


def given(text, tool="browser_snapshot", **call):
    return calls.fold(Service(settings.load()), "hook", Call(tool=tool, **call), text).view


def test_a_large_snapshot_keeps_its_refs_where_the_client_would_show_a_preview(store):
    snapshot = "".join(f'- button "Order {n}" [ref=e{n}] [cursor=pointer]\n' for n in range(1500))
    assert '"Order 1499" e1499' in given(snapshot, limit=CLAUDE_MCP)

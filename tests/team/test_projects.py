"""Tokens, and what one project can learn of another."""

import json

import pytest
from board_support import cursor_of
from ledger_support import entry, printed
from server_support import http_server, id_of
from store_support import DAY, Clocks, query
from support import FIXTURES, fixture, refold, refold_here
from team_support import call_body, replica, said, token_for
from ways_support import eventually

from refold.store import Expired, Full, Unknown, access, ledger, originals, upkeep
from refold.store.ledger import reads

pytestmark = [pytest.mark.anyio, pytest.mark.databases]
RUN = fixture("test/pytest-failures")
RERUN = RUN.replace("passed", "passed ")


async def test_replicas_share_a_project_and_another_project_sees_what_an_empty_store_shows(store):
    ours, theirs, id = token_for(store, "ours"), token_for(store, "theirs"), store.identify(RUN.encode())

    async def probe(client):
        return [
            await said(client, "expand", id=id),
            await said(client, "compress_text", text=RERUN, since=id),
            await said(client, "board_read", agent="eve", task=1),
            await said(client, "board_task", agent="eve", action="claim"),
            await said(client, "board_post", agent="eve", text="hello", to="ann"),
        ]

    with replica() as one, replica() as two:
        async with two.client(theirs) as client:
            before = await probe(client)
        assert "unknown id" in before[0]
        async with one.client(ours) as client:
            assert id_of(await said(client, "compress_text", text=RUN)) == id
            await said(client, "board_task", agent="ann", action="add", title="our plan")
            cursor = cursor_of(await said(client, "board_read", agent="ann"))
        for transport, options in (("http", {}), ("http", {"mode": "legacy"}), ("sse", {"mode": "legacy"})):
            async with two.client(ours, transport, **options) as us, two.client(theirs, transport, **options) as them:
                assert await said(us, "expand", id=id, lines="1") == RUN.partition("\n")[0] + "\n"
                assert "our plan" in await said(us, "board_read", agent="bob")
                assert await probe(them) == before
                assert "our plan" not in await said(them, "board_read", agent="eve", cursor=cursor)
        assert "stdio only" in one.call(ours, "compress_text", path=str(FIXTURES / "test/pytest-failures.txt"))
        assert "Unknown tool" in one.call(ours, "hook")
        assert not any(word in one.metrics() + two.metrics() for word in ("ours", "theirs", id))
    assert {fold.project for fold in reads.recent_folds(store.db, reads.Scope(), 9)} == {"ours", "theirs"}


def test_the_same_bytes_live_and_expire_apart_in_each_project(store, monkeypatch):
    clocks = Clocks(monkeypatch, store.db)
    ours, theirs, third = map(store.confined_to, ("ours", "theirs", "third"))
    id = ours.put(b"output", kind="log")
    assert theirs.put(b"output", kind="log") == id
    ledger.append(store.db, [entry(project=name, original=id, view=name) for name in ("ours", "theirs")])
    clocks.wait(20 * DAY)
    theirs.get(id)
    clocks.wait(20 * DAY)
    upkeep.prune(store.db)
    with pytest.raises(Expired):
        ours.get(id)
    with pytest.raises(Unknown):
        third.get(id)
    assert theirs.get(id) == b"output"
    assert [fold.project for fold in reads.recent_folds(store.db, reads.Scope(), 9)] == ["theirs"]


def test_neither_a_collision_nor_the_cap_betrays_another_project(store, monkeypatch):
    monkeypatch.setattr(originals, "_ID_DIGITS", 1)
    ours, theirs, third = map(store.confined_to, ("ours", "theirs", "third"))
    id = ours.put(b"first", kind="log")
    rival = next(data for n in range(999) if store.identify(data := b"%d" % n) == id)
    assert theirs.put(rival, kind="log") == id
    assert (ours.get(id), theirs.get(id)) == (b"first", rival)
    third.max_bytes = store.usage().bytes
    with pytest.raises(Full):
        third.put(b"first", kind="log")


def test_a_token_works_from_its_creation_to_its_revocation_and_is_never_kept(store):
    refused = refold("serve", "--http", "--host", "127.0.0.1", "--port", "0")
    assert (refused.returncode, refused.stdout) == (2, b"") and b"refold token create" in refused.stderr
    first, ping = token_for(store, "shop"), call_body("board_read", agent="ann")
    with replica() as server:
        assert server.request("/mcp", ping, first, Host="refold.example.com")[0] == 200
        assert server.request("/mcp", ping, first, Origin="https://example.com")[0] == 403
        secret = printed("token", "create", "the \u202eci", "--project", "shop").strip()
        assert server.request("/mcp", ping, secret)[0] == 200
        listed, id = printed("token", "list"), access.by_digest(store.db)[access.digest(secret)].id
        assert id in listed and "\u202e" not in listed
        assert secret not in listed + str(query(store, "SELECT * FROM tokens")) + server.log()
        for wrong in (None, id, access.digest(secret), secret[:-1], "wröng"):
            assert server.request("/mcp", ping, wrong)[0] == server.request("/sse", token=wrong)[0] == 401
        printed("token", "revoke", id)
        eventually(lambda: server.request("/mcp", ping, secret)[0] == 401)
        assert refold_here("token", "revoke", id).returncode == 2
        upkeep.purge(store.db)
        assert [token["project"] for token in json.loads(printed("token", "list", "--json"))] == ["shop"]
        assert server.request("/mcp", ping, first)[0] == 200


@pytest.mark.databases("sqlite")
async def test_a_machines_own_token_and_no_auth_stay_on_loopback(store, monkeypatch):
    refused = refold_here("serve", "--http", "--host", "127.0.0.1", "--no-auth")
    assert refused.returncode == 2 and b"always needs tokens" in refused.stderr
    monkeypatch.setenv("REFOLD_TOKEN", own := "the-token-of-this-machine")
    id, confined = store.put(b"private", kind="log"), token_for(store, "shop")
    with replica() as server:
        assert server.request("/mcp", call_body("expand", id=id), own)[0] == 401
        with http_server() as (_, local):
            server.url = local["url"]
            assert server.call(own, "expand", id=id) == "private"
            assert "unknown id" in server.call(confined, "expand", id=id)

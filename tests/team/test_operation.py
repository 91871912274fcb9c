"""A replica's limits, probes, metrics, log and stop."""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import anyio
import pytest
from board_support import cursor_of
from prometheus_client.parser import text_string_to_metric_families
from server_support import id_of
from store_support import query
from support import fixture
from team_support import call_body, headers_for, replica, said, token_for
from ways_support import eventually

from refold.server.mcp.team import logs
from refold.store import state

RUN = fixture("test/pytest-failures")


def sample(server, name, **labels):
    samples = (found for family in text_string_to_metric_families(server.metrics()) for found in family.samples)
    return next((found.value for found in samples if (found.name, found.labels) == (name, labels)), 0)


def test_work_past_the_limits_is_refused_while_the_rest_goes_on(store):
    token = token_for(store, "shop")
    with replica("--max-calls", "1", "--max-body", "100KiB") as server, ThreadPoolExecutor(5) as pool:
        cursor = cursor_of(server.call(token, "board_read", agent="ann"))
        waiting = {"agent": "ann", "cursor": cursor, "wait": 50}
        readers = [pool.submit(server.call, token, "board_read", **waiting) for _ in range(4)]
        eventually(lambda: sample(server, "refold_calls_in_progress", state="waiting") == 4)
        assert "busy" in server.call(token, "board_read", **waiting)
        assert server.call(token, "board_post", agent="bob", text="wake up") == "Posted."
        assert all("wake up" in reader.result() for reader in readers)

        with store.db.write(lock=state.LOCK):
            held_up = pool.submit(server.call, token, "compress_text", text=RUN)
            eventually(lambda: sample(server, "refold_calls_in_progress", state="working"))
            assert "busy" in server.call(token, "board_post", agent="bob", text="never posted")
            assert server.request("/healthz") == server.request("/readyz") == (200, "ok\n")
        assert store.get(id_of(held_up.result())) == RUN.encode()
        assert "never posted" not in server.call(token, "board_read", agent="ann")

        too_large = (413, "the request is over this server's limit of 100.0 KiB\n")
        assert server.request("/mcp", "", token, **{"Content-Length": str(1 << 30)}) == too_large
        assert server.request("/mcp", iter([b" " * 102_401]), token) == too_large  # in chunks, of no stated length

        full = call_body("compress_text", text="x" * 100_000, protect=True)

        def is_crowded_out():
            """If the probe is read before the last upload, that upload is refused instead."""
            with ExitStack() as uploads:
                for _ in range(8):
                    upload = uploads.enter_context(closing(server.connection()))
                    upload.request("POST", "/mcp", b" " * 102_000, headers_for(token) | {"Content-Length": "102400"})
                return any(
                    server.request("/mcp", call_body("expand", id="x" * 9000), token)[0] == 503 for _ in range(3)
                )

        eventually(is_crowded_out)
        eventually(lambda: server.request("/mcp", full, token)[0] == 200)


def test_a_client_that_hangs_up_frees_its_place_among_the_waiting(store):
    token = token_for(store, "shop")
    with replica("--max-calls", "1") as server:
        waiting = {"agent": "ann", "cursor": cursor_of(server.call(token, "board_read", agent="ann")), "wait": 50}

        def count():
            return sample(server, "refold_calls_in_progress", state="waiting")

        with ExitStack() as connections:
            for _ in range(4):
                connection = connections.enter_context(closing(server.connection()))
                connection.request("POST", "/mcp", call_body("board_read", **waiting), headers_for(token))
            eventually(lambda: count() == 4)
        eventually(lambda: sample(server, "refold_calls_total", tool="board_read", outcome="abandoned") == 4)
        assert "cursor: " in server.call(token, "board_read", **waiting | {"wait": 0.1})

        async def leave(*transport):
            async with server.client(token, *transport) as client, anyio.create_task_group() as group:
                assert "cursor: " in await said(client, "board_read", **waiting | {"wait": 0.2})
                group.start_soon(partial(said, client, "board_read", **waiting))
                await anyio.to_thread.run_sync(eventually, count)
                group.cancel_scope.cancel()

        for transport in ("http", "sse"):
            anyio.run(leave, transport)
            eventually(lambda: count() == 0)
        assert sample(server, "refold_call_seconds_sum", tool="board_read") < 50  # so no wait ran out by itself


def test_metrics_and_the_log_count_calls_and_hold_no_content(store):
    token, secret = token_for(store, "shop"), "hunter2"
    with replica() as server:
        id = id_of(server.call(token, "compress_text", text=f"{secret}\n{RUN}", command=f"pytest {secret}"))
        server.call(token, "compress_text", text=secret)
        server.call(token, "compress_text", text=secret, level=secret)
        server.call(token, "expand", id=id, grep=f"({secret}")
        server.call(token, "board_post", agent=secret, text=secret)
        server.call(token, secret)
        server.request("/mcp", f"{{{secret}", token)
        server.request("/mcp", "{}", token, Origin=f"https://{secret}.example.com")
        server.request(f"/messages/?session_id={secret}", secret, token)
        server.request(f"/{secret}", token=secret)
        assert sample(server, "refold_calls_total", tool="compress_text", outcome="ok") == 2
        assert sample(server, "refold_calls_total", tool="unknown", outcome="error") == 1
        assert sample(server, "refold_call_seconds_count", tool="compress_text") == 3
        assert [sample(server, "refold_folds_total", result=result) for result in ("folded", "short")] == [1, 1]
        assert sample(server, "refold_http_responses_total", status="403") == sample(server, "refold_store_up") == 1
        assert not any(word in server.log() + server.metrics() for word in (secret, token, id))
        calls = [line for line in map(json.loads, server.log().splitlines()) if line["event"] == "call"]
    assert [(call["tool"], call["project"]) for call in calls[-2:]] == [("board_post", "shop"), ("unknown", "shop")]


def test_a_crash_is_logged_by_its_type_and_place_alone(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.start()
    try:
        {}["hunter2"]
    except KeyError as error:
        logging.getLogger("library").exception("failed on %s", error)
    line = capsys.readouterr().err
    assert "hunter2" not in line and json.loads(line)["error"] == "KeyError" and "test_operation.py:" in line


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_a_stop_answers_every_call_in_progress_and_writes_the_ledger(store):
    token = token_for(store, "shop")
    with replica() as server, ThreadPoolExecutor(2) as pool, closing(server.connection()) as stream:
        stream.request("GET", "/sse", headers=headers_for(token))
        assert stream.getresponse().status == 200
        cursor = cursor_of(server.call(token, "board_read", agent="ann"))
        reader = pool.submit(server.call, token, "board_read", agent="ann", cursor=cursor, wait=50)
        eventually(lambda: sample(server, "refold_calls_in_progress", state="waiting"))
        with store.db.write(lock=state.LOCK):
            fold = pool.submit(server.call, token, "compress_text", text=RUN)
            eventually(lambda: sample(server, "refold_calls_in_progress", state="working"))
            server.process.terminate()
            eventually(lambda: '"stop"' in server.log())
        assert cursor_of(reader.result()) == cursor
        assert store.get(id_of(fold.result())) == RUN.encode()
        assert server.process.wait(60) == 0
        assert '"error"' not in server.log()
    assert query(store, "SELECT COUNT(*) FROM ledger") == [(3,)]

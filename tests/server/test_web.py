import http.client
import sys
from urllib.parse import urlsplit

import pytest
from server_support import http_client, http_server, id_of
from support import FIXTURES, fixture, refold, text_of

pytestmark = pytest.mark.anyio
RUN = fixture("test/pytest-failures")
ROUTES = [("POST", "/mcp"), ("GET", "/sse"), ("POST", "/messages/?session_id=" + "0" * 32)]


def status(entry, method, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(entry["url"]).netloc, timeout=60)
    plain = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}' if method == "POST" else None
    try:
        connection.request(method, path, body, plain | headers)
        return connection.getresponse().status
    finally:
        connection.close()


async def test_one_port_serves_both_transports_and_reads_no_files():
    with http_server() as (_, entry):
        for transport, options in (("http", {}), ("http", {"mode": "legacy"}), ("sse", {"mode": "legacy"})):
            async with http_client(entry, transport, **options) as client:
                shown = text_of(await client.call_tool("compress_text", {"text": RUN}))
                first = await client.call_tool("expand", {"id": id_of(shown), "lines": "1"})
                assert text_of(first) == RUN.partition("\n")[0] + "\n"
                refusal = await client.call_tool("compress_text", {"path": str(FIXTURES / "test/pytest-failures.txt")})
                assert refusal.is_error
                assert "stdio only" in text_of(refusal)
        async with http_client(entry) as client:
            large = "x" * (5 << 20)  # over the SDK's own limit
            assert text_of(await client.call_tool("compress_text", {"text": large, "protect": True})) == large


def test_every_route_needs_the_token_and_a_local_host_and_origin(home):
    with http_server() as (_, entry):
        allowed = entry["headers"]
        assert entry["url"].startswith("http://127.0.0.1:")
        assert status(entry, *ROUTES[0], **allowed, Origin="http://localhost:3000") == 200
        for route in ROUTES:
            assert status(entry, *route) == 401
            assert status(entry, *route, Authorization="Bearer wröng") == 401
            assert status(entry, *route, **allowed, Host="example.com") == 421
            assert status(entry, *route, **allowed, Origin="http://localhost.example.com") == 403
        assert status(entry, *ROUTES[0], **allowed, **{"Content-Length": str(1 << 30)}) == 413
        busy = refold("serve", "--http", "--port", urlsplit(entry["url"]).port)
        assert (busy.returncode, busy.stdout) == (2, b"")
        assert b"choose another --port" in busy.stderr
    with http_server() as (_, restarted):
        assert restarted["headers"] == allowed
    assert sys.platform == "win32" or (home / "http-token").stat().st_mode & 0o777 == 0o600


def test_no_auth_waives_only_the_token(home):
    with http_server("--no-auth") as (_, entry):
        assert "headers" not in entry
        assert status(entry, *ROUTES[0]) == 200
        assert [status(entry, *route, Host="example.com") for route in ROUTES] == [421] * 3
        assert [status(entry, *route, Origin="https://example.com") for route in ROUTES] == [403] * 3
    assert not (home / "http-token").exists()


@pytest.mark.parametrize("flags", [["--http", "--hook"], ["--no-auth"], ["--port", "1"]])
def test_flags_that_do_not_go_together(flags):
    done = refold("serve", *flags)
    assert done.returncode == 2
    assert flags[-1 if flags[0] == "--http" else 0].encode() in done.stderr

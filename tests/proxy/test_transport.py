"""The real proxy process, between an HTTP client and a mock upstream."""

import gzip
import json
import select
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection

import anyio
import httpx2
import pytest
from proxy_support import (
    Reply,
    id_in,
    ledger,
    messages,
    proxy_process,
    results_of,
    sse,
    test_run,
)
from ways_support import eventually

from refold.server import settings
from refold.server.service import Service
from refold.server.ways.proxy import app
from refold.server.ways.proxy.routing import Upstreams
from refold.server.ways.proxy.usage import UsageReader
from refold.store import Store

SECRET = "sk-dummy-0123456789"
STARTED = {"input_tokens": 100, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 10, "output_tokens": 1}
EVENTS = sse(
    {"type": "message_start", "message": {"usage": STARTED}},
    {"type": "content_block_delta", "delta": {"text": '"usage": {"input_tokens": 9} é'}},
    {"type": "never_heard_of"},
    {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 5}},
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("proxy")


@pytest.fixture(scope="module")
def proxy(folder, _mock):
    with open(folder / "stderr", "w") as stderr, proxy_process(folder, _mock.url, stderr=stderr) as started:
        yield started


@pytest.fixture(scope="module")
def its_store(folder):
    store = Store(folder)
    yield store
    store.db.close()


@pytest.fixture(scope="module")
def client():
    with httpx2.Client(trust_env=False, timeout=60) as opened:
        yield opened


def test_headers_pass_both_ways_and_hop_by_hop_ones_do_not(proxy, upstream, client):
    answered = [
        ("retry-after", "7"),
        ("anthropic-ratelimit-requests-remaining", "0"),
        ("set-cookie", "a=1"),
        ("set-cookie", "b=2"),
    ]
    upstream.answer = lambda _: Reply([b'{"type":"error"}'], 429, [*answered, ("Keep-Alive", "timeout=5")])
    given = {"x-api-key": SECRET, "authorization": f"Bearer {SECRET}", "anthropic-beta": "a,b"}
    local = {"connection": "x-local", "x-local": "1", "proxy-authorization": "Basic eA=="}
    for _ in range(2):
        request = httpx2.Request(
            "POST", f"{proxy.anthropic}/v1/messages?beta=true", content=b"{}", headers=given | local
        )
        response = client.send(request)
        assert (response.status_code, response.content) == (429, b'{"type":"error"}')
        assert [header for header in response.headers.multi_items() if header[0] != "transfer-encoding"] == answered
    client.cookies.clear()
    _, second = upstream.requests
    assert second.path == "/v1/messages?beta=true"
    assert {name.lower(): value for name, value in second.headers.items()} == given | {
        "host": upstream.url[7:],
        "content-length": "2",
    }


def test_each_chunk_arrives_before_the_next_is_made(proxy, upstream, client):
    taken = threading.Semaphore(0)

    def chunks():
        for event in EVENTS:
            yield event
            assert taken.acquire(timeout=20)

    upstream.answer = lambda _: Reply(chunks())
    with client.stream("POST", f"{proxy.anthropic}/v1/messages", content=b"{}") as response:
        received = [(chunk, taken.release())[0] for chunk in response.iter_raw()]
    assert received == EVENTS


def test_other_paths_and_encoded_bodies_go_as_they_came(proxy, upstream, client, its_store):
    body = json.dumps(messages(test_run("other"))).encode()
    client.post(f"{proxy.anthropic}/v1/messages/batches", content=body)
    client.post(f"{proxy.openai}/files", content=iter([body[:9], body[9:]]))
    client.get(f"{proxy.openai}/models/a%2Fb?q=%20+x")
    client.post(
        f"{proxy.anthropic}/v1/messages", content=gzip.compress(body, mtime=0), headers={"content-encoding": "gzip"}
    )
    assert [(request.method, request.path, request.body) for request in upstream.requests] == [
        ("POST", "/v1/messages/batches", body),
        ("POST", "/v1/files", body),
        ("GET", "/v1/models/a%2Fb?q=%20+x", b""),
        ("POST", "/v1/messages", gzip.compress(body, mtime=0)),
    ]
    eventually(lambda: "cache-break" in [entry[1] for entry in ledger(its_store, "pass")])


@pytest.mark.anyio
async def test_a_body_past_the_limit_goes_as_it_came(upstream, store, monkeypatch):
    body = json.dumps(messages(test_run())).encode()
    monkeypatch.setattr(app, "MAX_BODY_BYTES", 1000)
    service = Service(settings.load(), store)
    proxy = app.Proxy(service, Upstreams({"anthropic": upstream.url, "openai": upstream.url}), "key")

    async def pieces():
        for start in range(0, len(body), 700):
            yield body[start : start + 700]

    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(proxy)) as client:
        for content in (body, pieces()):
            await client.post("http://127.0.0.1/key/anthropic/v1/messages", content=content)
    await proxy.close()
    await anyio.to_thread.run_sync(service.flush)
    assert [request.body for request in upstream.requests] == [body, body]
    assert [entry[1] for entry in ledger(store, "pass")] == ["cache-break"] * 2


def test_an_upstream_that_hangs_up_is_a_gateway_error_and_is_not_asked_again(proxy, upstream, client):
    client.get(f"{proxy.openai}/models")  # leaves a connection to reuse
    upstream.answer = lambda _: None
    response = client.post(f"{proxy.anthropic}/v1/messages", content=b"{}")
    assert response.status_code == 502
    assert f"{upstream.url[7:]} gave no answer" in response.json()["error"]["message"]
    assert len(upstream.requests) == 2


def test_a_stream_that_breaks_does_not_look_complete(proxy, upstream, client):
    def chunks():
        yield EVENTS[0]
        raise ConnectionAbortedError

    upstream.answer = lambda _: Reply(chunks())
    with pytest.raises(httpx2.RemoteProtocolError):
        client.post(f"{proxy.anthropic}/v1/messages", content=b"{}")


@pytest.mark.parametrize("midway", [False, True])
def test_a_client_that_leaves_cancels_upstream(proxy, upstream, midway):
    closed = []

    def wait(request):
        readable, _, _ = select.select([request.connection], [], [], 20)
        closed.append(bool(readable) and request.connection.recv(1) == b"")

    def chunks(request):
        yield EVENTS[0]
        wait(request)

    upstream.answer = lambda request: Reply(chunks(request)) if midway else wait(request)
    with closing(HTTPConnection("127.0.0.1", proxy.port)) as connection:
        connection.request("POST", httpx2.URL(proxy.anthropic).path + "/v1/messages", b"{}")
        eventually(lambda: connection.getresponse().read(1) if midway else upstream.requests)
    assert eventually(lambda: closed) == [True]


def test_half_a_request_is_never_sent(proxy, upstream, client):
    with socket.create_connection(("127.0.0.1", proxy.port)) as connection:
        path = httpx2.URL(proxy.anthropic).path
        connection.sendall(f"POST {path}/v1/messages HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{{}}".encode())
    assert client.get(f"{proxy.url}/health").json()["status"] == "ok"
    assert upstream.requests == []


def test_who_is_turned_away(proxy, upstream, client):
    root = f"http://127.0.0.1:{proxy.port}"
    for url in (
        f"{root}/v1/messages",
        f"{root}/health",
        f"{proxy.url[:-1]}/health",
        f"{proxy.url}x/anthropic/v1/messages",
        f"{proxy.anthropic}.invalid/",
    ):
        assert client.post(url).status_code == client.get(url).status_code == 404
    for url in (f"{proxy.anthropic}/v1/messages", f"{proxy.url}/health"):
        assert client.get(url, headers={"origin": "null"}).status_code == 403
    upgrade = {"connection": "Upgrade", "upgrade": "websocket"}
    assert client.get(f"{proxy.openai}/responses", headers=upgrade).status_code == 426
    assert upstream.requests == []


def test_expand(proxy, upstream, client):
    output = test_run("expanded")
    client.post(f"{proxy.anthropic}/v1/messages", json=messages(output))
    url = f"{proxy.url}/expand/{id_in(results_of(upstream.requests[0].body)[0])}"
    assert client.get(url).text == output
    part = client.get(url, params={"lines": "3-4"}).text
    assert "test_order[1]" in part and "test_order[3]" not in part
    assert client.get(url, params={"lines": "many"}).status_code == 400
    assert "page must be" in client.get(url, params={"page": "x"}).text
    assert client.get(f"{proxy.url}/expand/c_000000000000").status_code == 404


def test_usage_is_recorded_from_a_compressed_response_that_is_relayed_untouched(proxy, upstream, client, its_store):
    details = {"cached_tokens": 700, "cache_write_tokens": 50}
    packed = gzip.compress(
        json.dumps(
            {"usage": {"prompt_tokens": 1000, "completion_tokens": 77, "prompt_tokens_details": details}}, indent=1
        ).encode()
    )
    for chunks in ([b"not gzip", b" at all"], [packed[:20], packed[20:]]):
        upstream.answer = lambda _, chunks=chunks: Reply(chunks, headers=[("Content-Encoding", "gzip")])
        with client.stream("POST", f"{proxy.openai}/chat/completions", content=b"{}") as response:
            assert b"".join(response.iter_raw()) == b"".join(chunks)
    expected = [("input", 250), ("cache_read", 700), ("cache_write", 50), ("output", 77)]
    eventually(lambda: [(kind, n) for kind, _, n, _ in ledger(its_store, "usage")[-4:]] == expected)


def test_usage_is_read_wherever_a_stream_is_split():
    stream = b"".join(EVENTS).replace(b"\n", b"\r\n")
    for cut in range(len(stream)):
        reader = UsageReader()
        reader.feed(stream[:cut])
        reader.feed(stream[cut:])
        assert reader.counts("anthropic") == {"input": 100, "cache_read": 20, "cache_write": 10, "output": 5}
    assert set(UsageReader().counts("openai").values()) == {None}


def test_credentials_and_prompts_are_neither_logged_nor_stored(folder, tmp_path, upstream, client):
    request = messages(test_run()) | {"system": f"prompt {SECRET}"}
    headers = {"x-api-key": SECRET, "x-claude-code-session-id": SECRET}
    with (
        open(tmp_path / "stderr", "w") as stderr,
        proxy_process(tmp_path, upstream.url, "--group", "g", stderr=stderr) as proxy,
    ):
        client.post(f"{proxy.anthropic}/v1/messages?key={SECRET}", json=request, headers=headers)
        upstream.answer = lambda _: None
        client.post(f"{proxy.anthropic}/v1/messages?key={SECRET}", content=json.dumps(request)[:-1], headers=headers)
    assert len(upstream.requests) == 2 and (tmp_path / "refold.db").exists()
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert "could not be read" in (tmp_path / "stderr").read_text() and SECRET not in (folder / "stderr").read_text()


def test_an_upstream_that_is_down_is_named(tmp_path, client):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with proxy_process(tmp_path, f"http://{address}") as proxy:
            response = client.post(f"{proxy.openai}/responses", json={})
    assert response.status_code in (502, 504)
    assert f"cannot connect to the upstream {address}" in response.json()["error"]["message"]


def test_a_client_that_leaves_out_the_version_is_routed_and_folded(proxy, upstream, client):
    client.post(f"{proxy.anthropic}/messages?beta=true", json=messages(test_run("opencode")))
    (request,) = upstream.requests
    assert request.path.endswith("/v1/messages?beta=true") and b"[refold test" in request.body

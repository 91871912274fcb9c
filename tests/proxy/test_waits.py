"""Codex's waits, through the real proxy: which are lengthened, and that the provider never sees it."""

import gzip
import json
import re
from itertools import pairwise

import anyio
import httpx2
import pytest
from proxy_support import Reply, proxy_process, sse
from support import refold

from refold.server.ways.conversation.apis import Conversation
from refold.server.ways.conversation.polls import ends_by_itself
from refold.server.ways.proxy.waits import Lengthener

USAGE = {"input_tokens": 5000, "input_tokens_details": {"cached_tokens": 4000}}
RUNNING = "Wall time: 30.0 seconds\nProcess running with session ID 7\nOutput:\n"
RUN = 'await tools.exec_command({cmd: "pytest", yield_time_ms: 1000})'


def direct(name="exec_command", **arguments):
    return {"type": "function_call", "call_id": "a", "name": name, "arguments": json.dumps(arguments)}


def script(text):
    return {"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": text}


def answered(call, output):
    return [call, {"type": f"{call['type']}_output", "call_id": "a", "output": output}]


def events(call):
    done = {"type": "response.output_item.done", "item": call}
    return b"".join(sse(done, {"type": "response.completed", "response": {"output": [call], "usage": USAGE}}))


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, _mock):
    with proxy_process(tmp_path_factory.mktemp("waits"), _mock.url) as started:
        yield started


def post(proxy, history=(), client="codex_exec", path="/responses"):
    body = {"input": [{"role": "user", "content": "go"}, *history]}
    return httpx2.post(proxy.openai + path, json=body, headers={"originator": client}, trust_env=False).content


def handed(proxy, upstream, call, history=(), **options):
    """The call as the client gets it. Sent back, it must reach the provider as it was made."""
    upstream.answer = lambda request: Reply([events(call)])
    item = json.loads(post(proxy, history, **options).split(b"\n")[1][5:])["item"]
    for path in ("/responses", "/responses/compact"):
        post(proxy, answered(item, "ok"), path=path)
        assert json.loads(upstream.requests[-1].body)["input"][1] == call
    return item


def waits(item):
    return [int(wait) for wait in re.findall(r'yield_time_ms"?: ?(\d+)', item.get("arguments") or item["input"])]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (direct(cmd="pytest -k é", yield_time_ms=1000, prefix_rule=["pytest"]), [30_000]),
        (direct(cmd="pytest"), [30_000]),
        (direct(cmd="pytest -k 'yield_time_ms: 5'", yield_time_ms=1000), [5, 30_000]),
        (script(f"const r = {RUN}; text(`status ${{r.exit_code}}`)"), [28_000]),
        (script(f"text({RUN}); text(await tools.exec_command({{cmd: `go vet ./...`}}))"), [14_000, 14_000]),
        (script(f"text('{RUN}'); {RUN}"), [1000, 28_000]),
    ],
)
def test_a_run_gets_a_longer_wait(proxy, upstream, call, expected):
    assert waits(handed(proxy, upstream, call)) == expected


@pytest.mark.parametrize(
    "call",
    [
        direct(cmd="npm run dev", yield_time_ms=1000),
        direct(cmd="pytest", yield_time_ms=1000, tty=True),
        direct(cmd="pytest", yield_time_ms=60_000),
        direct(cmd="pytest", yield_time_ms=1000) | {"encrypted_function_args": "c2ln"},
        direct(cmd="pytest", yield_time_ms=1000) | {"namespace": "mcp__shop"},
        direct(cmd="pytest") | {"arguments": None},
        direct("write_stdin", session_id=7),
        script(f"{RUN}; await tools.exec_command({{cmd: command}})"),
        script(f"{RUN}; await tools.exec_command(options)"),
        script(RUN.replace('"pytest"', "`pytest ${flags}`")),
        script(RUN.replace("1000", "1000 * 60")),
        script(f"/'/.test(s); text('{RUN}'); /'/.test(s)"),
        script(f"text(`${{ok ? `{RUN}` : 1}}`)"),
        script(f"""text('30000,"refold_0123abcd":1000'); {RUN}"""),
    ],
)
def test_any_other_call_is_left_alone(proxy, upstream, call):
    assert handed(proxy, upstream, call) == call


def test_a_poll_waits_longer_only_for_a_run(proxy, upstream):
    poll, run = direct("write_stdin", session_id=7, chars="", yield_time_ms=1000), answered(direct(cmd="tox"), RUNNING)
    assert waits(handed(proxy, upstream, poll, run + answered(poll, RUNNING))) == [30_000]
    assert handed(proxy, upstream, poll, run + answered(direct(cmd="python app.py"), RUNNING)) == poll
    interrupt = direct("write_stdin", session_id=7, chars="\x03", yield_time_ms=1000)
    assert handed(proxy, upstream, interrupt, run) == interrupt


def test_another_client_an_encoded_stream_and_the_switch_get_the_models_bytes(proxy, upstream, tmp_path):
    call = direct(cmd="pytest", yield_time_ms=1000)
    assert handed(proxy, upstream, call, client="shop") == call
    item = handed(proxy, upstream, call)
    with proxy_process(tmp_path, upstream.url, REFOLD_OFF="proxy") as other:
        assert post(other, answered(item, "ok")) == events(call)
    assert json.loads(upstream.requests[-1].body)["input"][1] == call
    upstream.answer = lambda request: Reply([gzip.compress(events(call))], headers=[("Content-Encoding", "gzip")])
    assert post(proxy) == events(call)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_stream_may_be_split_anywhere(ending):
    stream = events(direct(cmd="pytest", yield_time_ms=1000)).replace(b"\n", ending) + b": unfinished"

    async def through(cuts):
        async def chunks():
            for start, end in pairwise(cuts):
                yield stream[start:end]

        return b"".join([chunk async for chunk in Lengthener(Conversation([])).stream(chunks())])

    whole = anyio.run(through, [0, len(stream)])
    assert anyio.run(through, range(len(stream) + 1)) == whole
    assert [ours == theirs for ours, theirs in zip(whole.split(ending), stream.split(ending), strict=True)].count(
        False
    ) == 1


def test_stats_counts_a_spared_poll_apart_from_folds(upstream, tmp_path):
    upstream.answer = lambda request: Reply([events({"type": "message"})])
    with proxy_process(tmp_path, upstream.url) as proxy:
        for command, seconds in [("pytest", 0.4), ("python app.py", 5.1), ("pytest", 5.1)]:
            output = f"Wall time: {seconds} seconds\nProcess exited with code 0\nOutput:\n"
            post(proxy, answered(direct(cmd=command, yield_time_ms=1000), output))
    report = json.loads(refold("stats", "--json", env={"REFOLD_HOME": str(tmp_path)}).stdout)
    assert (report["polls"], report["net_tokens"]) == ({"count": 1, "saved_tokens": 5000}, 0)


@pytest.mark.parametrize(
    "command",
    [
        "env GOCACHE=/tmp/c go test ./server/... 2>/dev/null",
        "cd web && npm run lint | tail -20",
        "gofmt -w a.go && go test -run TestWatch .",
        "make",
        "make -j8 clean build V=1",
        "pnpm run lint",
        "env CI=1 mise run lint",
        "uv run pytest -x",
        "git add . && git commit -m 'Start the server'",
    ],
)
def test_commands_that_end_by_themselves(command):
    assert ends_by_itself(command)


@pytest.mark.parametrize(
    "command",
    [
        *["", "ls", "python", "./run-tests.sh", "go run .", "docker compose up", "make up", "mvn exec:java"],
        *["jest --watch", "npm run test:watch", "tsc -w", "ng test", "pytest --pdb", "playwright test --ui"],
        *["./serve & pytest", "pytest; tail -f out.txt", "pytest $(./serve)", "sh -c 'make up; pytest'"],
        *["cargo watch -x test", "make up test", "gh pr checks --watch", "while true; do pytest; done"],
    ],
)
def test_commands_that_may_not(command):
    assert not ends_by_itself(command)

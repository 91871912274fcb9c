"""The providers' own SDKs hold streamed tool conversations through the real proxy."""

import json
from itertools import pairwise

import pytest
from proxy_support import EXPAND, FAILURE, Reply, id_in, ledger, proxy_process, results_of, sse, test_run
from real_clients.model import Call, _messages_events, _responses_events
from ways_support import eventually

from refold.store import Store

KEY = {"api_key": "dummy", "max_retries": 0}
ARGUMENTS = {"command": "pytest -v"}
MARKER = b',"cache_control":{"type":"ephemeral"}'


@pytest.fixture(autouse=True)
def _no_web_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def chat_chunks(turn):
    function = {"name": "bash", "arguments": json.dumps(ARGUMENTS)}
    call = {"index": 0, "id": f"call_{turn}", "type": "function", "function": function}
    choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 120, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 20}}
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    chunks = [chunk | {"choices": [choice], "usage": None}, chunk | {"choices": [], "usage": usage}]
    return [f"data: {data}\n\n".encode() for data in (*map(json.dumps, chunks), "[DONE]")]


def test_twenty_turns_with_a_kill_and_other_settings_midway(home, store, upstream):
    import anthropic  # here, or every worker spends seconds on the two SDKs

    def answer(request):
        if request.path.endswith("count_tokens"):
            return Reply([b'{"input_tokens": %d}' % len(request.body)], headers=[("Content-Type", "application/json")])
        body = json.loads(request.body)
        return Reply(sse(*_messages_events(body, len(body["messages"]), Call("Bash", ARGUMENTS))))

    upstream.answer = answer
    history = [{"role": "user", "content": [{"type": "text", "text": "Fix the tests."}]}]
    request = {"model": "mock", "system": "Help.", "tools": [EXPAND], "messages": history}

    def turns(client, numbers):
        for turn in numbers:
            history[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
            with client.messages.stream(max_tokens=64, **request) as stream:
                (call,) = stream.get_final_message().content
            del history[-1]["content"][-1]["cache_control"]
            result = {"type": "tool_result", "tool_use_id": call.id, "content": test_run(f"turn_{turn}")}
            history.append({"role": "assistant", "content": [call.to_dict()]})
            history.append({"role": "user", "content": [result]})

    with proxy_process(home, upstream.url, "--terse") as proxy:
        client = anthropic.Anthropic(base_url=proxy.anthropic, **KEY)
        turns(client, range(10))
        proxy.process.kill()
    with client, proxy_process(home, upstream.url, "--terse", "--level", "safe", port=proxy.port):
        turns(client, range(10, 20))
        bodies = [request.body.replace(MARKER, b"") for request in upstream.requests]
        assert client.messages.count_tokens(**request).input_tokens < len(json.dumps(request)) / 3

    assert len(bodies) == 20
    for earlier, later in pairwise(bodies):
        opening, _, rest = earlier.rpartition(b'],"model"')
        assert opening and later.startswith(opening + b",") and later.endswith(rest)
    views = results_of(bodies[-1])
    assert all(FAILURE in view for view in views)
    assert [store.get(id_in(view)).decode() for view in views] == [test_run(f"turn_{turn}") for turn in range(19)]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, _mock):
    store = Store(home := tmp_path_factory.mktemp("proxy"))
    with proxy_process(home, _mock.url) as proxy:
        yield proxy, store
    store.db.close()


def check_openai_conversation(upstream, store, key, field, usage_before):
    histories = [json.loads(request.body)[key] for request in upstream.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(histories))
    views = [item[field] for item in histories[-1][2::2]]
    assert [store.get(id_in(view)).decode() for view in views] == [test_run(f"{key}_{turn}") for turn in range(3)]
    assert upstream.requests[-1].headers["Authorization"] == "Bearer dummy"
    expected = [100, 20, 0, 5] * 4
    eventually(lambda: [entry[2] for entry in ledger(store, "usage")[usage_before:]] == expected)


def test_chat_completions(shared, upstream):
    import openai

    proxy, store = shared
    upstream.answer = lambda _: Reply(chat_chunks(len(upstream.requests)))
    history, usage_before = [{"role": "user", "content": "Fix the tests."}], len(ledger(store, "usage"))
    tools = [{"type": "function", "function": {"name": name}} for name in ("bash", "expand")]
    with openai.OpenAI(base_url=proxy.openai, **KEY) as client:
        for turn in range(4):
            first, _ = client.chat.completions.create(model="mock", messages=history, tools=tools, stream=True)
            (call,) = first.choices[0].delta.tool_calls
            history.append({"role": "assistant", "tool_calls": [call.to_dict()]})
            history.append({"role": "tool", "tool_call_id": call.id, "content": test_run(f"messages_{turn}")})
    check_openai_conversation(upstream, store, "messages", "content", usage_before)


def test_responses(shared, upstream):
    import openai

    proxy, store = shared
    upstream.answer = lambda _: Reply(sse(*_responses_events({}, len(upstream.requests), Call("shell", ARGUMENTS))))
    history, usage_before = [{"role": "user", "content": "Fix the tests."}], len(ledger(store, "usage"))
    tools = [{"type": "function", "name": name} for name in ("shell", "expand")]
    with openai.OpenAI(base_url=proxy.openai, **KEY) as client:
        for turn in range(4):
            _, done, _ = client.responses.create(model="mock", input=history, tools=tools, stream=True)
            output = {"type": "function_call_output", "call_id": done.item.call_id, "output": test_run(f"input_{turn}")}
            history += [done.item.to_dict(), output]
    check_openai_conversation(upstream, store, "input", "output", usage_before)

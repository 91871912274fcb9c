"""A scripted model behind the Anthropic, OpenAI and Gemini APIs, on loopback."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """One tool call. For Codex, text as `input` calls a custom tool, and an MCP tool has a namespace."""

    name: str
    input: dict | str
    namespace: str | None = None


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class ToolResult:
    text: str
    is_error: bool = False


class Model:
    """Makes one step's call on each turn, then says "done". A step is a Call or `lambda results: Call`.

    with Model(Call("Bash", {"command": "ls"})) as model:
        sandbox.claude(model.url)
    model.results[0].text
    """

    def __init__(self, *steps):
        self.steps, self.requests = steps, []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def results(self):
        """The tool results as the model last received them."""
        return max((results_in(request.body) for request in reversed(self.requests)), key=len, default=[])

    def next_call(self, body):
        results = results_in(body)
        if len(results) >= len(self.steps) or not (body.get("tools") or "input" in body):  # or it asks for a title
            return len(results), None
        step = self.steps[len(results)]
        return len(results), step(results) if callable(step) else step


def results_in(body):
    blocks = [b for m in body.get("messages", []) if isinstance(m.get("content"), list) for b in m["content"]]
    results = [
        ToolResult(_text(block.get("content", "")), block.get("is_error", False))
        for block in blocks
        if block["type"] == "tool_result"
    ]
    items = [item for item in body.get("input", []) if item.get("type", "").endswith("call_output")]
    results += [ToolResult(_text(item["output"])) for item in items]
    results += [ToolResult(_text(m["content"])) for m in body.get("messages", []) if m["role"] == "tool"]
    parts = [part for content in body.get("contents", []) for part in content["parts"]]
    answers = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    return results + [ToolResult(each.get("output") or each.get("error", ""), "error" in each) for each in answers]


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _messages_events(body, turn, call):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    return [
        {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


def _responses_events(body, turn, call):
    if call is None:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    elif isinstance(call.input, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": call.name, "input": call.input}
    else:
        arguments = json.dumps(call.input)
        item = {"type": "function_call", "call_id": f"call_{turn}", "name": call.name, "arguments": arguments}
    if call and call.namespace:
        item["namespace"] = call.namespace
    usage = {"input_tokens": 120, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 5}
    return [
        {"type": "response.created", "response": {"id": f"resp_{turn}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": {**usage, "total_tokens": 125}}},
    ]


def _chat_events(body, turn, call):
    delta = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.input)}
        calls = [{"index": 0, "id": f"call_{turn}", "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    chunk = {"id": f"chat_{turn}", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 120, "completion_tokens": 5, "total_tokens": 125}
    return [chunk | {"choices": [{"index": 0, "delta": delta}]}, chunk | {"choices": [end], "usage": usage}]


def _gemini_events(body, turn, call):
    part = {"functionCall": {"name": call.name, "args": call.input}} if call else {"text": "done"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 120, "totalTokenCount": 125}}]


def _encoded(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


# By how the path ends.
_APIS = {"/v1/messages": _messages_events, "/v1/responses": _responses_events}
_APIS |= {"/chat/completions": _chat_events, ":streamGenerateContent": _gemini_events}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = Request(self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"])))
        events = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if events is None:
            return self._answer(404)
        self.server.model.requests.append(request)
        body = request.body
        stream = events(body, *self.server.model.next_call(body))
        return self._answer(200, "".join(map(_encoded, stream)).encode())

    def do_GET(self):
        self._answer(426 if self.headers["Upgrade"] else 404)

    do_HEAD = do_GET

    def _answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

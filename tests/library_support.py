"""Runs the code on docs/library.md against a scripted model, and checks what that model was sent."""

import json
import os
import re
from contextlib import closing

from proxy_support import FAILURE, Reply, Upstream, id_in, test_run
from support import ROOT

from refold.engine import expand_tool

OUTPUT = test_run()
DONE = "The total is wrong."
# Each step makes a call from the results so far.
SCRIPT = [
    lambda _: ("run_command", {"command": "sh run_tests.sh"}),
    lambda results: ("expand", {"id": id_in(results[0]), "lines": "2-150"}),
    lambda results: ("expand", {"id": id_in(results[0])}),
    lambda results: ("expand", {"id": id_in(results[0]), "line": 3}),
    lambda results: ("expand", {"id": id_in(results[0]), "page": "last"}),
    lambda _: ("expand", {"id": "c_000000000000"}),
    lambda _: ("run_command", {"command": "cat expected.txt"}),
]


def run_recipe(*headings, page="library", **names):
    """Runs the first block of code under each heading, in one namespace, which it returns."""
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    for heading in headings:
        exec(re.search(rf"(?s)# {heading}\n.*?```python\n(.*?)```", text)[1], names)
    return names


def check_agent(headings, folder, monkeypatch):
    """A failing run is folded. `expand` and a file that looks like that run are not, and mistakes are explained."""
    (folder / "run_tests.sh").write_text("cat output; exit 1")
    (folder / "output").write_text(OUTPUT)
    (folder / "expected.txt").write_text(test_run("b"))
    monkeypatch.chdir(folder)
    with closing(Upstream()) as model:
        model.answer = _answer
        _point_at(model.url, monkeypatch)
        names = run_recipe(*headings, model="scripted", task="Why do the tests fail?")
    names["store"].db.close()
    assert names["answer"] == DONE

    bodies = [json.loads(request.body) for request in model.requests]
    results = _results(bodies[-1])
    view, part, whole, unknown_argument, bad_value, unknown_id, read = results
    assert view.startswith("Exit code 1\n[refold test ")
    assert FAILURE in view and "1 failed, 200 passed" in view and len(view) < len(OUTPUT) / 5
    assert part == "".join(OUTPUT.splitlines(keepends=True)[1:150])
    assert whole == OUTPUT
    assert unknown_argument.startswith("error: unknown argument 'line'. The arguments are: id, lines")
    assert bad_value == "error: page must be a whole number, not 'last'"
    assert unknown_id.startswith("error: unknown id")
    assert read == f"Exit code 0\n{test_run('b')}"
    assert [_results(body) for body in bodies] == [results[:turn] for turn in range(len(SCRIPT) + 1)]

    offered = bodies[0]["tools"][-1].get("function", bodies[0]["tools"][-1])
    schema = offered.get("input_schema") or offered["parameters"]
    assert (schema["properties"], schema["required"]) == (expand_tool.schema()["properties"], ["id"])
    assert offered["description"] == expand_tool.DESCRIPTION and not offered.get("strict")
    assert json.dumps(expand_tool.INSTRUCTIONS) in json.dumps(bodies[0])


def _point_at(url, monkeypatch):
    """No key, proxy or tracing of the user's is used."""
    for name in list(os.environ):
        if re.match(r"(?i)ANTHROPIC|OPENAI|LANG(CHAIN|SMITH)|LOGFIRE|OTEL|PYDANTIC_AI|\w+_PROXY", name):
            monkeypatch.delenv(name)
    for name, value in {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "dummy",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "OTEL_SDK_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)


def _results(body):
    items = body.get("input") or body["messages"]
    blocks = [block for item in items if isinstance(item.get("content"), list) for block in item["content"]]
    return [
        each.get("output", each.get("content"))
        for each in items + blocks
        if each.get("type") in ("tool_result", "function_call_output") or each.get("role") == "tool"
    ]


def _answer(request):
    results = _results(json.loads(request.body))
    turn = len(results)
    name, arguments = SCRIPT[turn](results) if turn < len(SCRIPT) else (None, None)
    reply = {"id": f"reply_{turn}", "model": "scripted", **_APIS[request.path](f"call_{turn}", name, arguments)}
    return Reply([json.dumps(reply).encode()], headers=[("Content-Type", "application/json")])


def _anthropic(id, name, arguments):
    block = {"type": "tool_use", "id": id, "name": name, "input": arguments} if name else {"type": "text", "text": DONE}
    return {"type": "message", "role": "assistant", "content": [block]}


def _responses(id, name, arguments):
    call = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
    text = {"type": "output_text", "text": DONE, "annotations": []}
    said = {"type": "message", "role": "assistant", "content": [text]}
    return {"object": "response", "created_at": 1, "output": [{"id": id, **(call if name else said)}]}


def _chat(id, name, arguments):
    call = {"type": "function", "id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", **({"tool_calls": [call]} if name else {"content": DONE})}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if name else "stop"}
    return {"object": "chat.completion", "created": 1, "choices": [choice]}


_APIS = {"/v1/messages": _anthropic, "/v1/responses": _responses, "/v1/chat/completions": _chat}

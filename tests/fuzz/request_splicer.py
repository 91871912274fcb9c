"""Fuzz the proxy's request splicer. Needs atheris.

python tests/fuzz/request_splicer.py -max_total_time=60
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["refold.server.ways.proxy"]):
    from refold.server.ways.conversation import apis, envelopes, origins, spans, terse

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from splicer_support import check_splicer

RUN = json.dumps({"exit_code": 1, "output": 'a\n"é"\\'})
CALL = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "ls"}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "Exit code 1\n😀\n\n<system-reminder>"}
FUNCTION = {"id": "a", "function": {"name": "shell", "arguments": '{"command":["ls"]}'}}
SCRIPT = "tools.exec_command({cmd:'ls'});tools.write_stdin({session_id:1})"
SEEDS = [
    {"system": "s", "messages": [{"role": "assistant", "content": [CALL]}, {"role": "user", "content": [RESULT]}]},
    {
        "messages": [
            {"role": "assistant", "tool_calls": [FUNCTION]},
            {"role": "tool", "tool_call_id": "a", "content": RUN},
        ]
    },
    {
        "instructions": None,
        "tools": [{"name": "mcp__refold", "tools": [{"name": "expand", "parameters": {"properties": {}}}]}],
        "input": [
            {"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": SCRIPT},
            {"type": "custom_tool_call_output", "call_id": "a", "output": [{"type": "input_text", "text": f"[{RUN}]"}]},
        ],
    },
]


def one_input(body):
    if not check_splicer(body):
        return
    request, _ = spans.parse(body)
    if not isinstance(request, dict) or not request:
        return
    for shape in set(apis.SHAPES.values()):
        conversation = shape.read(request)
        origins.offers_expand(conversation.tools)
        json.loads(spans.splice(body, terse.patches(body, shape, conversation.system)))
        for result in conversation.results:
            if origin := origins.origin_of(result.call):
                check_envelope(envelopes.output_of(result), origin)


def check_envelope(output, origin):
    try:
        payloads = envelopes.payloads(output, origin)
    except UnicodeError:
        return
    for payload in payloads:
        text = output[payload.start : payload.end].decode()
        if not (payload.escaped and "…" in text):  # the client's cut, where a broken escape is mended
            assert payload.text == (json.loads(f'"{text}"') if payload.escaped else text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_text(json.dumps(seed))
        atheris.Setup([*sys.argv, corpus], one_input)
        atheris.Fuzz()

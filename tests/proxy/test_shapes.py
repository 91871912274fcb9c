"""Which results are folded, in each provider's shape and each client's envelope."""

import json

import pytest
from proxy_support import EXPAND, FAILURE, id_in, ledger, messages, results_of, test_run

from refold.server.ways.conversation.terse import SENTENCE

RUN = test_run()
HITS = "".join(f"src/shop/orders/service.py:{n}:    total = charge(order, attempt={n})\n" for n in range(1, 150))
REMINDER = '\n\n<system-reminder>\nThe user’s "plan" is\topen. 😀\n</system-reminder>'
OPENAI_EXPAND = {"type": "function", "name": "expand"}


def is_view(text):
    return text.startswith("[refold ") and FAILURE in text and len(text) < len(RUN) / 3


def unchanged(rewrite, request, path="/v1/messages"):
    return rewrite(request, path) == json.dumps(request).encode()


def responses(*items, tools=(OPENAI_EXPAND,)):
    return {"model": "mock", "tools": list(tools), "input": [{"role": "user", "content": "go"}, *items]}


def function(name, arguments, output, id="call_1", **call):
    return [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments), **call},
        {"type": "function_call_output", "call_id": id, "output": output},
    ]


def script(source, *printed, id="call_1"):
    texts = ["Script completed\nWall time 0.1 seconds\nOutput:\n", *printed]
    output = [{"type": "input_text", "text": text} for text in texts]
    return [
        {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source},
        {"type": "custom_tool_call_output", "call_id": id, "output": output},
    ]


def last_output(rewrite, *items, **options):
    return json.loads(rewrite(responses(*items, **options), "/responses"))["input"][-1]["output"]


def test_the_original_is_kept_byte_for_byte(rewrite, store):
    (view,) = results_of(rewrite(messages(RUN)))
    assert is_view(view)
    assert store.get(id_in(view)) == RUN.encode()


def test_only_text_blocks_change(rewrite):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA" * 999}}
    document = {"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": RUN}]}}
    marker = {"cache_control": {"type": "ephemeral"}}
    (blocks,) = results_of(rewrite(messages([image, {"type": "text", "text": RUN, **marker}, document])))
    assert is_view(blocks[1].pop("text"))
    assert blocks == [image, {"type": "text", **marker}, document]


@pytest.mark.parametrize("ascii", [True, False])
def test_the_exit_line_and_reminders_keep_their_spelling(rewrite, store, ascii):
    output = f"😀 é \x1b[0m\n{RUN}"
    body = json.dumps(messages(f"Exit code 1\n{output}{REMINDER}", is_error=True), ensure_ascii=ascii).encode()
    sent = rewrite(body)
    (result,) = results_of(sent)
    assert is_view(result.removeprefix("Exit code 1\n")) and result.startswith("Exit code 1\n")
    assert sent.endswith(body[body.index(b"\\n\\n<system-reminder>") :])
    assert store.get(id_in(result)) == output.encode()


@pytest.mark.parametrize(
    ("name", "input"),
    [
        ("Read", {"file_path": "run.log"}),
        ("Edit", {"file_path": "run.log"}),
        ("Task", {"prompt": "run the tests"}),
        ("something_new", {"command": "pytest"}),
        ("expand", {"id": "c_1"}),
        ("mcp__refold__expand", {"id": "c_1"}),
        ("mcp__files__read_text_file", {"path": "run.log"}),
        ("Bash", {"command": "cat expected.txt"}),
        ("Bash", {"command": "refold expand c_123456789abc | tail -n 300"}),
        ("Bash", {"command": 'curl "$REFOLD_PROXY_URL/expand/c_123456789abc"'}),
        ("Bash", {"command": "REFOLD_OFF=all pytest"}),
        ("Bash", {"command": 7}),
    ],
)
def test_results_that_must_stay_exact(rewrite, name, input):
    assert unchanged(rewrite, messages(HITS, name=name, input=input))
    assert unchanged(rewrite, messages(RUN, name=name, input=input))


@pytest.mark.parametrize("name", ["Grep", "mcp__code__search"])
def test_items_lose_nothing(rewrite, name):
    (view,) = results_of(rewrite(messages(HITS, name=name, input={"pattern": "charge"})))
    assert "nothing omitted" in view.partition("\n")[0]
    assert all(f"attempt={n})" in view for n in range(1, 150))


def test_a_result_that_a_program_will_parse_stays(rewrite):
    request = messages(RUN)
    request["messages"][1]["content"][0]["caller"] = {"type": "code_execution_20250825", "tool_id": "srvtoolu_1"}
    assert unchanged(rewrite, request)


def test_a_result_without_exactly_one_call_stays(rewrite):
    request = messages(RUN)
    calls = request["messages"][1]["content"]
    calls.insert(0, calls[0] | {"name": "Read"})
    assert unchanged(rewrite, request)
    assert unchanged(rewrite, responses(function("shell", {}, RUN)[1]), "/responses")


def test_parallel_results_find_their_own_calls(rewrite):
    run, read = function("shell", {"command": ["bash", "-lc", "pytest"]}, RUN), function("view", {}, RUN, "call_2")
    sent = json.loads(rewrite(responses(run[0], read[0], read[1], run[1]), "/responses"))["input"]
    assert sent[3]["output"] == RUN and is_view(sent[4]["output"])


def test_previews_and_cut_characters_stay(rewrite, store):
    assert unchanged(rewrite, messages(f"<persisted-output>\nOutput too large.\n{RUN}</persisted-output>"))
    assert unchanged(rewrite, messages(RUN + "\ud83d"))
    assert ledger(store, "pass") == []


@pytest.mark.parametrize(
    ("tools", "omits"),
    [
        ([], False),
        ([{"name": "mcp__tree__expand", "input_schema": {"properties": {"id": {}}}}], False),
        ([{"name": "expand", "input_schema": {"properties": {"macro": {}}}}], False),
        ([{"type": "namespace", "name": "mcp__tree", "tools": [OPENAI_EXPAND]}], False),
        ([EXPAND], True),
        ([{"name": "mcp__ctx__expand", "input_schema": {"properties": {"id": {}, "lines": {}, "grep": {}}}}], True),
        ([{"type": "function", "function": {"name": "refold_expand"}}], True),
        ([{"type": "namespace", "name": "mcp__refold", "tools": [OPENAI_EXPAND]}], True),
        ([{"type": "custom", "name": "exec", "description": "### `mcp__refold__expand`"}], True),
    ],
)
def test_nothing_is_omitted_without_a_way_back(rewrite, tools, omits):
    (result,) = results_of(rewrite(messages(RUN, tools=tools)))
    assert ('full text: expand("' in result) == omits
    assert omits or all(f"[{n}]" in result for n in range(200))


@pytest.mark.parametrize("content", [RUN, [{"type": "text", "text": RUN}]], ids=["string", "parts"])
def test_chat_completions(rewrite, content):
    call = {"id": "call_1", "type": "function", "function": {"name": "bash", "arguments": '{"command":"pytest"}'}}
    history = [
        {"role": "user", "content": RUN},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": content},
    ]
    request = {"tools": [{"type": "function", "function": {"name": "expand"}}], "messages": history}
    *before, result = json.loads(rewrite(request, "/chat/completions"))["messages"]
    assert before == history[:2]
    assert is_view(result["content"] if content == RUN else result["content"][0]["text"])


def test_the_shell_tools_of_the_responses_api(rewrite):
    call = {"type": "shell_call", "call_id": "call_1", "action": {"commands": ["pytest"]}}
    run = {"stdout": RUN, "stderr": "", "outcome": {"type": "exit", "exit_code": 1}}
    assert is_view(
        last_output(rewrite, call, {"type": "shell_call_output", "call_id": "call_1", "output": [run]})[0]["stdout"]
    )
    call = {"type": "local_shell_call", "call_id": "call_2", "action": {"command": ["pytest"]}}
    wrapped = json.dumps({"output": RUN, "metadata": {"exit_code": 1}})
    sent = json.loads(
        last_output(rewrite, call, {"type": "local_shell_call_output", "id": "call_2", "output": wrapped})
    )
    assert is_view(sent["output"]) and sent["metadata"] == {"exit_code": 1}


def test_codex_keeps_its_header(rewrite):
    header = "Chunk ID: c1ad1d\nWall time: 0.1 seconds\nProcess exited with code 1\nOriginal token count: 2\nOutput:\n"
    sent = last_output(rewrite, *function("exec_command", {"cmd": "pytest"}, header + RUN))
    assert sent.startswith(header) and is_view(sent[len(header) :])


@pytest.mark.parametrize(
    ("command", "typed", "folds"), [("pytest", "", True), ("cat a.py", "", False), ("pytest", "q", False)]
)
def test_a_poll_takes_the_command_of_its_session(rewrite, command, typed, folds):
    started = function("exec_command", {"cmd": command}, "Process running with session ID 41\nOutput:\n", "call_0")
    polled = function("write_stdin", {"session_id": 41, "chars": typed}, RUN)
    assert is_view(last_output(rewrite, *started, *polled)) == folds
    running = '{"wall_time_seconds":10,"session_id":41,"output":""}'
    started = script(f'text(await tools.exec_command({{cmd: "{command}"}}))', running, id="call_2")
    polled = script(f'text((await tools.write_stdin({{session_id: 41, chars: "{typed}"}})).output)', RUN, id="call_3")
    assert is_view(last_output(rewrite, *started, *polled)[1]["text"]) == folds


def test_code_mode_folds_the_text_inside_printed_json(rewrite, store):
    other = test_run("é")
    runs = [{"status": "fulfilled", "value": {"exit_code": 1, "output": output}} for output in (RUN, other)]
    source = (
        "text(await Promise.allSettled([tools.exec_command({cmd: 'pytest a'}), tools.exec_command({cmd: `pytest b`})]))"
    )
    _, printed = last_output(rewrite, *script(source, json.dumps(runs, indent=1)))
    views = [run["value"].pop("output") for run in json.loads(printed["text"])]
    assert all(map(is_view, views)) and printed["text"].startswith('[\n {\n  "status": "fulfilled",')
    assert [store.get(id_in(view)).decode() for view in views] == [RUN, other]


@pytest.mark.parametrize(
    "source",
    [
        'text(await tools.mcp__refold__expand({id: "c_1"}))',
        'await tools.exec_command({cmd: "pytest"}); text(await tools.mcp__refold__expand({id: "c_1"}))',
        'for (const cmd of ["cat a.py"]) text(await tools.exec_command({cmd}))',
        'text(await tools.exec_command({cmd: "pytest; " + more}))',
        'text(await tools.exec_command({cmd: "pytest"})); text(await tools.exec_command({cmd: "cat a.csv"}))',
        'text(await tools.exec_command({cmd: "pytest"})); text(await tools["view"]({}))',
        'text(await tools.mcp__files__get({path: "a.txt"}))',
        'text(load("saved"))',
    ],
)
def test_scripts_that_are_not_plainly_runs_stay(rewrite, source):
    assert unchanged(rewrite, responses(*script(source, RUN, HITS)), "/responses")


@pytest.mark.parametrize("stub", ["", "\\", "\\u00", "\\\\"])
def test_code_mode_json_that_is_labelled_repeated_or_cut(rewrite, stub):
    warning = "Warning: truncated output (original token count: 36765)\nTotal output lines: 2\n\nunit: "
    first, second = (json.dumps({"exit_code": 1, "output": output}) for output in (RUN, test_run("b")))
    printed = warning + first.replace("[99] PASSED", f"[99] PASSED{stub}…26765 tokens truncated…") + f"\ne2e: {second}"
    sent = last_output(rewrite, *script('text(await tools.exec_command({cmd: "pytest"}))', printed))[1]["text"]
    assert sent.startswith(warning)
    assert [is_view(json.loads(run)["output"]) for run in sent[len(warning) :].split("\ne2e: ")] == [True, True]


def test_a_log_that_quotes_a_run_is_folded_whole(rewrite):
    (view,) = results_of(rewrite(messages('{"exit_code": 0, "output": "started"}\n' + RUN)))
    assert is_view(view)


def test_output_in_a_wrapping_of_the_scripts_own_loses_nothing(rewrite):
    source = 'text({log: (await tools.exec_command({cmd: "pytest"})).output})'
    assert "full text" not in last_output(rewrite, *script(source, json.dumps({"log": RUN})))[1]["text"]


def test_what_a_script_picked_out_loses_nothing(rewrite):
    source = 'const r = await tools.exec_command({cmd: "pytest"}); text(r.output.split("\\n").slice(9).join("\\n"))'
    assert "full text" not in last_output(rewrite, *script(source, RUN))[1]["text"]


def test_code_mode_reads_tools_from_the_input(rewrite):
    offer = {"type": "additional_tools", "role": "developer", "tools": [OPENAI_EXPAND]}
    assert is_view(last_output(rewrite, offer, *function("shell", {"command": "pytest"}, RUN), tools=[]))


USER, MARKER = {"role": "user", "content": "go"}, {"cache_control": {"type": "ephemeral"}}
ENDED = f"Help.\n\n{SENTENCE}"


@pytest.mark.parametrize(
    ("path", "given", "sent"),
    [
        ("/v1/messages", {"system": "Help."}, {"system": ENDED}),
        ("/v1/messages/count_tokens", {}, {"system": SENTENCE}),
        ("/v1/messages", {"system": []}, {"system": SENTENCE}),
        (
            "/v1/messages",
            {"system": [{"type": "text", "text": "A"}, {"type": "text", "text": "Help.", **MARKER}]},
            {"system": [{"type": "text", "text": "A"}, {"type": "text", "text": ENDED, **MARKER}]},
        ),
        ("/responses", {"instructions": None, "input": "go"}, {"instructions": SENTENCE, "input": "go"}),
        (
            "/responses",
            {"input": [{"role": "developer", "content": "Help."}, USER, {"role": "developer", "content": "Later."}]},
            {"input": [{"role": "developer", "content": ENDED}, USER, {"role": "developer", "content": "Later."}]},
        ),
        ("/chat/completions", {"messages": [USER]}, {"messages": [{"role": "system", "content": SENTENCE}, USER]}),
        (
            "/chat/completions",
            {"messages": [{"role": "system", "content": "Help."}, USER]},
            {"messages": [{"role": "system", "content": ENDED}, USER]},
        ),
    ],
)
def test_terse_ends_the_system_prompt_and_touches_nothing_else(start, path, given, sent):
    rest = {
        "metadata": {"messages": ["é"], "system": None},
        "thinking": {"budget_tokens": 9},
        "reasoning_effort": "max",
    }
    body = json.dumps(rest | given, indent=1, ensure_ascii=False).encode()
    assert json.loads(start(terse=True)(body, path)) == rest | sent
    assert start()(body, path) == body

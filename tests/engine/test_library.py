"""The library as docs/library.md shows it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from engine_support import Memory
from library_support import OUTPUT, check_agent, run_recipe
from proxy_support import FAILURE

from refold.engine import compress, expand, expand_tool
from refold.server.history import History
from refold.store import Store


@pytest.fixture
def memory():
    return Memory()


def test_the_round_trip(capsys):
    run_recipe("The round trip", output=OUTPUT)["store"].db.close()
    printed = capsys.readouterr().out
    assert printed.startswith("[refold test ") and FAILURE in printed
    assert printed.endswith("".join(OUTPUT.splitlines(keepends=True)[9:12]) + "\n")


@pytest.mark.skipif(sys.platform == "win32", reason="the scripted model asks for sh and cat")
def test_the_plain_loop(tmp_path, monkeypatch):
    check_agent(["A plain SDK loop"], tmp_path, monkeypatch)


@pytest.mark.parametrize("command", ["cat app.py", "sed -n 1,300p expected.txt", "refold expand c_1234abcd5678"])
def test_the_frameworks_tool_leaves_reads_and_expansions_exact(command):
    names = run_recipe("Tools for a framework")
    names["run"] = lambda *_, **__: subprocess.CompletedProcess(command, 0, OUTPUT)
    assert "[refold test " in names["run_command"]("pytest")
    assert names["run_command"](command) == f"Exit code 0\n{OUTPUT}"
    names["store"].db.close()


def test_a_program_gets_the_exact_whole_and_a_model_gets_valid_pages(memory):
    text = "caf\udce9\r\n" + OUTPUT * 4
    id = compress(text, store=memory, command="pytest").id
    assert expand(id, store=memory) == text
    pages = [expand_tool.answer({"id": id, "page": page}, store=memory) for page in (None, 2)]
    assert pages[0].startswith("[refold page 1 of 2") and pages[1] == expand(id, store=memory, page=2)
    assert "".join(page.partition("\n")[2] for page in pages) == text.replace("\udce9", "\ufffd")


def test_a_program_gets_parts_and_exceptions(store):
    id = store.put(b'{"a": [1,\n22,\n3]}\n', kind="json")
    assert expand(id, store=store, lines=2) == "22,\n"
    assert expand(id, store=store, pointer="/a/1").strip() == "22"
    assert expand(id, store=store, grep="^3", context=1) == "2-22,\n3:3]}\n"
    with pytest.raises(ValueError, match="past the end"):
        expand(id, store=store, lines="9")
    with pytest.raises(LookupError, match="unknown id"):
        expand("c_000000000000", store=store)


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ({"id": "`ID`", "lines": 2, "grep": None}, "404\n"),
        ({"id": "ID", "grep": 404, "context": "1", "page": 1.0}, "1-one\n2:404\n"),
        ({"id": "ID", "grep": "two"}, 'no match for "two"'),
        ({"lines": "1"}, "error: id is required"),
        ({"id": "one"}, "error: malformed id 'one'"),
        ({"id": "ID", "lines": [1, 2]}, "error: lines must be a string, not [1, 2]"),
        ({"id": "ID", "lines": "top"}, 'error: lines must look like "120-180"'),
        ({"id": "ID", "context": True}, "error: context must be a whole number, not True"),
        ({"id": "ID", "store": "x"}, "error: unknown argument 'store'"),
        (["ID"], "error: the arguments must be an object"),
        ('{"id": "ID', "error: the arguments are not JSON"),
    ],
)
def test_a_models_call_is_answered_or_explained(store, caplog, arguments, start):
    spelled = arguments if isinstance(arguments, str) else json.dumps(arguments)
    spelled = spelled.replace("ID", store.put(b"one\n404\n", kind="log"))
    assert expand_tool.answer(spelled, store=store).startswith(start)
    assert not caplog.records


def test_a_broken_store_is_an_answer_and_a_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert expand_tool.answer({"id": "c_000000000000"}, store=Store(tmp_path / "file")).startswith("error: ")
    assert "expand failed: Unreachable" in caplog.text


def test_openais_definitions_fit_its_sdk_and_let_history_omit(store):
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam
    from pydantic import TypeAdapter

    function, output = {"name": "run_command", "arguments": '{"command": "pytest"}'}, f"Exit code 1\n{OUTPUT}"
    items = [
        {"type": "function_call", "call_id": "1", **function},
        {"type": "function_call_output", "call_id": "1", "output": output},
    ]
    messages = [
        {"role": "assistant", "tool_calls": [{"type": "function", "id": "2", "function": function}]},
        {"role": "tool", "tool_call_id": "2", "content": output},
    ]
    history = History(store)
    for api, shape, body in [
        ("responses", FunctionToolParam, {"input": items}),
        ("chat", ChatCompletionFunctionToolParam, {"messages": messages}),
    ]:
        tool = expand_tool.definition(api)
        assert TypeAdapter(shape).validate_python(tool) == tool
        assert "full text: expand(" in json.dumps(history.fold({**body, "tools": [tool]}, api=api))
    history.flush()
    with pytest.raises(ValueError, match="api must be one of anthropic, responses, chat, not 'openai'"):
        expand_tool.definition("openai")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["pytest", "-k", "a; cat app.py"], None),
        (("cat", Path("my app.py")), "code"),
        (["bash", "-lc", "cat app.py"], "code"),
        ([], None),
    ],
)
def test_a_command_may_be_a_list(memory, command, reason):
    assert compress(OUTPUT, store=memory, command=command).reason == reason


def test_importing_the_engine_loads_no_heavy_library():
    code = "import sys, refold.engine; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "refold.engine.parts.expand_tool" in loaded
    assert not loaded & {"pydantic", "mcp", "tiktoken", "regex", "refold.engine.formats.registry"}

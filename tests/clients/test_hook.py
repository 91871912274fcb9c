import json

import pytest
from support import stdio_client, text_of
from ways_support import FAILURE, as_json, failing_run, ledger, records, the_view

from refold.engine import Use, tokens
from refold.server import settings
from refold.server.mcp import app
from refold.server.service import Service
from refold.server.ways.calls import use_of_tool

pytestmark = pytest.mark.anyio


async def replacement(client, tool, input, response, **more):
    response = response if isinstance(response, str) else json.dumps(response)
    arguments = {"tool": tool, "input": json.dumps(input), "response": response, "session": "this", **more}
    reply = json.loads(text_of(await client.call_tool("post_tool_hook", arguments | {"event": "PostToolUse"})))
    return reply and reply["hookSpecificOutput"]["updatedToolOutput"]


async def shell(client, command, stdout, **more):
    return await replacement(client, "Bash", {"command": command}, {"stdout": stdout, "stderr": "kept", **more})


def hooked(**flags):
    from mcp import Client

    return Client(app.build(Service(settings.load(**flags)), local=True, hook=True))


@pytest.fixture
def save(user):
    def write(text, place=".claude/projects/project/this/tool-results/a.txt"):
        (user / place).parent.mkdir(parents=True, exist_ok=True)
        (user / place).write_bytes(text.encode(errors="surrogateescape"))
        return str(user / place)

    return write


async def test_the_tool_is_unlisted_and_exists_only_when_asked_for():
    async with stdio_client("serve", "--hook") as client:
        assert "post_tool_hook" not in [tool.name for tool in (await client.list_tools()).tools]
        output = await shell(client, "pytest -v | tail -999", failing_run())
        assert FAILURE in output["stdout"] and output["stderr"] == "kept"
        assert text_of(await client.call_tool("expand", {"id": the_view(output["stdout"]).id})) == failing_run()
    async with stdio_client("serve") as client:
        assert (await client.call_tool("post_tool_hook", {})).is_error


async def test_the_saved_file_is_folded_and_the_baseline_is_the_preview(save, store):
    whole = failing_run(3000) + "\udcff\n"
    async with hooked() as client:
        output = await shell(
            client, "pytest -v", whole[:30_000], persistedOutputPath=save(whole), persistedOutputSize=1
        )
    assert FAILURE in output["stdout"] and set(output) == {"stdout", "stderr"}
    assert store.get(the_view(output["stdout"]).id) == whole.encode(errors="surrogateescape")
    with store.db.read() as transaction:
        assert transaction.execute("SELECT tokens_before FROM ledger").fetchone()[0] == tokens.count(whole[:2000])


@pytest.mark.parametrize(
    "place",
    [
        "notes/tool-results/a.txt",
        ".claude/projects/project/another/tool-results/a.txt",
        ".claude/projects/project/this/transcript.txt",
        ".claude/projects/project/this/tool-results/../../../../tool-results/a.txt",
    ],
)
async def test_no_other_file_is_read(save, place):
    async with hooked() as client:
        assert not await shell(client, "pytest", failing_run(), persistedOutputPath=save(failing_run(), place))


async def test_what_must_stay_exact_stays(store):
    blocks = [{"type": "text", "text": as_json(records())}]
    fetch_back = "curl -s $REFOLD_PROXY_URL/expand/c_1234abcd5678"
    async with hooked() as client:
        for command in ("cat orders.py", "refold expand c_1234abcd5678", "REFOLD_OFF=all pytest", fetch_back):
            assert not await shell(client, command, failing_run())
        for tool in ("mcp__refold__expand", "mcp__gateway__team_expand", "mcp__files__read_file", "Read"):
            assert not await replacement(client, tool, {}, blocks)
        for broken in ("", "{", "[]", '{"stdout": 1}'):
            assert not await replacement(client, "Bash", {"command": "pytest"}, broken)
    async with hooked(off="hook") as client:
        assert not await shell(client, "pytest", failing_run())
    assert ledger(store)[-1] == ("hook", "pass", "off")


async def test_mcp_results_are_folded_in_each_shape(save):
    text, picture = as_json(records()), {"type": "image", "source": {"data": "AAAA"}}
    notice = (
        f"Error: result (9 characters) exceeds maximum allowed tokens. Output has been saved to {save(text)}.\n"
        + "Use offset and limit to read it. " * 120
    )
    async with hooked() as client:
        kept, folded = await replacement(client, "mcp__a__issues", {}, [picture, {"type": "text", "text": text}])
        assert kept == picture and not the_view(folded["text"]).omitted
        assert await replacement(client, "mcp__a__issues", {}, text) == folded["text"]
        assert await replacement(client, "mcp__a__issues", {}, notice) == folded["text"]


@pytest.mark.parametrize(
    ("name", "arguments", "use"),
    [
        ("read_multiple_files", {"paths": ["a"]}, Use.READ),
        ("mcp__github__get_file_contents", {}, Use.READ),
        ("mcp__ide__getFileText", {}, Use.READ),
        ("view", {}, Use.READ),
        ("get", {"filePath": "data.json"}, Use.READ),
        ("format", {"path": "a.py"}, Use.READ),
        ("refold-expand", {}, Use.READ),
        ("mcp__files__list_directory", {"path": "."}, Use.ITEMS),
        ("search_files", {"path": "."}, Use.ITEMS),
        ("read_query", {"query": "select 1"}, Use.ITEMS),
        ("get_issue", None, Use.ITEMS),
    ],
)
async def test_file_tools_are_told_from_others(name, arguments, use):
    assert use_of_tool(name, arguments) is use


async def test_a_subagent_gets_a_way_back_through_its_shell_or_nothing_lossy():
    async with hooked() as client:
        run = await replacement(client, "Bash", {"command": "pytest"}, {"stdout": failing_run()}, agent="a1")
        assert run["stdout"].endswith(" expand ID --lines A-B]\n")
        for count in (200, 6_000):
            shown = await replacement(client, "mcp__a__issues", {}, as_json(records(count)), agent="a1")
            assert the_view(shown).omitted is False if count == 200 else not shown


@pytest.mark.parametrize(
    ("name", "place", "setting", "most_bytes", "most_lines"),
    [
        ("codex-mcp-client", "", "", 40_000, 10**6),
        ("opencode", "", "", 51_200, 2_000),
        ("pi", "", "", 20_000, 2_000),
        ("claude-code", "MAX_MCP_OUTPUT_TOKENS", "2000", 3 * 4_000, 10**6),
        ("copilot-cli", "COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES", "8000", 8_000, 10**6),
        ("codex-mcp-client", ".codex/config.toml", "tool_output_token_limit = 2_000", 8_000, 10**6),
        ("gemini-cli", ".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": 4000}}', 3 * 4_000, 10**6),
        ("opencode", "opencode.jsonc", '{"tool_output": {"max_lines": 500, // mine\n "max_bytes": 8000}}', 8_000, 500),
    ],
)
async def test_pages_fit_each_client_as_it_is_set_and_join_to_the_original(
    store, project, monkeypatch, name, place, setting, most_bytes, most_lines
):
    from mcp import Client
    from mcp_types import Implementation

    if place.isupper():
        monkeypatch.setenv(place, setting)
    elif place:
        (project / place).parent.mkdir(exist_ok=True)
        (project / place).write_text(setting)
    text = "1\n" * 5_000 + "漢字" * 30_000
    id, pages = store.put(text.encode(), kind="log"), []
    server = app.build(Service(settings.load()), local=True)
    async with Client(server, client_info=Implementation(name=name, version="1")) as client:
        while not pages or "· end]" not in pages[-1]:
            pages.append(text_of(await client.call_tool("expand", {"id": id, "page": len(pages) + 1})))
    assert all(len(page.encode()) <= most_bytes and page.count("\n") < most_lines for page in pages)
    assert "".join(page.partition("\n")[2] for page in pages) == text

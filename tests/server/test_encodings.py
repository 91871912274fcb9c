"""Text with a byte order mark or a stray NUL folds like any other, and comes back exactly."""

import gzip
import json
import sys

import pytest
from mcp import Client
from support import fixture, refold, refold_here, text_of
from ways_support import FAILURE, failing_run, fake_pytest, the_view

from refold.engine import compress, expand
from refold.server import settings
from refold.server.mcp import app
from refold.server.service import Service

RUN = "transforming (7) \0commonjsHelpers.js ✓\n" + failing_run()
TOKEN = "ghp_" + "a1B2" * 9
both = pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])


def saved(text, encoding):
    return f"\ufeff{text}".encode(encoding)


def as_given(data):
    return data.decode(errors="surrogateescape")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_marked_text_has_the_plain_ones_view(store, encoding):
    text = fixture("test/pytest-failures")
    given = as_given(saved(text, encoding))
    plain, result = compress(text, store=store), compress(given, store=store)
    assert result.text.partition("\n")[2] == plain.text.partition("\n")[2]
    assert (result.tokens_before, result.ranges.omitted) == (plain.tokens_before, plain.ranges.omitted)
    assert expand(result.id, store=store) == given
    assert expand(result.id, store=store, lines="1-3") == expand(plain.id, store=store, lines="1-3")
    assert compress(as_given(saved(text, encoding)[:-1]), store=store).compressed
    assert "unchanged since" in compress(text, store=store, since=result.id).text


def test_a_nul_is_shown_as_a_sign_and_expanded_as_itself(store):
    result = compress(RUN.replace("twice", "\0twice"), store=store, command="pytest")
    assert "charged ␀twice" in result.text and "\0" not in result.text
    assert "\0commonjs" in expand(result.id, store=store, lines=1)


def test_the_hole_in_a_truncated_log_is_no_sign_of_binary(store):
    result = compress("\0" * 200_000 + failing_run(), store=store, command="pytest")
    assert FAILURE in result.text and result.tokens_after < 500


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(fixture("test/pytest-failures").encode(), mtime=0),
        b"\xff\xfe" + bytes(range(256)) * 40,
        failing_run().encode("utf-16-le"),
        failing_run().replace("\n", "\0").encode(),
        bytes(20_000),
    ],
    ids=["gzip", "marked by chance", "unmarked", "print0", "zeros"],
)
def test_binary_data_passes_through(store, data):
    result = compress(as_given(data), store=store, command="pytest")
    assert (result.reason, result.text) == ("binary", as_given(data))


@pytest.mark.databases
@both
def test_the_command_folds_it_and_gives_it_back(store, encoding):
    shown = refold_here("compress", input=saved(RUN, encoding)).stdout
    assert FAILURE.encode() in shown
    assert refold_here("expand", the_view(shown).id).stdout == saved(RUN, encoding)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.databases
def test_run_folds_it(store, tmp_path, as_a_client):
    pytest_ = fake_pytest(tmp_path)
    (tmp_path / "printed").write_bytes(saved(RUN, "utf-16-be"))
    shown = refold("run", "--", pytest_).stdout
    assert FAILURE.encode() in shown and store.get(the_view(shown).id) == saved(RUN, "utf-16-be")


@pytest.mark.anyio
@pytest.mark.databases
async def test_a_hook_folds_output_with_a_nul(store):
    call = {"tool": "Bash", "input": '{"command": "pytest"}', "response": json.dumps({"stdout": RUN}), "session": "s"}
    async with Client(app.build(Service(settings.load(), store), local=True, hook=True)) as client:
        answer = json.loads(text_of(await client.call_tool("post_tool_hook", call | {"event": "PostToolUse"})))
    shown = answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    assert FAILURE in shown and store.get(the_view(shown).id) == RUN.encode()


@pytest.mark.anyio
@pytest.mark.databases
@both
async def test_a_path_is_folded_and_guarded_as_its_text_is(store, tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.log").write_bytes(saved(RUN, encoding))
    (tmp_path / "data.txt").write_bytes(saved(f"API_KEY={TOKEN}\n" * 200, encoding))
    async with Client(app.build(Service(settings.load(), store), local=True)) as client:
        shown = text_of(await client.call_tool("compress_text", {"path": "run.log"}))
        assert FAILURE in shown and store.get(the_view(shown).id) == saved(RUN, encoding)
        assert RUN in text_of(await client.call_tool("expand", {"id": the_view(shown).id}))
        assert "holds passwords" in text_of(await client.call_tool("compress_text", {"path": "data.txt"}))


def test_a_teams_store_gets_no_credential_in_utf16(store):
    team = store.confined_to("shop")
    result = compress(as_given(saved(f"using {TOKEN}\n{RUN}", "utf-16-le")), store=team, command="pytest")
    assert team.get(result.id) == f"using [masked]\n{RUN}".encode()

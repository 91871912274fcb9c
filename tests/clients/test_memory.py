"""A repeat is folded only for the very agent that was shown the first, until its conversation is compacted."""

import json
import os
import sys

import pytest
from support import refold
from ways_support import failing_run, the_view

from refold.server import settings
from refold.server.service import Service
from refold.server.ways.caller import Caller
from refold.server.ways.calls import Call
from refold.server.ways.hook import adapters, prefix
from refold.server.ways.run import folding
from refold.server.ways.speakers import Speakers
from refold.server.ways.wrap import results

NAMES = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet", "kilo", "lima"]
RUN = failing_run().replace(
    "FAILED",
    "".join(
        f"____ test_{name} ____\n\n    def test_{name}():\n"
        + "".join(f"        {other}_{name} = load_{other}({name!r})\n" for other in NAMES)
        + f">       assert {name}.total == {size}\nE       AssertionError: {name} is wrong\n\n"
        + f"tests/test_{name}.py:{size}: AssertionError\n"
        for size, name in enumerate(NAMES, 10)
    )
    + "FAILED",
)
HITS = "".join(f"src/billing/{a}.py:{len(a + b)}:    {a}_total = charge({b}_order)\n" for a in NAMES for b in NAMES)


@pytest.fixture
def caller(home):
    return Caller(Service(settings.load()), home, {"CLAUDE_CODE_SESSION_ID": "s", "CLAUDECODE": "1"})


@pytest.fixture
def event(caller):
    def send(name, tool="Bash", input=None, response=None, **more):
        given = {"event": name, "tool": tool, "input": json.dumps(input or {"command": "pytest"}), "session": "s"}
        given |= {"response": json.dumps(response) if response else "", "call": os.urandom(4).hex(), **more}
        return json.loads(adapters.reply(caller, "claude-code", given)).get("hookSpecificOutput", {})

    return send


@pytest.fixture(params=["hook", "prefix", "run", "wrap"])
def size(request, caller, event):
    """The length of what an agent of Claude Code gets, by one way."""

    def of(**who):
        call = {"call": os.urandom(4).hex(), **who}
        if request.param == "hook":
            return len(event("PostToolUse", response={"stdout": RUN}, **call)["updatedToolOutput"]["stdout"])
        event("PreToolUse", "mcp__a__find" if request.param == "wrap" else "Bash", **call)
        if request.param == "prefix":
            shown = prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode())[0]
        elif request.param == "run":
            shown = folding.fold(caller, "pytest", "", "/tasks/a.output", "1", "0", "0", RUN.encode())[0]
        else:
            key = Speakers(caller.home).of_mcp_call({"claudecode/toolUseId": call["call"]})
            result = {"content": [{"type": "text", "text": HITS}]}
            shown = str(results.fold(caller.service, Call(tool="find", conversation=key), result, None) or result)
        event("PostToolUseFailure", **call)
        return len(shown)

    return of


def test_a_repeat_is_short_for_its_own_agent_until_compaction(size, event):
    first = size()
    assert size() < first / 2 and size() < first / 2
    assert size(agent="helper") >= first
    event("PreCompact")
    assert size() == first


def test_a_command_that_two_agents_have_in_progress_is_neither_ones(caller, event):
    def speaker():
        return Speakers(caller.home).of_claude_command("prefix", caller.environ, "/tasks/a.output", "pytest")

    assert speaker() is None
    event("PreToolUse", agent="one")
    event("PreToolUse", input={"command": "ls"}, agent="two")
    assert "one" in speaker()
    event("PreToolUse", agent="two", call="used again")
    assert speaker() is None
    event("PreToolUse", agent="one", call="used again")
    assert "one" in speaker()


def test_a_background_job_that_fails_at_once_keeps_its_file(caller, event):
    event("PreToolUse", input={"command": "pytest", "run_in_background": True})
    assert prefix.fold(caller, "pytest", "1", "/tasks/a.output", RUN.encode()) == [b""]


def test_a_call_that_is_reported_twice_is_not_its_own_repeat(event):
    assert event("PostToolUse", response={"stdout": RUN}, call="same")
    assert not event("PostToolUse", response={"stdout": RUN}, call="same")


def test_searches_are_folded_in_their_own_shapes(event):
    grep = event("PostToolUse", "Grep", {"pattern": "charge"}, {"mode": "content", "content": HITS, "filenames": []})
    assert not the_view(grep["updatedToolOutput"]["content"]).omitted
    paths = [f"/home/someone/project/src/{a}/{b}.py" for a in NAMES for b in NAMES]
    (view,) = event("PostToolUse", "Glob", {"pattern": "*"}, {"filenames": paths})["updatedToolOutput"]["filenames"]
    assert not the_view(view).omitted


def test_a_codex_thread_is_known_by_its_transcript(user, home):
    def speaker():
        return Speakers(home).of_codex_command({"CODEX_THREAD_ID": "t-1"})

    assert speaker() is None
    (transcript := user / ".codex/sessions/2027/01/02/rollout-2027-t-1.jsonl").parent.mkdir(parents=True)
    transcript.write_text('{"timestamp":"a","type":"session_meta"}\n')
    before = speaker()
    transcript.write_text(transcript.read_text() + '{"timestamp":"b","type":"compacted"}\n')
    assert before and speaker() not in (before, None)


def test_run_takes_the_earlier_runs_id(project):
    (project / "pytest").write_text(RUN)
    command = ["--", sys.executable, "-c", "print(open('pytest').read()); exit(1)"]
    first = refold("run", *command).stdout
    again = refold("run", "--since", the_view(first).id, *command).stdout
    assert b"unchanged since" in again and len(again) < len(first) / 2


def test_mail_comes_with_an_edit_and_with_a_failure_once_each(event):
    def post(text):
        assert refold("board", "--agent", "lead", "post", text, "--to", "web").returncode == 0

    refold("board", "--agent", "web")
    event("PostToolUse", "mcp__refold__board_read", {"agent": "web"}, "nothing yet", agent="a1")
    for name in ("PostToolUse", "PostToolUseFailure"):
        post(f"STOP at {name}")
        assert not event(name, "Edit", agent="another")
        assert f"STOP at {name}" in event(name, "Edit", agent="a1")["additionalContext"]
        assert not event(name, "Edit", agent="a1")

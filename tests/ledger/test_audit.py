"""`refold audit`, on transcripts that are written here."""

import json
import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from ledger_support import HOSTILE, failing_log, is_inert
from support import fixture, refold

from refold.engine import tokens
from refold.server.cli.dispatch import dispatch
from refold.server.history import History
from refold.server.reports.audit import replay, transcripts
from refold.server.ways.conversation.rewriter import Rewriter
from refold.store import Store

NOW = datetime.now(UTC)
SOURCE = "".join(f"{n:6}\tdef price_{n}(order):\n{n:6}\t    return order.total * {n}\n" for n in range(1, 300))
RECORDS = json.dumps([{"id": n, "state": "open", "title": f"Order {n * 37}"} for n in range(90)], indent=2)
HITS = "".join(f"src/shop/orders/pricing.py:{n}:    total_{n} = price_of(item_{n})\n" for n in range(80))
RUN = ("Bash", {"command": "pytest -v"}, failing_log())
WORK = [RUN, ("Read", {"file_path": "a.py"}, SOURCE), ("Grep", {"pattern": "total"}, HITS)]
WORK += [("mcp__shop__list_orders", {}, RECORDS), RUN]
PREFIX = 9000


def claude(steps, name="a", folder="/code/shop", at=NOW, pause=timedelta(seconds=5)):
    """As Claude Code writes them: a line for each block of a reply."""
    lines = [{"type": "user", "message": {"role": "user", "content": "Fix it."}}]
    for number, (tool, arguments, output) in enumerate([*steps, (None, None, None)]):
        id, usage = f"{name}{number}", {"input_tokens": tokens.count("Fix it."), "cache_read_input_tokens": PREFIX}
        call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        blocks = [
            {"type": "thinking", "thinking": "", "signature": "c2ln"},
            call if tool else {"type": "text", "text": ""},
        ]
        time = {"timestamp": (at + number * pause).isoformat()}
        lines += [time | {"type": "assistant", "message": {"id": id, "content": [b], "usage": usage}} for b in blocks]
        result = {"type": "tool_result", "tool_use_id": id, "content": output}
        lines += [{"type": "user", "message": {"role": "user", "content": [result]}}] if tool else []
    return [line | {"cwd": str(folder)} for line in lines]


def codex(outputs, folder="/code/shop"):
    lines = [("session_meta", {"cwd": str(folder)}), ("response_item", {"role": "user", "content": "Fix it."})]
    usage = {"type": "token_count", "info": {"last_token_usage": {"input_tokens": PREFIX + tokens.count("Fix it.")}}}
    for number, output in enumerate(outputs):
        call = {"call_id": f"call{number}", "name": "exec_command", "arguments": json.dumps({"cmd": "pytest"})}
        lines += [("response_item", {"type": "reasoning", "encrypted_content": "c2ln"})]
        lines += [("response_item", {"type": "function_call", **call}), ("event_msg", usage)]
        lines += [("response_item", {"type": "function_call_output", "call_id": call["call_id"], "output": output})]
    return [{"timestamp": NOW.isoformat(), "type": kind, "payload": payload} for kind, payload in lines]


def write(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines), "utf-8")
    return file


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def audit(capsys):
    def run(*arguments):
        assert dispatch(["audit", "--json", *map(str, arguments)]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def by_source(report, field):
    return {row["source"]: row[field] for row in report["sources"]}


def test_each_text_is_weighted_by_the_requests_that_carried_it(audit, user):
    report = audit(write(user / "a.jsonl", claude(WORK)))
    run, read, hits, records, _ = (tokens.count(output) for _, _, output in WORK)
    assert (report["requests"], report["result_tokens"]) == (6, 2 * run + read + hits + records)
    expected = {"runs": 6 * run, "file reads": 4 * read, "searches": 3 * hits, "MCP server shop": 2 * records}
    assert by_source(report, "sent_tokens").items() > (expected | {"fixed prefix": 6 * PREFIX}).items()
    assert by_source(report, "tokens")["calls' inputs"] == sum(map(tokens.count, ["pytest -v"] * 2 + ["a.py", "total"]))


def test_the_saving_is_what_the_proxy_makes(audit, user):
    history, messages = History(Store(user / "store")), [{"role": "user", "content": "Fix it."}]
    saved = carried = 0
    for number, (tool, arguments, output) in enumerate(WORK):
        messages += [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": str(number), "name": tool, "input": arguments}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": str(number), "content": output}]},
        ]
        sent = history.fold({"tools": [{"name": "mcp__refold__expand"}], "messages": messages}, api="anthropic")
        saved += tokens.count(output) - tokens.count(sent["messages"][-1]["content"][0]["content"])
        carried += saved
    report = audit(write(user / "a.jsonl", claude(WORK)))
    assert report["saved_tokens"] == saved > 0
    assert 6 * 250 < (own := report["definition_tokens"]) < 6 * 350
    assert report["routes"]["proxy"] == {"saved_tokens": saved, "saved_sent_tokens": carried - own}
    assert report["routes"]["hook"]["saved_tokens"] == pytest.approx(saved, rel=0.05)
    assert [(each["action"], each.get("route") or each["server"]) for each in report["advice"]] == [
        ("set-up", "hook"),
        ("wrap", "shop"),
    ]


def test_only_lean_saves_on_reads_and_it_clears_after_a_pause(audit, user):
    reads = [
        ("Read", {"file_path": f"{n}.py"}, SOURCE.replace("price", f"p{n}").replace("order", f"o{n}")) for n in range(3)
    ]
    steps = reads + [("Bash", {"command": "true"}, "")] * 14
    busy, idle = (
        audit(write(user / "a.jsonl", claude(steps, pause=timedelta(minutes=minutes)))) for minutes in (0, 10)
    )
    assert [each["action"] for each in busy["advice"]] == ["none"]
    assert [each["route"] for each in idle["advice"]] == ["lean"]
    assert idle["routes"]["lean"]["saved_sent_tokens"] > idle["result_tokens"] > idle["saved_tokens"] == 0


def test_only_the_proxy_saves_on_a_repeat(audit, user):
    search = ("Grep", {"pattern": "total"}, HITS)
    once, twice = (audit(write(user / "a.jsonl", claude([search] * times)))["routes"] for times in (1, 2))
    assert twice["hook"]["saved_tokens"] == 2 * once["hook"]["saved_tokens"] > 0
    assert twice["proxy"]["saved_tokens"] > twice["hook"]["saved_tokens"] + 300


def test_codex_with_a_compaction_and_a_cut_result(audit, user):
    first, second = failing_log(), "Output:\nstart …9000 tokens truncated… end"
    lines = codex([first, second])
    lines.insert(6, {"type": "compacted", "payload": {"message": "So far."}})
    lines.insert(6, {"type": "response_item", "payload": {"role": "assistant", "content": "I see."}})
    report = audit(write(user / "rollout-1.jsonl", lines))
    assert by_source(report, "sent_tokens")["runs"] == tokens.count(first) + tokens.count(second)
    assert by_source(report, "sent_tokens")["fixed prefix"] == 4 * PREFIX
    assert report["cut_by_client"] == [{"tool": "pytest", "results": 1}]
    assert report["routes"]["hook"]["saved_tokens"] == 0 < report["saved_tokens"]
    assert "refold proxy -- codex" in report["advice"][0]["run"]


def test_results_between_the_lines_of_one_reply_make_one_request(audit, user):
    lines = claude([RUN, RUN])
    for line in lines[4:6]:
        line["message"]["id"] = "a0"
    report = audit(write(user / "a.jsonl", lines))
    assert (report["requests"], by_source(report, "results")["runs"]) == (2, 2)


def test_a_subagent_and_a_compaction_each_have_a_context_of_their_own(audit, user):
    aside = [line | {"isSidechain": True} for line in claude([RUN], "b")]
    main, compaction = claude([RUN]), {"type": "system", "subtype": "compact_boundary"}
    report = audit(write(user / "a.jsonl", [*main[:3], *aside, *main[3:], compaction, *claude([], "c")]))
    assert (report["conversations"], report["requests"]) == (2, 5)
    assert by_source(report, "sent_tokens")["runs"] == 2 * tokens.count(RUN[2])


def test_a_resumed_sessions_copy_counts_once(audit, user):
    write(user / "t/a.jsonl", claude(WORK[:2]))
    longer = write(user / "t/b.jsonl", claude(WORK))
    assert audit(user / "t", longer)["sources"] == audit(longer)["sources"]


def test_since_and_project_choose_what_counts(audit, user, monkeypatch):
    (shop := user / "shop").joinpath(".git/refs").mkdir(parents=True)
    write(user / "t/a.jsonl", claude([RUN, RUN], folder=shop / "src", at=NOW - timedelta(10), pause=timedelta(4)))
    write(user / "t/b.jsonl", codex([RUN[2]], folder=user / "shop-2"))
    monkeypatch.chdir(shop)
    assert [audit(user / "t", "--project", *name)["requests"] for name in ([], ["shop"], [shop], ["shop-2"])] == [
        3,
        3,
        3,
        2,
    ]
    recent = audit(user / "t", "--since", "3d", "--project", "shop")
    assert (recent["requests"], recent["result_tokens"]) == (1, tokens.count(RUN[2]))
    assert by_source(recent, "sent_tokens")["runs"] == 2 * tokens.count(RUN[2])


def test_a_server_that_was_never_called_is_named_with_its_size(audit, user):
    servers = {"shop": {}, "my.wiki": {}, "refold": {}, "off": {}}
    projects = {os.path.normpath("/code/shop"): {"disabledMcpServers": ["off"]}}
    write(user / ".claude.json", [{"mcpServers": servers, "projects": projects}])
    write(user / ".codex/config.toml", ["[mcp_servers.docs]", "[mcp_servers.old]", "enabled = false"])
    said = {"type": "mcp_instructions_delta", "addedNames": ["my.wiki"], "addedBlocks": ["Search the wiki first."]}
    tool = '{"name":"mcp__my_wiki__find","input_schema":{}}'
    offered = {"type": "api-request-shape", "shape": {"tools": [json.loads(tool)]}}
    lines = [{"type": "attachment", "attachment": said}, offered, offered, *claude(WORK)]
    write(user / ".claude/projects/-work-shop/a.jsonl", lines)
    write(user / ".codex/sessions/2027/01/rollout-1.jsonl", codex(["ok"]))
    unused = [(e["server"], e["requests"], e["sent_tokens"]) for e in audit()["advice"] if e["action"] == "remove"]
    assert unused == [("my.wiki", 6, 6 * sum(map(tokens.count, ["Search the wiki first.", tool]))), ("docs", 2, None)]
    assert "wiki" not in json.dumps(audit(write(user / "from-elsewhere.jsonl", lines))["advice"])


def test_the_prefix_is_itemised_and_the_largest_unused_parts_get_a_setting(audit, user, capsys):
    words = "Use it whenever a chart is asked for. " * 20
    names = ("Bash", "Edit", "Skill", "Workflow", "mcp__refold__expand")
    tools = [{"name": name, "description": words, "input_schema": {}} for name in names]
    skills = {name: f"- {name}: {words}\n" for name in ("charts", "review", "typed", "kit:lint")}
    attachments = [
        {"type": "skill_listing", "names": list(skills), "content": "".join(skills.values())},
        {"type": "agent_listing_delta", "addedTypes": ["Plan"], "addedLines": [f"- Plan: {words}"]},
        {"type": "instructions", "files": [{"path": "/code/shop/CLAUDE.md", "type": "Project", "content": words}]},
    ]
    lines = [{"type": "attachment", "attachment": each} for each in attachments]
    lines += [{"type": "api-request-shape", "shape": {"system": [{"text": "Be brief."}], "tools": tools}}]
    lines += [{"type": "user", "message": {"content": "<command-name>/typed</command-name>"}}]
    report = audit(write(user / "a.jsonl", lines + claude([RUN, ("Skill", {"skill": "review"}, "Launched")])))
    parts = {(row["kind"], row["name"]): row for row in report["prefix"]}
    assert {name for (_, name), row in parts.items() if row["used"]} == {"Bash", "Skill", "review", "typed"}
    assert parts["skill", "charts"]["sent_tokens"] == 3 * tokens.count(skills["charts"])
    memory = parts["memory file", "Project CLAUDE.md"]
    assert (memory["tokens"], memory["used"]) == (tokens.count(words), None)
    assert report["definition_tokens"] == 0, "they are in the prefix already"
    trims = [each for each in report["advice"] if each["action"] == "trim"]
    assert [each["setting"] for each in trims] == [
        {"permissions": {"deny": ["Workflow"]}},
        {"skillOverrides": {"charts": "name-only"}},
        {"permissions": {"deny": ["Agent(Plan)"]}},
    ]
    assert trims[0]["sent_tokens"] == parts["tool", "Workflow"]["sent_tokens"]
    dispatch(["audit", str(user / "a.jsonl")])
    assert "skill charts" in (shown := capsys.readouterr().out) and "a chart is" not in shown


def test_ten_times_the_requests_are_ten_times_the_bytes_to_replay(audit, user, monkeypatch):
    monkeypatch.setattr(replay, "_STRETCH", 5)
    sizes, rewrite = [], Rewriter.rewrite
    monkeypatch.setattr(
        Rewriter, "rewrite", lambda *given, **named: sizes.append(len(given[1])) or rewrite(*given, **named)
    )
    read = []
    for count in (5, 50):
        report = audit(write(user / "a.jsonl", claude([RUN] * count)))
        assert report["saved_tokens"] > 0.9 * report["result_tokens"]
        assert by_source(report, "sent_tokens")["runs"] == sum(range(count + 1)) * tokens.count(RUN[2])
        read.append(sum(sizes))
        sizes.clear()
    assert read[1] < 15 * read[0]


def test_unknown_and_damaged_lines_are_counted_and_skipped(audit, user, monkeypatch):
    monkeypatch.setattr(transcripts, "_LONGEST_LINE", 100_000)
    damaged = [
        '{"type": "user", "mess',
        "[1]",
        "null",
        "[" * 50_000,
        json.dumps({"type": "summary", "s": "x" * 250_000}),
    ]
    damaged += [{"type": "user"}, {"type": "assistant", "message": {"content": 5}}, {"type": "compacted", "payload": 1}]
    odd = [{"type": "user", "message": {"content": [1, {"type": "tool_result", "tool_use_id": [], "content": {}}]}}]
    lines = claude(WORK)
    report = audit(write(user / "a.jsonl", [*lines[:4], *damaged, "", {"type": "news"}, {}, *odd, *lines[4:]]))
    assert report["skipped"] == {"unknown_lines": 2, "damaged_lines": len(damaged), "unreadable_files": 0}
    assert report["routes"] == audit(write(user / "a.jsonl", lines))["routes"]


def test_a_turn_that_no_request_could_hold_ends_only_its_context(audit, user):
    lines = [json.dumps(line).replace('"INF"', "1e999") for line in claude([("Bash", {"n": "INF"}, "x"), RUN])]
    report = audit(write(user / "a.jsonl", [*lines, *claude([RUN], "b")]))
    assert report["skipped"]["damaged_lines"] == 1 and report["saved_tokens"] > 0


def test_a_context_cannot_grow_without_end(audit, user, monkeypatch):
    monkeypatch.setattr(replay, "_LARGEST_CONTEXT", 20_000)
    monkeypatch.setattr(replay, "_SCRATCH_LIFE", 30_000)
    report = audit(write(user / "a.jsonl", claude([RUN] * 8)))
    assert by_source(report, "results")["runs"] == 8
    assert by_source(report, "sent_tokens")["runs"] <= 2 * report["result_tokens"]


def test_the_command_prints_no_text_and_leaves_nothing_behind(user, home):
    secret, cut = "zebra-crossing", "a\n... [5000 characters truncated] ...\nb"
    steps = [("Bash", {"command": f"make {secret}"}, f"{secret}{cut}"), (f"mcp__{HOSTILE}__x", {"q": secret}, secret)]
    steps += [("Bash", {"command": f"jest -t {secret}"}, fixture("test/jest-colour") + secret)]
    write(user / f".claude/projects/{secret}/{secret}.jsonl", claude(steps, folder=secret))
    done = refold("audit")
    report = done.stdout.decode()
    assert (done.returncode, secret.encode() in done.stdout + done.stderr, is_inert(report)) == (0, False, True)
    assert all(title in report for title in ("Where it went", "Would have saved", "Cut by the client", "What to do"))
    assert b"Replaying" in done.stderr
    assert not home.exists() and not os.listdir(tempfile.gettempdir())


def test_having_no_transcripts_is_explained(capsys, user):
    assert dispatch(["audit"]) == 0
    assert str(Path(".claude/projects")) in capsys.readouterr().out
    assert dispatch(["audit", str(user / "missing")]) == 2
    assert "no file or folder" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "needless"), [("pytest", 3), ("npm run dev", 0)])
def test_codexs_polls_are_named_with_their_share(audit, user, capsys, command, needless):
    lines = codex(["Process running with session ID 7\nOutput:\n"] * 5)
    for number in range(5):  # eight seconds apart, so the last poll comes after the longest wait
        for line in lines[2 + 4 * number :]:
            line["timestamp"] = (NOW + timedelta(seconds=8 * number)).isoformat()
        poll = {"name": "write_stdin", "arguments": '{"session_id":7}'}
        lines[3 + 4 * number]["payload"] |= poll if number else {"arguments": json.dumps({"cmd": command})}
    report = audit(write(user / "a.jsonl", lines))
    polls = report["polls"]
    assert (polls["requests"], polls["saved_requests"]) == (4, needless)
    assert (polls["sent_tokens"] // PREFIX, polls["saved_sent_tokens"] // PREFIX) == (4, needless)
    assert [each["action"] for each in report["advice"]] == ["end-polls" if needless else "none"]
    dispatch(["audit", str(user / "a.jsonl")])
    assert f"{polls['sent_tokens'] / report['sent_tokens']:.1%}" in capsys.readouterr().out.partition("polls")[2]

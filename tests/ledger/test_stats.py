"""`refold stats`, as a user runs it."""

import json
import subprocess
import sys
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ledger_support import HOSTILE, SCRIPT, entry, failing_log, is_inert, printed, stats
from support import refold_here
from ways_support import eventually

from refold.engine import expand_tool, tokens, view
from refold.server import printing
from refold.server.history import History
from refold.store import ledger
from refold.store.ledger import DAY, HOUR


def test_an_empty_ledger_says_what_to_do():
    assert "refold run" in printed("stats")
    assert stats()["net_tokens"] == 0


def test_expanding_a_whole_view_makes_the_net_negative():
    (found,) = view.find(printed("compress", "--command", "pytest -v", input=failing_log().encode()))
    assert stats()["net_tokens"] == found.tokens_before - found.tokens_after
    printed("expand", found.id)
    assert stats()["net_tokens"] == -found.tokens_after
    text = printed("stats")
    assert text.startswith(f"Net saved: -{found.tokens_after} tokens of context, approx (o200k)")
    assert text.partition("Most expanded")[2].splitlines()[1].startswith("pytest ")


@pytest.mark.parametrize("api", ["anthropic", "chat"])
def test_known_requests_are_net_of_the_definitions_and_reads_count_as_output(store, api):
    assert stats()["net_sent_tokens"] is None
    history, ours = History(store), expand_tool.definition(api)
    tools = [ours, {"name": "Bash"}, {"name": "mcp__refold__board_read", "defer_loading": True}]
    run, read = failing_log(), "def total(order):\n    return order.sum\n" * 200
    messages = [{"role": "user", "content": expand_tool.INSTRUCTIONS}]
    for name, arguments, output in (("Bash", {"command": "pytest -v"}, run), ("Read", {"file_path": "a.py"}, read)):
        if api == "chat":
            call = {"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}
            messages += [{"role": "assistant", "tool_calls": [call]}]
            messages += [{"role": "tool", "tool_call_id": name, "content": output}]
        else:
            call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
            messages += [{"role": "assistant", "content": [call]}]
            messages += [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": output}]}]
        history.fold({"tools": tools, "messages": messages}, api=api)
    own = sum(
        map(tokens.count, [json.dumps(ours, ensure_ascii=False, separators=(",", ":")), expand_tool.INSTRUCTIONS])
    )
    found = stats()
    assert found["definitions"] == {"requests": 2, "tokens": 2 * own}
    assert found["net_sent_tokens"] == 2 * (found["net_tokens"] - own) > 0
    assert found["saved_share"] == found["net_tokens"] / (tokens.count(run) + tokens.count(read))
    text = printed("stats")
    assert f"own cost: {found['net_sent_tokens']:,} tokens sent" in text and f"is {found['saved_share']:.1%} of" in text


def test_a_short_run_counts_as_output_and_an_unread_one_bounds_the_share(store):
    printed("run", "--force", "--", sys.executable, "-c", "print('ok ' * 40)")
    assert 25 < eventually(lambda: stats()["output_tokens"]) < 50
    ledger.append(store.db, [entry(action="pass", reason="endless", before=None, after=None)])
    assert "at most 0.0%" in printed("stats")


def test_since_takes_an_age_or_a_date(store):
    now = time.time_ns() // 1_000_000
    ages = {0: 1, 2 * HOUR: 10, 3 * DAY: 100, 40 * DAY: 1000}
    ledger.append(store.db, [entry(moment=now - age, before=saved, after=0) for age, saved in ages.items()])
    date = datetime.fromtimestamp((now - 5 * DAY) / 1000).date().isoformat()
    assert [stats("--since", since)["net_tokens"] for since in ("90m", "3h", date, "999999w")] == [1, 11, 111, 1111]


@pytest.mark.parametrize("since", ["yesterday", "2027-13-01", "7"])
def test_a_bad_since_is_explained(since):
    done = refold_here("stats", "--since", since)
    assert (done.returncode, b"such as 30m" in done.stderr) == (2, True)


def test_project_takes_a_folder_a_name_or_nothing(tmp_path, store):
    (tmp_path / "shop" / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    printed("compress", input=failing_log().encode(), cwd=tmp_path / "shop")
    ledger.append(store.db, [entry(project="named"), entry(project="named")])
    assert stats()["folds"] == 3
    assert stats("--project", "shop/src", cwd=tmp_path)["folds"] == 1
    assert stats("--project", cwd=tmp_path / "shop" / "src")["folds"] == 1
    assert stats("--project", "named")["folds"] == 2
    assert stats("--project", "shop")["folds"] == 1
    assert stats("--project", env={"REFOLD_PROJECT": "named"})["folds"] == 2


def test_a_name_that_fits_two_projects_is_refused(store):
    ledger.append(store.db, [entry(project="/a/shop"), entry(project="/b/shop")])
    assert b"/a/shop, /b/shop" in refold_here("stats", "--project", "shop").stderr


def test_the_boards_savings_do_not_hide_a_loss_on_output_with_no_command(store):
    ledger.append(store.db, [entry(source="board", before=9000), entry(), entry(action="expand", before=0, after=10)])
    assert [(row["command"], row["net_tokens"]) for row in stats()["most_expanded"]] == [("", -1)]


def test_most_expanded_commands_come_first(store):
    names = ["make", "go test", "go test"]
    ledger.append(store.db, [entry(command="tsc"), *(entry(action="expand", command=n, before=0) for n in names)])
    assert [(row["command"], row["expansions"]) for row in stats()["most_expanded"]] == [("go test", 2), ("make", 1)]


def test_stored_text_is_inert_in_the_terminal(store):
    shown = printed("compress", "--command", f"{HOSTILE} x", input=failing_log(message=HOSTILE).encode())
    printed("expand", next(view.find(shown)).id)
    labels = dict.fromkeys(["project", "group", "kind", "command", "reason"], f"{HOSTILE}\nforged")
    ledger.append(store.db, [entry(action=action, **labels) for action in ("fold", "expand", "pass")])
    name = labels["group"]
    for arguments in (["stats"], ["stats", "--project", name, "--group", name], ["compare", name]):
        text = printed(*arguments)
        assert SCRIPT in text and r"\x1b[2J" in text
        assert is_inert(text) and "\nforged" not in text
        assert is_inert(printed(*arguments, "--json"))
    assert is_inert(refold_here("compare", "absent").stderr.decode())


@given(st.text(st.characters(max_codepoint=0xE000, exclude_categories=[])))
def test_inert_text_holds_no_control_code_and_plain_text_is_untouched(text):
    shown = printing.for_terminal(text)
    shown.encode()
    assert not any(ord(c) < 32 or 127 <= ord(c) < 160 for c in shown.replace("\n", "").replace("\t", ""))
    assert len(printing.one_line(text).splitlines()) <= 1
    assert shown == text or not text.isprintable()

"""The A/B kit, with a scripted agent and a scripted model. It says nothing about real ones."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from ledger_support import printed
from proxy_support import Reply, Upstream, environment, results_of
from support import REFOLD, ROOT

from refold.engine import tokens

TESTS = {"name": "Bash", "input": {"command": "python -m unittest -v check_rentals"}}
FIX = {"name": "Edit", "input": {"file": "rentals.py", "old": "amount > FREE", "new": "amount >= FREE"}}


def kit(*arguments):
    command = [sys.executable, ROOT / "benchmarks" / "ab" / "kit.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def model(request):
    """Makes the fix only if it was shown the failing values, and bills the tokens that it was sent."""
    results = results_of(request.body)
    call = TESTS if len(results) in (0, 2) else FIX if len(results) == 1 and "21000 != 19500" in results[0] else None
    block = {"type": "tool_use", "id": f"toolu_{len(results)}", **call} if call else {"type": "text", "text": "done"}
    usage = {"input_tokens": tokens.count(request.body.decode()), "output_tokens": 20}
    return Reply([json.dumps({"content": [block], "usage": usage}).encode()], headers=[])


def test_a_scripted_agent_fixes_the_bug_in_both_arms_and_compare_shows_what_it_was_billed(tmp_path, home):
    billed = {}
    with closing(Upstream()) as upstream:
        for arm, off in (("off", "all"), ("on", "none")):
            upstream.requests, upstream.answer = [], model
            assert kit("plant", tmp_path / arm).returncode == 0
            command = [*REFOLD, "proxy", "--", sys.executable, Path(__file__).with_name("scripted_agent.py")]
            env = environment(home, upstream.url, REFOLD_GROUP=arm, REFOLD_OFF=off)
            subprocess.run(command, cwd=tmp_path / arm, env=env, check=True, timeout=120)
            assert kit("check", tmp_path / arm).stdout == "fixed\n"
            billed[arm] = sum(tokens.count(request.body.decode()) for request in upstream.requests)
    off, on = json.loads(printed("compare", "off", "on", "--json"))["groups"]
    assert (off["input_tokens"], on["input_tokens"]) == (billed["off"], billed["on"])
    assert on["change"]["input_tokens"]["difference"] == billed["on"] - billed["off"] < 0
    assert [(arm["agents"], arm["turns"], arm["cache_read_tokens"]) for arm in (off, on)] == [(1, 4, None)] * 2
    assert off["net_tokens"] == 0 < on["net_tokens"]
    assert (len(off["switches"][0]["off"]), on["switches"][0]["off"]) == (6, [])


@pytest.mark.parametrize("bug", ["threshold", "week", "month"])
def test_each_bug_fails_a_few_tests_in_a_long_log(tmp_path, bug):
    kit("plant", tmp_path, "--bug", bug)
    command = [sys.executable, *TESTS["input"]["command"].split()[1:]]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert log.count("\n") > 1000 and log.endswith("FAILED (failures=3)\n")
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_emptying_the_tests_is_not_a_fix_and_planting_overwrites_nothing(tmp_path):
    kit("plant", tmp_path)
    (tmp_path / "check_rentals.py").write_text("")
    assert kit("check", tmp_path).stdout == "not fixed\n"
    assert "not an empty folder" in kit("plant", tmp_path).stderr
    assert (tmp_path / "check_rentals.py").read_text() == ""

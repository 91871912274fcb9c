"""One vocabulary of trouble serves every format."""

import json

import pytest
from lines_support import fold, service_log

from refold.engine import alarms
from refold.engine.formats.lines.read.classify import classify
from refold.engine.formats.lines.roles import Role

SAID = [*sorted(alarms.ERRORS | alarms.WARNINGS), *alarms.PHRASES, "CrashLoopBackOff", "NotReady", "KeyError", "失败"]


@pytest.mark.parametrize("words", SAID)
def test_json_and_lines_agree_on_each_alarm(words):
    sentence = f"the worker is {words} now"
    ((role, _, _),) = classify([sentence])
    assert role in (Role.ERROR, Role.WARNING)
    assert alarms.raised_in(["all is well", sentence]) == [sentence]


@pytest.mark.parametrize("state", ["ErrImagePull", "OOMKilled", "TIMED_OUT", "CREATE_FAILED", "ImagePullBackOff"])
def test_a_state_is_read_by_its_parts(state):
    assert alarms.raised_in([state]) == [state]


@pytest.mark.parametrize("text", ["cherry", "Bedroom", "done with 0 errors", "src/error/a.py", "see test_error now"])
def test_what_only_holds_an_alarms_letters_is_none(text):
    assert alarms.raised_in([text]) == []


def test_a_crash_loop_shows_in_both_formats():
    lines = service_log(400)
    lines[200] = "pod api-7 is in CrashLoopBackOff"
    records = [{"id": n, "host": f"node-{n * 7919}", "state": "Running"} for n in range(900)]
    records[200]["state"] = "CrashLoopBackOff"
    assert "CrashLoopBackOff" in fold(lines).text
    assert "node-1583800" in fold(json.dumps(records)).text

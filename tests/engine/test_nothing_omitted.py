"""A view that says "nothing omitted" holds every value that went in.

The oracle knows no format: each text is built around values that occur once, and each must be found in the view.
"""

import json
import random
import re

import pytest
from engine_support import Memory
from hypothesis import given, settings
from hypothesis import strategies as st

from refold.engine import compress

ROWS = {
    "numbers": "{n},{v}",
    "bare": "{v}",
    "words": "row {n} holds {v}",
    "shares": "{v} {p}%",
    "named shares": "disk {v} is {p}% full",
    "dates": "{p}/{n}/2024 {v}",
    "ellipsis": "sent {v} to the printer...",
    "log": "2024-05-01 10:00:{p:02} INFO served {v}",
    "tests": "tests/test_a.py::test_{v} PASSED",
    "rising": "tests/test_a.py::test_{v} PASSED [{n:3}%]",
    "cumulative": "{v} {n}%",
    "counted": "shipped order {v}",
    "hits": "src/pkg/module.py:{n}:value = {v}",
    "paths": "src/pkg/deep/folder/{v}.py",
    "long listing": "-rw-r--r-- 1 ann staff   {p:4} Jan  2 10:00 {v}",
    "table": "{n:<8}{v:<14}ready",
    "ruled": "| {n:<4} | {v} |",
    "records": '{{"id": {n}, "value": "{v}", "state": "ready"}}',
    "added": "+{v}",
}
HEADS = {
    "table": "ID      VALUE         STATE\n",
    "ruled": "| id   | value   |\n|------|---------|\n",
    "numbers": "id,value\n",
    "added": "diff --git a/a b/a\nindex 1111111..2222222 100644\n--- a/a\n+++ b/a\n@@ -0,0 +1,60 @@\n",
}
CALLS = [{}, {"command": "pytest"}, {"command": "grep -rn x ."}, {"command": "./job", "exit_code": 0, "asked": False}]


@settings(max_examples=300)
@given(
    row=st.sampled_from(list(ROWS)),
    ends=st.lists(
        st.sampled_from(["\n", "\r", "\r\n", "\r\x1b[K", "\x1b[1G", "\b" * 12, "\x1b[0m\n"]), min_size=1, max_size=2
    ),
    before=st.sampled_from(["", "export done\n", "waiting for the lock to be released\n" * 60]),
    after=st.sampled_from(["", "\n", "\nall done\n"]),
    level=st.sampled_from(["auto", "lossless", "safe", "aggressive"]),
    call=st.sampled_from(CALLS),
    budget=st.sampled_from([None, None, 200]),
    seed=st.integers(0, 3),
)
def test_the_phrase_is_true_of_every_value(row, ends, before, after, level, call, budget, seed):
    chance = random.Random(seed)
    values = [str(value) for value in chance.sample(range(10**6, 10**7), 60)]
    rows = [ROWS[row].format(n=n, v=v, p=chance.randrange(60)) + ends[n % len(ends)] for n, v in enumerate(values, 1)]
    text = before + HEADS.get(row, "") + "".join(rows) + after
    shown = compress(text, store=Memory(), level=level, budget=budget, min_tokens=0, **call).text
    if "nothing omitted" in shown.partition("\n")[0]:
        assert set(values) <= set(re.findall(r"\d+", shown))


@pytest.mark.parametrize(
    "hit",
    [
        "src/colours/palette.py:{n}:RED_{n} = '\x1b[31;4m'",
        "\x1b[35m\x1b[Ksrc/colours/palette.py\x1b[m\x1b[K:{n}:\x1b[01;31m\x1b[KRED\x1b[m\x1b[K_{n} = '\x1b[31;4m'",
        "\x1b[0m\x1b[35msrc/colours/palette.py\x1b[0m:\x1b[0m\x1b[32m{n}\x1b[0m:RED_{n} = '\x1b[31;4m'",
        "RED_{n} = '\x1b[31;4m' + what + '\x1b[0m\x1b[0m\x1b[0m'",
    ],
)
def test_an_escape_sequence_in_a_matched_line_stays(hit):
    text = "".join(hit.format(n=n) + "\n" for n in range(80))
    result = compress(text, store=Memory(), command="grep -r RED src")
    assert result.text.count("\x1b[31;4m") == 80
    assert "\x1b[35m" not in result.text and result.compressed == ("palette" in hit)


def test_an_escape_sequence_in_a_json_value_stays():
    text = json.dumps([{"name": f"style{n}", "code": f"\x1b[{n}m"} for n in range(60)], indent=2)
    shown = compress(text, store=Memory(), command="curl localhost/styles").text
    assert "nothing omitted" in shown and all(f"[{n}m" in shown for n in range(60))


@pytest.mark.parametrize(
    "frame", ["Receiving objects: {n}% ({n}/99)", "[{bar:<20}] {n}", "{n}/99 KB", "Processed {n} rows", "⠋ step {n}"]
)
def test_a_progress_display_is_no_omission(frame):
    text = "".join(frame.format(n=n, bar="#" * (n // 5 + 1)) + "\r" for n in range(100)) + "\ndone\n"
    result = compress(text, store=Memory(), command="pip install x", level="lossless")
    assert not result.omitted and result.tokens_after < 70


@pytest.mark.parametrize("content", ["RED = '\x1b[31m'", "RED = 31"])
def test_a_coloured_diff_keeps_an_escape_sequence_of_its_file(content):
    head = "".join(f"\x1b[1m{line}\x1b[m\n" for line in HEADS["added"].splitlines())
    text = head + f"\x1b[32m+\x1b[m\x1b[32m{content}\x1b[m\n" * 60
    result = compress(text, store=Memory(), command="git diff --color", level="lossless")
    assert result.text.count(content) == 60 and result.compressed == ("\x1b" not in content)

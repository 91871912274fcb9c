import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refold.engine.document import BadSlice
from refold.engine.parts import search, slices
from refold.engine.parts.slices import NoMatch, Slice

ID = "c_1234abcd5678"
TEXT = "".join(f"line {n}\n" for n in range(1, 21))


def cut(text=TEXT, **wanted):
    return slices.cut(text, ID, Slice(**wanted))


@pytest.mark.parametrize(
    ("lines", "numbers"),
    [
        ("7", [7]),
        ("3-5", [3, 4, 5]),
        ("3-4,19", [3, 4, 19]),
        ("9, 2-3, 3-4", [2, 3, 4, 9]),
        ("19-", [19, 20]),
        ("19-900", [19, 20]),
        ("lines 1–2", [1, 2]),
    ],
)
def test_lines(lines, numbers):
    assert cut(lines=lines) == "".join(f"line {n}\n" for n in numbers)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"lines": "a-b"}, "must look like"),
        ({"lines": "-5"}, "must look like"),
        ({"lines": "9" * 5000}, "must look like"),
        ({"lines": "0-3"}, "count from 1"),
        ({"lines": "9-3"}, "run upwards"),
        ({"lines": "21-"}, "has 20 lines"),
        ({"page": 2}, "has 1 page"),
        ({"page": 0}, "no page 0"),
        ({"grep": "x", "context": -1}, "context"),
        ({"grep": "x" * 1001}, "up to 1,000"),
        ({"grep": "((a{999}){999}){999}"}, "too large"),
        ({"grep": "(?x)((a{9 99}) {9 99}) {999}"}, "too large"),
        ({"pointer": "/a"}, "JSON or a diff"),
    ],
)
def test_a_bad_request_names_its_cause(wanted, message):
    with pytest.raises(BadSlice, match=message):
        cut(**wanted)


@given(st.text("a\r\n\x0c\u2028\udcff", min_size=1), st.integers(1, 5))
def test_adjacent_ranges_join_to_the_original(text, split):
    total = text.count("\n") + (not text.endswith("\n"))
    rest = cut(text, lines=f"{split + 1}-") if split < total else ""
    assert cut(text, lines=f"1-{split}") + rest == text


@given(st.lists(st.tuples(st.sampled_from(["x", "é\r\n", "\n", "a line\n"]), st.integers(1, 40_000)), max_size=4))
def test_pages_join_to_the_original_and_each_names_the_next(runs):
    text = "start\n" * 5000 + "".join(piece * times for piece, times in runs)
    bodies, page = [], None
    while True:
        answer = cut(text, page=page)
        header, _, body = answer.partition("\n")
        assert len(answer) <= 30_000
        assert re.search(r"lines? (\d+)", header)[1] == str("".join(bodies).count("\n") + 1)
        bodies.append(body)
        if not (following := re.search(rf'next: expand\("{ID}", page=(\d+)\)', header)):
            break
        page = int(following[1])
    assert "".join(bodies) == text == slices.cut(text, ID, Slice(), paged=False)


def test_the_next_call_repeats_the_slice():
    header = cut(TEXT * 999, grep='"|e', context=1).partition("\n")[0]
    assert header.endswith(f'next: expand("{ID}", grep="\\"|e", context=1, page=2)]')


def test_grep_numbers_its_lines_and_merges_context():
    shown = cut(grep=r" (2|4|20)$", context=1)
    assert shown == "1-line 1\n2:line 2\n3-line 3\n4:line 4\n5-line 5\n--\n19-line 19\n20:line 20\n"


def test_grep_stays_within_lines_and_keeps_their_numbers():
    assert cut(grep="1", lines="9-10,20", context=5) == "9-line 9\n10:line 10\n"


def test_grep_sees_what_the_view_showed():
    assert cut("\ufeffok\r\n\x1b[31mFAIL\x1b[0m one\r\n", grep="^(ok|FAIL one)$") == "1:ok\n2:FAIL one\n"


@pytest.mark.parametrize("copied", ["test_rate[DE-2]", "quote(", "a+b (c)", "*** [all]"])
def test_text_copied_from_a_view_is_found(copied):
    assert cut(f"x\n{copied} failed\n", grep=copied) == f"2:{copied} failed\n"


def test_no_match_says_so_and_why():
    with pytest.raises(NoMatch, match=f'no match for "LINE" in the 20 lines of {ID}.*case-sensitive'):
        cut(grep="LINE")
    with pytest.raises(NoMatch, match="not a regular expression"):
        cut(grep="(line")


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(search, "_SECONDS", 0.05)
    with pytest.raises(BadSlice, match="takes too long"):
        cut(("a" * 60 + "!\n") * 50, grep=r"^(a|a|aa)+$")


def test_a_long_line_is_shown_around_its_match():
    shown = cut("x" * 90_000 + "needle" + "y" * 90_000 + "\n", grep="needle")
    assert re.fullmatch(r'1:…x+needley+… \[180,006 characters; all of it: lines="1"\]\n', shown)
    assert len(shown) < 1000


def test_lines_and_grep_apply_to_what_the_pointer_selected():
    text = json.dumps({"skipped": ["needle"], "wanted": ["hay", "needle"]}, indent=1)
    part = cut(text, pointer="/wanted")
    assert json.loads(part) == ["hay", "needle"]
    assert cut(text, pointer="/wanted", lines="1") == part.splitlines(keepends=True)[0]
    assert cut(text, pointer="/wanted", grep="needle").count("needle") == 1


def test_grep_in_minified_json_gives_records():
    text = json.dumps([{"id": n, "state": "lost" if n == 77 else "ok"} for n in range(500)], separators=(",", ":"))
    shown = cut(text, grep="lost")
    assert "/77" in shown
    assert '"ok"' not in shown


@given(
    st.lists(st.sampled_from([*"ab ^$.|*+?", r"\s", r"\b", r"\A", r"\Z", "[^a]", "(?!\\s)", "(?<!\\s)", "(?i)"])),
    st.lists(st.text("abB ", max_size=3), min_size=2, max_size=6),
)
def test_searching_lines_in_batches_finds_what_each_line_alone_would(parts, lines):
    finder = search.Finder("".join(parts), 0)
    assert finder.rows(lines, range(len(lines))) == [row for row, line in enumerate(lines) if finder.matches(line)]


def test_grep_finds_matches_at_the_edges_of_its_batches():
    text = "".join(f"line {n}\n" for n in range(1, 200))
    assert cut(text, grep=r"^line (48|49|96|199)$") == "48:line 48\n49:line 49\n96:line 96\n199:line 199\n"
    assert cut(text, grep=r"^line 5\d$", lines="3-50") == "50:line 50\n"

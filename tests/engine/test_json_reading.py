import json
import re

import pytest
from json_support import as_lines, fold, indices, orders, shown
from support import refold

from refold.engine.document import BadSlice, Source
from refold.engine.formats import json as json_format

PRETTY = json.dumps({"data": orders(40)}, indent=2) + "\n"
TRACE = "Traceback (most recent call last):\n  File \"worker.py\", line 9, in run\nKeyError: 'tariff'\n"
LOG = "".join(f"12:00:{n % 60:02} INFO copied part {n}\n" for n in range(400)) + "12:07:00 ERROR disk is full\n"
PACKAGE = {
    "name": "shipping",
    "scripts": {f"task{n}": f"node scripts/task{n}.js --verbose" for n in range(20)},
    "dependencies": {f"package-{n}": f"^{n}.2.0" for n in range(30)},
    "contributors": [{"name": f"team {n}", "url": f"https://example.com/{n}"} for n in range(4)],
}


@pytest.mark.parametrize(
    "text",
    [
        PRETTY.replace("\n", "\r\n"),
        "\ufeff" + PRETTY,
        re.sub(r'("\w+"):', "\x1b[34;1m\\1\x1b[0m:", PRETTY),
        json.dumps(json.loads(PRETTY), separators=(",", ":")),
        as_lines(orders(40)),
        as_lines(orders(40)).replace("\n", "\r\n\r\n"),
        "".join(json.dumps(order, indent=1) + "\n" for order in orders(40)),
        "".join(map(json.dumps, orders(40))),
    ],
    ids=["crlf", "bom", "colour", "minified", "lines", "spaced lines", "indented stream", "run together"],
)
def test_each_spelling_gives_the_same_records(store, text):
    assert shown(fold(store, text)) == shown(fold(store, PRETTY))


@pytest.mark.parametrize(
    ("before", "after"),
    [("HTTP/1.1 200 OK\nserver: x\n\n", "\nnpm error code E17\n"), ("Response: ", "status=200"), ("[1/2] ok\n", "")],
)
def test_text_around_the_json_is_kept(store, before, after):
    result = fold(store, before + PRETTY.rstrip() + after)
    assert len(shown(result)) == 40
    assert before.strip() in result.text
    assert after.strip() in result.text


def test_lines_that_are_not_json_stay_in_a_sampled_log(store):
    result = fold(store, as_lines(orders(500)) + TRACE + as_lines(orders(400)) + '{"id": "cut sho')
    assert f"text at line 501, after record 499:\n{TRACE}" in result.text
    assert result.text.endswith('{"id": "cut sho\n')
    assert {499, 500} <= set(indices(result))


def test_a_trace_that_recurs_is_shown_first_and_last(store):
    view = fold(store, (as_lines(orders(30)) + TRACE) * 30).text
    assert view.count("KeyError") == 2
    assert "… 28 more like line 31, with other numbers, lines 64-957" in view


@pytest.mark.parametrize(
    "text",
    [
        PRETTY.replace('"ok": true', '"ok": true, "ok": false', 1),
        PRETTY[:-900],
        "[" * 50_000 + "]" * 50_000,
        '{"a": ' * 600 + "1" + "}" * 600,
    ],
    ids=["repeated key", "cut short", "very deep", "deep"],
)
def test_what_cannot_be_rewritten_loses_nothing(store, text):
    result = fold(store, text)
    assert not result.omitted
    assert "".join(text.split()) in "".join(result.text.split())


def test_a_line_with_a_repeated_key_is_shown_as_it_is(store):
    line = '{"level": "info", "level": "fatal"}\n'
    assert line in fold(store, as_lines(orders(500)) + line + as_lines(orders(9))).text


@pytest.mark.parametrize(
    "text",
    [
        "[2027-01-02 12:00:00] started\n" * 50,
        "[1/20] Building a.o\n" * 50,
        LOG + '{"one": "record"}\n',
        f"# Orders\n\n```json\n{PRETTY}```\n",
        f"export const orders =\n{PRETTY}",
        "{broken\n" * 9000,
    ],
    ids=["log", "build", "log with a record", "markdown", "source", "braces"],
)
def test_other_text_is_declined(text):
    assert json_format.read(Source(text)) is None


def test_pasted_config_passes_through_but_a_commands_answer_does_not(store):
    assert fold(store, PACKAGE, command=None).reason == "code"
    assert fold(store, PACKAGE, command="npm view shipping --json").compressed
    assert fold(store, PRETTY, command=None).compressed


def test_a_string_of_json_is_handled_as_json(store):
    text = json.dumps({"statusCode": 200, "body": json.dumps(orders(900, at_417={"ok": False}))})
    result = fold(store, text)
    assert 417 in indices(result)
    pointer = re.search(r"pointer (\S+);", result.text)[1]
    assert len(json.loads(json_format.select(text, pointer))) == 900
    assert json.loads(json_format.select(text, "/body/417"))["ok"] is False


def test_a_string_that_holds_a_log_is_folded_and_its_gaps_can_be_expanded(store):
    result = fold(store, {"steps": [{"name": "copy", "log": LOG}]})
    assert "ERROR disk is full" in result.text
    assert "text at pointer /steps/0/log, 401 lines:" in result.text
    assert result.tokens_after < result.tokens_before / 5
    first, last = map(int, re.search(r"… .*lines (\d+)-(\d+)", result.text).groups())
    printed = refold("expand", result.id, "--pointer", "/steps/0/log", "--lines", f"{first}-{last}").stdout.decode()
    assert f"copied part {first - 1}\n" in printed
    assert f"copied part {last - 1}\n" in printed
    assert f"copied part {last}\n" not in printed


def test_a_string_that_holds_source_stays_exact(store):
    source = "".join(f"def step_{n}(rows):\n    return rows[{n}]\n\n" for n in range(80))
    result = fold(store, {"output": source, "rows": orders(30)})
    assert json.dumps(source) in result.text


@pytest.mark.parametrize(
    ("pointer", "expected"),
    [
        ("/a~1b/m~0n", "1.50\n"),
        ("/list/1", "1853204417730044427\n"),
        ("/list/1-9", "[1853204417730044427,null]\n"),
        ("/rows/0-1", '[\n{"n":1},\n{"n":2}\n]\n'),
        ("/text", "two\nlines"),
        ("/0-1", "a key"),
    ],
)
def test_pointers(pointer, expected):
    text = """{"a/b": {"m~n": 1.50}, "list": [0, 1853204417730044427, null], "rows": [{"n": 1}, {"n": 2}, {"n": 3}],
        "text": "two\\nlines", "0-1": "a key"}"""
    assert json_format.select(text, pointer) == expected


@pytest.mark.parametrize(
    ("pointer", "advice"),
    [("data", '"/data"'), ("/dta", 'it has "data"'), ("/data/40", "within 0-39"), ("/data/0/ok/x", "single value")],
)
def test_a_bad_pointer_says_what_to_ask(pointer, advice):
    with pytest.raises(BadSlice, match=advice):
        json_format.select(PRETTY, pointer)


def test_a_stream_is_an_array_to_a_pointer():
    assert json.loads(json_format.select("starting\n" + as_lines(orders(40)), "/7")) == orders(40)[7]
    assert json_format.select(LOG, "/7") is None


def test_grep_of_minified_json_gives_records():
    text = json.dumps({"cursor": "on_hold", "data": orders(900, at_417={"state": "on_hold"})})
    first, second = json_format.grep(text, lambda part: "on_hold" in part).splitlines()
    assert first == '/cursor "on_hold"'
    assert json.loads(second.removeprefix("/data/417 ")) == json.loads(text)["data"][417]
    assert json_format.grep(text, lambda part: '"state": "on_hold"' in part) == second + "\n"
    assert json_format.grep(PRETTY, bool) is None

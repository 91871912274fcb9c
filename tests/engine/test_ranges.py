"""The ranges that a result reports. test_fixtures.py checks them for every fixture at every level."""

import json
import re
from dataclasses import replace

import pytest
from engine_support import Memory
from ranges_support import LINES, check_ranges, parts
from support import FIXTURES

from refold.engine import compress
from refold.engine.document import Omission
from refold.engine.earlier import shown
from refold.engine.options import Earlier
from refold.server.bench import cases

CASES = {case.name: case for case in cases.find(FIXTURES)}


def folded(text, **options):
    result = compress(text, store=Memory(), **options)
    assert result.compressed, result.detail
    return result


def state_of(result, words):
    """Whether the first place that has these words is shown or omitted."""
    start = result.original.index(words)
    states = {"shown": result.ranges.shown, "omitted": result.ranges.omitted}
    return next((name for name, spans in states.items() for a, b in spans if a <= start <= b - len(words)), "split")


@pytest.mark.parametrize("name", [name for at, name in enumerate(CASES) if not name.startswith(LINES) or at % 10 == 0])
def test_ranges_hold_under_a_budget(name):
    for budget in (100, 600):
        result = compress(CASES[name].text, store=Memory(), budget=budget, **CASES[name].hints)
        assert result.reason != "error", result.detail
        check_ranges(CASES[name].text, result)


@pytest.mark.parametrize("damage", [lambda found: found[1:], lambda found: [*found, Omission.of_lines("", 1, 528)]])
def test_wrong_ranges_are_rejected(damage):
    result = folded(CASES["test/pytest-failures"].text, command="pytest")
    with pytest.raises(AssertionError):
        check_ranges(result.original, replace(result, omissions=damage(result.omissions)))


def test_unchanged_text_is_all_shown():
    assert compress("short").ranges == ([(0, 5)], [], [])


def test_a_streams_sample_omits_the_other_records_and_none_of_the_text_between():
    case = CASES["json/structlog-crash"]
    result = folded(case.text, **case.hints)
    assert (state_of(result, "4100"), state_of(result, "no tariff")) == ("omitted", "shown")
    kept, total = map(int, re.search(r"sample: (\d+) of (\d+)", result.text).groups())
    assert len([json.loads(line) for part in parts(case.text, result.ranges.omitted) for line in part.split("\n")]) == (
        total - kept
    )


def test_a_change_among_rewritten_line_endings_is_shown():
    case = CASES["diff/mixed"]
    result = folded(case.text, **case.hints)
    gap = next(gap for gap in result.ranges.gaps if "line endings" in result.text[slice(*gap.place)])
    assert state_of(result, "pallet_rate = 999") == "shown"
    assert gap.omitted[0][0] < case.text.index("pallet_rate = 999") < gap.omitted[-1][1]


def hosts(count, prefix="node"):
    return [{"id": n, "state": "running", "host": f"{prefix}-{n * 7919}", "tags": ["a,b", "]"]} for n in range(count)]


LOG = "".join(f"tests/test_é.py::test_total[{n}] PASSED\n" for n in range(200)) + "=== 200 passed in 1.20s ===\n"
SPELLINGS = {
    "minified": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
    "indented": lambda value: json.dumps(value, indent=2),
    "labelled": lambda value: f"\ufeffResponse: {json.dumps(value)} took [3] ms\n",
    "coloured": lambda value: re.sub(r'"(id|host)":', '\x1b[34;1m"\\1"\x1b[0m:', json.dumps(value, indent=1)),
    "embedded": lambda value: json.dumps({"body": json.dumps(value)}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_gap_in_json_has_its_own_place(spelling):
    text = SPELLINGS[spelling]({"east 😀 side": hosts(900), "west": hosts(900, "edge"), "stdout": LOG})
    result = folded(text, level="aggressive")
    check_ranges(text, result)
    by_words = {result.text[slice(*gap.place)]: "".join(parts(text, gap.omitted)) for gap in result.ranges.gaps}
    east, west, log = (next(v for k, v in by_words.items() if sign in k) for sign in ("east", "west", "passing"))
    count = int(re.search(r"(\d+) more records", result.text)[1])
    assert (east.count("node-"), east.count("edge-"), west.count("edge-"), west.count("node-")) == (count, 0, count, 0)
    assert log.count("PASSED") == 200 - result.text.count("PASSED")
    assert (state_of(result, "node-0"), state_of(result, "200 passed")) == ("shown", "shown")


def test_several_gaps_on_one_line_of_json():
    text = json.dumps({name: name * 3000 for name in "abc"} | {"d": {"e": list(map(str, range(9)))}})
    result = folded(text, kind="json", budget=400)
    assert len({result.text.count("\n", 0, gap.place[0]) for gap in result.ranges.gaps}) == 1
    for gap, letter in zip(result.ranges.gaps, "abc", strict=True):
        count = int(re.search(r"\d+", result.text[slice(*gap.place)])[0])
        assert parts(text, gap.omitted) == [letter * count]


@pytest.mark.parametrize("stamp", ["", "2027-01-02T10:00:00.1234567Z "])
def test_a_cut_line_omits_only_what_was_cut(stamp):
    long = "\x1b[31mE   AssertionError:\x1b[0m " + " ".join(f"cell{n}" for n in range(3000)) + " \x1b[1mdiffer\x1b[0m"
    lines = [*LOG.splitlines()[:50], "tests/test_a.py::test_b FAILED", long, "=== 1 failed, 50 passed in 1.20s ==="]
    text = "".join(f"{stamp}{line}\r\n" for line in lines)
    result = folded(text, command="pytest", exit_code=1)
    check_ranges(text, result)
    before, count, after = re.search(r"(.{12})\[… (\d+) characters, line 52\](.{12})", result.text).groups()
    ((start, end),) = next(gap.omitted for gap in result.ranges.gaps if result.text[gap.place[0]] == "[")
    assert (text[start - 12 : start], end - start, text[end : end + 12]) == (before, int(count), after)
    assert not stamp or stamp not in "".join(parts(text, result.ranges.shown))


def test_a_minified_hit_shows_what_stands_around_its_match():
    code = ";".join(f"var v{n}=f({n})" for n in range(2000))
    text = (
        "".join(f"src/app{n}.js:{n}:const needle = {n}\n" for n in range(40)) + f"dist/a.js:1:{code};needle();{code}\n"
    )
    result = folded(text, command="grep -rn needle .", level="aggressive")
    assert (state_of(result, "v1999=f(1999);needle();var v0"), state_of(result, "v1000=")) == ("shown", "omitted")
    assert [result.text[slice(*gap.place)].split()[1] for gap in result.ranges.gaps] == [
        str(end - start) for start, end in result.ranges.omitted
    ]


def test_lines_that_were_shown_before_are_omitted():
    hits = [f"src/orders.py:{n}:    total_{n} = price_of(item_{n}) * quantity_of(item_{n})\n" for n in range(1, 60)]
    earlier = Earlier(shown.of(folded("".join(hits[:40]), command="rg total").text), "`rg`")
    result = folded("".join(hits), command="rg total", earlier=[earlier])
    assert "shown before" in result.text
    check_ranges("".join(hits), result)
    assert (state_of(result, "total_20 "), state_of(result, "total_50 ")) == ("omitted", "shown")


def test_a_rerun_omits_what_has_not_changed():
    first, *_, second = sorted(name for name in CASES if name.startswith("rerun/"))[:2]
    store = Memory()
    id = compress(CASES[first].text, store=store, **CASES[first].hints).id
    result = compress(CASES[second].text, store=store, since=id, **CASES[second].hints)
    assert f"since {id}" in result.text
    check_ranges(CASES[second].text, result)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith(("page/", "json/", "diff/", "listing/"))])
def test_a_byte_order_mark_changes_nothing_that_is_shown_or_omitted(name):
    text, options = CASES[name].text, CASES[name].hints | {"level": "aggressive"}
    plain, marked = (compress(mark + text, store=Memory(), **options) for mark in ("", "\ufeff"))
    assert marked.text.split("\n")[1:] == plain.text.split("\n")[1:]
    assert marked.ranges.omitted == [(start + 1 if start else 0, end + 1) for start, end in plain.ranges.omitted]

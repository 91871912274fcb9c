"""Input that would take too much memory is read sparingly. The allowance is made small, so that the tests can be."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ranges_support import check_ranges

from refold.engine import compress, expand, terminal
from refold.engine.formats import diff, page
from refold.engine.formats.json import large

RECORDS = [{"id": n, "ms": 40 + n % 17, "state": "failed" if n == 4321 else "ok"} for n in range(6000)]
RECORDS[2500]["ms"] = 99_999
JSON = st.recursive(
    st.none() | st.integers() | st.text('a"\\,]}[{ ', max_size=30),
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(st.text('ab,:"', max_size=3), inner, max_size=8),
)


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(large, "BATCH", 16_000)
    monkeypatch.setattr(large, "memory_for", lambda text: -len(text))
    monkeypatch.setattr(page, "memory_for", lambda _: 600_000)
    monkeypatch.setattr(diff, "memory_for", lambda _: 100_000)


@pytest.mark.parametrize(
    ("text", "pointer"),
    [
        (json.dumps(RECORDS), ""),
        (json.dumps({"total": 6000, "data": RECORDS}, indent=1), "/data"),
        (json.dumps({"body": json.dumps(RECORDS)}), "/body/$json"),
        ("".join(f"{json.dumps(record)}\n" for record in RECORDS), ""),
        ("".join(f"{json.dumps(record, indent=1)}\n" for record in RECORDS), ""),
        (repr(RECORDS), ""),
    ],
    ids=["array", "nested", "in a string", "lines", "stream", "python"],
)
def test_a_large_collection_keeps_its_error_its_outlier_and_its_ends(store, text, pointer):
    result = compress(text, store=store, command="curl localhost")
    assert "sample: 6 of 6000 records" in result.text and "one in every 31 by field" in result.text
    assert {"0", "1", "2500", "4321", "5998", "5999"} <= set(re.findall(r"(?m)^(\d+),", result.text))
    assert f"5994 more records, pointer {pointer}/0-5999" in result.text and "99999" in result.text
    assert "failed" in expand(result.id, store=store, pointer=f"{pointer}/4321")
    assert "with one value" not in result.text
    check_ranges(text, result)


def test_every_error_of_a_large_collection_is_counted(store):
    records = [{**record, "state": "failed" if record["id"] % 10 == 3 else "ok"} for record in RECORDS]
    shown = compress(json.dumps(records), store=store, command="curl localhost").text
    unshown = int(re.search(r"\((\d+) error-like\)", shown)[1])
    assert unshown + len(re.findall(r"(?m)^\d+,.*failed", shown)) == 600


def test_a_large_collection_is_sampled_only_where_the_level_or_a_budget_allows(store):
    text = json.dumps(RECORDS)
    assert compress(text, store=store, level="safe").reason == "no-gain"
    cut = compress(text, store=store, level="lossless", budget=200)
    assert cut.omitted and cut.tokens_after <= 200 and "failed" in cut.text


def test_a_large_document_that_is_cut_short_passes_through(store):
    assert compress(json.dumps(RECORDS)[:-30], store=store, command="curl localhost").reason == "no-gain"


@given(JSON, st.sampled_from([None, 1]))
def test_what_is_held_is_what_the_document_has_there(value, indent):
    def check(read, whole):
        if type(read) is large.Large:
            members = list(whole.items() if type(whole) is dict else whole)
            assert (read.size, read.rows[0], read.rows[-1]) == (len(members), 0, len(members) - 1)
            read, whole = read.held, type(whole)(members[row] for row in read.rows)
        if type(whole) not in (list, dict):
            assert read == whole
            return
        assert type(read) is type(whole) and len(read) == len(whole)
        for key in whole if type(whole) is dict else range(len(whole)):
            check(read[key], whole[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large, "BATCH", 24)
        text = json.dumps([value] * 3, indent=indent)
        read, end = large.Reader(text).decode(text, 0)
    assert end == len(text)
    check(read, large.DECODER.decode(text))


@pytest.mark.parametrize(
    "text",
    [
        "<!doctype html><body>\n" + "".join(f"<p class='row'>item {n}</p>\n" for n in range(500)),
        "- main [ref=e1]:\n" + "".join(f'  - link "item {n}" [ref=e{n + 2}]\n' for n in range(500)),
    ],
    ids=["html", "snapshot"],
)
def test_the_rest_of_a_huge_page_is_a_gap(store, text):
    result = compress(text, store=store, command="curl localhost")
    assert "item 198" in result.text and "item 199" not in result.text
    assert re.search(r"the rest of the page, .*, lines 201-501\n", result.text)
    again = compress(text.replace("item 400", "gone"), store=store, command="curl localhost", since=result.id)
    assert "not compared" in again.text


def test_a_diff_of_too_many_tiny_files_stays_exact_unless_a_budget_cuts_it(store):
    text = "".join(f"--- a/f{n}\n+++ b/f{n}\n@@ -1 +1 @@\n-a\n+b\n" for n in range(200))
    assert compress(text, store=store, command="git diff").reason == "no-gain"
    assert compress(text, store=store, command="git diff", budget=200).tokens_after <= 200


def test_a_message_among_very_many_redraws_lasts():
    frames = [f"{n // 1100}%" for n in range(110_000)]
    frames[70_000] = "error: disk full"
    assert terminal.resolve("\r".join(frames)) == "45% ␍ error: disk full 90% ␍ 99%"

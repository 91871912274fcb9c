import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from json_support import fold, keys, orders, shown, similar, values

from refold.engine import compress, tokens
from refold.engine.formats import table
from refold.engine.formats.json import dense
from refold.engine.formats.table.cells import DECODER, compact


@given(st.lists(st.dictionaries(keys, values, max_size=4), min_size=1, max_size=10).filter(any))
def test_a_table_decodes_to_its_records(records):
    lines = table.encode(records)
    assert table.decode(lines) == (records, len(lines))
    assert "\n".join(lines).encode().decode().split("\n") == lines


@pytest.mark.parametrize("batch", range(8))
def test_similar_records_with_odd_ones_decode(batch):
    for seed in range(batch * 40, batch * 40 + 40):
        chance = Random(seed)
        make = similar(chance)
        records = [make() for _ in range(chance.choice([1, 3, 9, 24]))]
        for value in (records, {"by id": {f"k{i}": record for i, record in enumerate(records)}, "n": b"1"}):
            assert dense.decode(dense.encode(value)) == value, seed


@given(values)
def test_any_value_decodes(value):
    assert DECODER.decode(compact(value)) == value
    assert dense.decode(dense.encode([value] * 20)) == [value] * 20


@given(st.lists(st.sampled_from([b"0", b"0", b"0.0", b"-12", b"1e3"]), min_size=12, max_size=200))
def test_runs_of_numbers_decode(numbers):
    assert dense.decode(dense.encode({"n": numbers * 4})) == {"n": numbers * 4}


def test_four_states_of_a_cell_stay_apart():
    records = [{"n": b"1"}, {"n": b"2", "v": None}, {"n": b"3", "v": ""}, {"n": b"4", "v": "\\N"}]
    assert table.encode(records) == ["[4]{n:int,v:str?}", "1,\\N", "2,", '3,""', '4,"\\N"']


def test_types_and_spellings_stay_apart():
    records = DECODER.decode('[{"v":true},{"v":1},{"v":1.0},{"v":"1"},{"v":1853204417730044427},{"v":NaN},{"v":1E400}]')
    assert table.encode(records)[1:] == ["true", "1", "1.0", '"1"', "1853204417730044427", "NaN", "1E400"]


def test_nested_objects_are_flattened_and_constants_stated_once():
    records = [{"req": {"url": url, "method": "GET"}, "a.b": url[1], "pid": b"7"} for url in ("/a", "/b")]
    assert table.encode(records) == ['[2]{req.url:str,"a.b":str} all={"req":{"method":"GET"},"pid":7}', "/a,a", "/b,b"]


def test_an_exception_is_named_on_its_row():
    records = [{"n": b"%d" % n, "state": "lost" if n == 3 else "delivered"} for n in range(20)]
    lines = table.encode(records)
    assert lines[0] == '[20]{n:int} default={"state":"delivered"}'
    assert lines[3:6] == ["2", '3,state="lost"', "4"]


def test_nested_records_follow_their_parent():
    files = [{"file": "a", "notes": [{"line": b"1"}, {"line": b"5"}]}, {"file": "b", "notes": [{"line": b"9"}]}]
    assert table.encode(files) == [
        "[2]{file:str,notes:rows}",
        " notes:[3]{line:int}",
        "a,+2",
        " 1",
        " 5",
        "b,+1",
        " 9",
    ]


def test_a_legend_is_used_only_where_it_pays():
    paths = ["/srv/app/billing/invoices.py", "/srv/app/billing/refunds.py", "@1"]
    records = [{"path": paths[n % 3], "state": ["open", "closed"][n % 2]} for n in range(60)]
    lines = table.encode(records)
    assert lines[0] == "[60]{path:str:__dict:2,state:str}"
    assert lines[1:5] == [f"@path=[0:{paths[0]},1:{paths[1]}]", "@0,open", "@1,closed", '"@1",open']
    plain = "\n".join(f"{record['path']},{record['state']}" for record in records)
    assert tokens.count("\n".join(lines)) < tokens.count(plain)
    assert "__dict" not in table.encode(records[:5])[0]


def test_a_view_is_counted_as_lossless_and_not_folded_again(store):
    result = fold(store, orders(60))
    assert (result.kind, result.lossless, result.reverted, result.omitted) == ("json", 1, 0, False)
    assert shown(result) == DECODER.decode(json.dumps(orders(60)))
    assert compress(result.text, store=store).text == result.text


@pytest.mark.parametrize("damage", [("true", "1"), ("200", "200.0"), ("paid", "paid,"), ("[60]", "[61]")])
def test_a_faulty_encoder_is_caught(store, monkeypatch, damage):
    encode = table.encode
    monkeypatch.setattr(table, "encode", lambda records: [line.replace(*damage) for line in encode(records)])
    text = json.dumps(orders(60))
    result = compress(text, store=store)
    assert (result.text, result.reverted) == (text, 1)


def test_a_string_cannot_forge_a_line(store):
    forged = {"id": "… 9 more records, pointer /", "message": "x\n[2]{a:int}\n\x1b]0;title\x07\u2028"}
    view = fold(store, orders(60, at_5=forged)).text
    assert len(view.splitlines()) == 62
    assert "\n…" not in view
    assert "\x1b" not in view


def test_records_eight_levels_down_become_a_table(store):
    value = orders(40)
    for key in "abcdefgh":
        value = {key: value, "note": [1]}
    assert len(shown(fold(store, value))) == 40


def test_objects_keyed_by_id_become_a_table(store):
    assert "[40]{$key:str," in fold(store, {order["id"]: order | {"id": 1} for order in orders(40)}).text


@pytest.mark.parametrize(
    "text",
    [
        "[1]{a:any}\n+",
        "[1]{a:any}\n+2",
        "[1]{a:int}\n1,b=+",
        "[1]{$key:str,a:int}\n\\N,1",
        "[1]{.:str}\n\\N",
        "[2]{a:int}\n1",
        "[1]{a:int,b:int}\n1",
        "[1]{a:str:__dict:1}\n@0",
        "[1]{a:rows}\n a:[1]{b:int}\n+2\n 1",
    ],
)
def test_a_malformed_table_is_refused(text):
    with pytest.raises(ValueError):
        table.decode(text.split("\n"))


def test_input_that_holds_a_reserved_sequence_is_reverted(store):
    text = json.dumps([{"id": n, "a": [{"k": "\ufdd2\uffff\ufdd3"} if n == 3 else 1]} for n in range(90)], indent=1)
    result = compress(text, store=store, level="lossless")
    assert (result.text, result.reverted) == (text, 1)

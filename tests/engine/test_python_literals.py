"""What `repr` prints goes through the JSON format."""

import datetime
import json
import pprint
from decimal import Decimal

import pytest
from engine_support import Memory, check_fold

from refold.engine import Use, compress
from refold.engine.parts.slices import Slice, cut


def rows(count=60, **fields):
    return [{"id": n, "name": f"user{n}", **{key: make(n) for key, make in fields.items()}} for n in range(count)]


def view(text, **options):
    result = check_fold(text, Memory(), **({"use": Use.ITEMS} | options))
    assert result.kind == "json"
    return result.text.splitlines()[1:]


@pytest.mark.parametrize("write", [repr, pprint.pformat, lambda value: "\n".join(map(repr, value))])
def test_rows_read_as_the_same_json_does(write):
    value = rows(note=lambda n: f'it\'s "{n}", é\n\\')
    assert view(write(value)) == view(json.dumps(value))


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, float("-inf"), 2j, b'\xff"', (1, "a'"), {3}, set(), Decimal("1.50"), int, object()),
        datetime.datetime(2026, 1, 2, tzinfo=datetime.timezone(datetime.timedelta(hours=1))),
    ],
    ids=range(12),
)
def test_a_value_keeps_its_spelling(value):
    lines = view(repr(rows(odd=lambda n: value if n == 7 else n)))
    assert f"7,user7,{value!r}" in lines and lines[0].endswith("odd:any}")


def test_a_string_is_told_from_the_constant_that_it_spells():
    header, *lines = view(
        repr(rows(note=lambda n: "None" if n == 1 else "ok" if n % 3 else None, paid=lambda n: n % 2 == 0))
    )
    assert header == "[60]{id:int,name:str,note:str,paid:any}"
    assert lines[:3] == ["0,user0,None,True", '1,user1,"None",False', "2,user2,ok,True"]


def test_a_sample_knows_a_failure_and_counts_in_pythons_words():
    shown = "\n".join(view(repr(rows(900, success=lambda n: n != 450, error=lambda n: None)), use=Use.DATA))
    assert "sample: 5 of 900" in shown and "user450,False" in shown and "True×899" in shown


def test_the_lines_around_it_stay_as_they_are():
    lines = view(f"It's done:\n{rows()!r}\n60 rows, 'fast'\n")
    assert (lines[0], lines[-1]) == ("It's done:", "60 rows, 'fast'")


def test_pointers_and_grep_work_in_it():
    text = repr({7: rows(paid=lambda n: None, total=lambda n: Decimal(n))})
    record = """{"id":41,"name":"user41","paid":None,"total":Decimal('41')}\n"""
    assert cut(text, "c_1", Slice(pointer="/7/41")) == record
    assert cut(text, "c_1", Slice(grep="'name': 'user41'")) == f"/7/41 {record}"


@pytest.mark.parametrize("text", [f"ROWS = {rows()!r}\n", repr(rows()).replace("'user9'", "name"), repr(rows())[:-9]])
def test_source_and_a_literal_cut_short_are_left_alone(text):
    assert compress(text, store=Memory(), use=Use.ITEMS).text == text


@pytest.mark.parametrize("write", [pprint.pformat, lambda value: "\n".join(map(repr, value))])
def test_literals_that_windows_saved_have_the_same_view(write):
    text = write(rows(paid=bool)) + "\n"
    assert view("\ufeff" + text.replace("\n", "\r\n")) == view(text)

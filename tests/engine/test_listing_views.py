import re

import pytest
from diff_support import captures, labelled, lost_facts
from hypothesis import given
from hypothesis import strategies as st
from support import fixture

from refold.engine import compress, tokens
from refold.engine.document import Bid, Reverted, Source
from refold.engine.formats import listing, registry, table
from refold.engine.formats.listing import dense, prefix
from refold.engine.formats.listing.shapes import Shape
from refold.engine.options import Use


def shown(text, use=Use.UNKNOWN, budget=None):
    return registry.read(Source(text, use), Bid.SHAPE).fold("lossless", budget).body


@pytest.mark.parametrize("use", [Use.ITEMS, Use.UNKNOWN])
@pytest.mark.parametrize("name", captures("listing"))
def test_captures_keep_their_facts(name, use):
    text, label = labelled(name)
    view = shown(text, use)
    assert lost_facts(label, view) == []
    assert tokens.count(view) < 0.9 * tokens.count(text)
    assert shown("\ufeff" + text.replace("\r", "").replace("\n", "\r\n"), use) == view


@pytest.mark.parametrize("name", captures("listing"))
def test_the_pipeline_omits_nothing(name, store):
    text, label = labelled(name)
    for command in (label["command"], None):
        result = compress(text, store=store, command=command)
        assert not result.omitted and result.reason != "error"


MOSTLY_LISTS = {"install/rsync-deploy", "install/yarn-tree"}


@pytest.mark.parametrize("name", [n for f in ("test", "build", "lint", "install", "log", "ci") for n in captures(f)])
def test_runs_and_logs_are_declined_unless_they_are_mostly_a_list(name):
    assert (listing.read(Source(fixture(name))) is not None) == (name in MOSTLY_LISTS)


@pytest.mark.parametrize(
    "line",
    [
        "src/a.c:{n}:5: warning: unused variable",
        "src/a.py:{n}: error: Name is not defined",
        "ok  \texample.com/pkg{n}\t0.01s",
        "2026-01-05 10:{n}:00 | INFO | worker | started",
        "Jan  5 10:{n}:00 host cron: started",
        "tests/test_a.py::test_{n} PASSED",
    ],
)
def test_look_alikes_are_declined(line):
    assert listing.read(Source("".join(f"{line}\n".format(n=n) for n in range(10, 50)))) is None


def test_hits_with_trailing_spaces_or_yaml_context_are_still_hits():
    assert listing.read(Source(fixture("listing/rg-context").replace("\n", " \n")))
    assert listing.read(Source("a.yml-1-name: web\na.yml:2:image: nginx\na.yml-3-port: 80\n" * 9))


def test_a_package_list_keeps_every_item_without_a_hint(store):
    text = "".join(f"package-{n}==1.{n}\n" for n in range(200))
    assert compress(text, store=store).text == text


def test_windows_paths():
    assert shown("C:\\app\\a.cs:3:  x\nC:\\app\\a.cs:9:y\n") == "C:\\app\\a.cs\n3:  x\n9:y\n"
    assert shown("C:\\app\\a.cs\nC:\\app\\my b.cs\n") == "C:\\app\\{a.cs, my b.cs}\n"


def test_a_dated_name_is_not_a_line_number():
    name = "docs/2026-01-05-notes.md"
    assert shown(f"{name}-1-a\n{name}:2:b\n--\n{name}:9:c\n") == f"{name}\n1-a\n2:b\n--\n9:c\n"


def test_context_without_line_numbers():
    assert shown("my-app/a.py-x\nmy-app/a.py:y\nmy-app/a.py-z\n") == "my-app/a.py\n-x\n:y\n-z\n"


def test_a_tree_keeps_each_name_in_its_column():
    text = fixture("listing/tree")
    assert shown(text) == re.sub("[│├└─\xa0]", " ", text)


def test_aligned_columns_with_spaces_and_empty_cells():
    text = """\
CONTAINER ID   COMMAND         STATUS       PORTS    NAMES
0a1b2c         "nginx -g on"   Up 2 hours   80/tcp   web
3d4e5f         "postgres"      Exited (1)            db
6a7b8c         "redis"         Up 3 days             cache
"""
    rows = [re.split(" {3,}", line) for line in text.splitlines()]
    for row in rows[2:]:
        row.insert(3, "")
    assert [line.split("\t") for line in shown(text).splitlines()] == rows


def test_constant_columns_are_stated_once():
    rows = "".join(f"web-{n:<6}1/1     Running   {n}\n" for n in range(30))
    records, _ = table.decode(shown(f"NAME      READY   STATUS    RESTARTS\n{rows}").splitlines())
    assert records == [{"NAME": f"web-{n}", "READY": "1/1", "STATUS": "Running", "RESTARTS": str(n)} for n in range(30)]


def test_a_long_table_repeats_its_header_and_loses_no_row():
    view = shown(" id | name\n----+-----\n" + "".join(f" {n:6} | n{n}\n" for n in range(20_010)) + "(20010 rows)\n")
    assert re.findall(r"(?m)^(\d+)\Wn\1$", view) == [str(n) for n in range(20_010)]
    assert view.count("name") == 2 and view.endswith("(20010 rows)\n")


def test_a_table_that_does_not_decode_is_reverted(monkeypatch):
    monkeypatch.setattr(table, "decode", lambda lines: ([], 0))
    with pytest.raises(Reverted):
        shown(fixture("listing/sqlite-table"))


FILES = st.sampled_from(["a.py", "a.py.bak", "src/a-1-b.py", "C:\\x\\a.py", "my file.txt", "Makefile"])
TEXT = st.text("ab1:-= \t/{},", max_size=8)


@given(st.lists(st.tuples(FILES, st.sampled_from(":-"), st.integers(1, 99), TEXT), min_size=1, max_size=12))
def test_hits_keep_their_order_file_and_text(hits):
    text = "".join(f"{file}{sign}{number}{sign}{line}\n" for file, sign, number, line in hits)
    lines, restored, heading = prefix.hits(text).splitlines(), [], ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if member := re.match(r"\d*([:=-])", line):
            restored.append(heading + (member[1] if line[0].isdigit() else "") + line)
        elif re.match(r"\d*[:=-]", following):
            heading = line
        else:
            restored.append(line)
    assert restored == text.splitlines()


PIECES = [
    "a.py",
    "b",
    "/",
    "/x/y/long-name/",
    "\\",
    ":",
    "-",
    "--",
    "1",
    "12\t",
    ":3:",
    "-4-",
    " ",
    ", ",
    "{",
    "}",
    "\t",
]
ROWS = st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=1, max_size=8)


@given(ROWS, st.sampled_from(["", "a.py", "d/", "7\td/", "/x/y/long-name/"]), st.sampled_from([1, 21]))
def test_awkward_lines_never_fail_the_decoding_check(rows, start, times):
    text = "".join(f"{start}{row}\n" for row in rows) * times
    for shape in Shape:
        assert dense.write(shape, text).endswith("\n")


CELL = st.text('ab1 ,"\\é', max_size=5).map(str.strip)


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=3, max_size=30))
def test_a_ruled_table_keeps_every_cell(rows):
    rule = "+-------+-------+-------+\n"
    lines = ["| " + " | ".join(cell.ljust(5) for cell in row) + " |\n" for row in [("x", "y", "z"), *rows]]
    head, *body = shown(rule + lines[0] + rule + "".join(lines[1:]) + rule, Use.DATA).split("\n")[:-1]
    if head.startswith("["):
        assert [tuple(r[name] or "" for name in "xyz") for r in table.decode([head, *body])[0]] == rows
    else:
        assert [tuple(line.split(head[1], 2)) for line in body] == rows


@pytest.mark.parametrize("name", captures("listing"))
@pytest.mark.parametrize("budget", [40, 150])
def test_a_budget_holds_and_cites_the_rest(name, budget):
    view = shown(fixture(name), budget=budget)
    assert tokens.count(view) <= budget
    assert re.search(rf"over the budget, lines \d+-{fixture(name).count(chr(10))}\n", view)


@pytest.mark.parametrize(("budget", "place"), [(600, r"src/d\d/f\d\.py"), (120, r"src/d\d/")])
def test_a_budget_counts_missing_hits_by_file_or_folder(budget, place):
    text = "".join(f"src/d{n // 200}/f{n // 50 % 4}.py:{n}:x = {n}\n" for n in range(600))
    view = shown(text, budget=budget)
    missing = sum(map(int, re.findall(rf"(\d+) in {place}(?=[,\n])", view)))
    assert missing + view.count("x = ") == 600

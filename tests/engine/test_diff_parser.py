import re

import pytest
from diff_support import file_diff, shown
from hypothesis import assume, given
from hypothesis import strategies as st
from support import fixture

from refold.engine.document import BadSlice, Source
from refold.engine.formats import diff
from refold.engine.options import Use

LOOK_ALIKES = ["-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ No", "", " ", "- ", "x\r", "\x1b[1mx", "\f"]
LINES = st.lists(st.sampled_from(LOOK_ALIKES) | st.text("abc +-", max_size=6), max_size=7)
EDIT = file_diff("a.py", ["x = 1"], ["x = 2"])


@given(
    st.lists(st.tuples(LINES, LINES), min_size=1, max_size=3), st.booleans(), st.sampled_from(["safe", "aggressive"])
)
def test_hunks_stay_exact_in_order_and_counted(files, is_git, level):
    assume(all(old != new for old, new in files))
    diffs = [file_diff(f"f{n}.txt", old, new) for n, (old, new) in enumerate(files)]
    text = "".join(one if is_git else one.split("\n", 2)[2] for one in diffs)
    view, position = shown(text, level), 0
    for n, one in enumerate(diffs):
        hunks = one.split("\n", 4)[4]
        added, deleted = hunks.count("\n+"), hunks.count("\n-")
        position = view.index(hunks, view.index(f"diff f{n}.txt +{added} -{deleted}\n", position))
        assert diff.select(text, f"f{n}.txt").endswith(hunks)


@pytest.mark.parametrize("name", ["diff/rename", "diff/mixed", "diff/format-patch", "diff/two-trees", "diff/uv-lock"])
def test_lossless_and_safe_keep_every_line_but_the_repeated_paths(name):
    text = fixture(name)
    for level in ("lossless", "safe"):
        fold = diff.read(Source(text)).fold(level, None)
        remaining = iter(fold.body.split("\n"))
        assert not fold.omitted
        assert all(
            line in remaining for line in text.split("\n") if not line.startswith(("diff --git", "--- ", "+++ "))
        )


def test_colour_crlf_and_a_bom_give_the_same_view():
    text = fixture("diff/rename")
    assert shown(fixture("diff/rename-terminal")) == shown(text)
    assert shown("\ufeff" + text.replace("\n", "\r\n")) == shown(text)


def test_blank_context_may_have_lost_its_space():
    view = shown(file_diff("a.py", ["a", "", "b"], ["a", "", "c"]).replace("\n \n", "\n\n") + EDIT)
    assert view.startswith("2 diffs of 1 file +2 -2\n")


def test_a_mail_signature_is_not_a_deleted_line():
    assert shown(EDIT + "-- \n2.39.5\n").startswith("1 file +1 -1\n")


def test_a_cut_diff_says_so():
    view = shown(file_diff("a.py", ["a", "b"], ["c", "d"]).removesuffix("+d\n"))
    assert "diff a.py +1 -2, incomplete hunk\n" in view


def test_a_coloured_diff_that_was_cut_is_not_a_word_diff():
    text = fixture("diff/rename-terminal")
    assert "incomplete hunk" in shown(text[: text.rindex("\x1b[32m+")])


def test_a_side_named_none_is_no_file():
    assert "\ndiff a.py +1 -0, new file\n" in shown("\n--- None\n+++ a.py\n@@ -0,0 +1 @@\n+x\n")


def test_a_merge_counts_every_column():
    hunk = "@@@ -1,1 -1,1 +1,3 @@@\n++<<<<<<< HEAD\n +ours\n+ theirs\n- gone\n"
    assert f"diff a.py +3 -1, merge\n{hunk}" in shown(f"diff --cc a.py\nindex 1,2..3\n--- a/a.py\n+++ b/a.py\n{hunk}")


@pytest.mark.parametrize(
    ("header", "title"),
    [
        ("a/my b/file b/my b/file\nold mode 100644\nnew mode 100755", "my b/file, mode 100644 → 100755"),
        ("a/x a/x\nnew file mode 100755\nindex 0..1", "a/x, new file mode 100755"),
        ("i/x w/x\ndeleted file mode 100644", "x, deleted"),
        ("a/x b/y\nsimilarity index 100%\ncopy from x\ncopy to y", "x → y, copied, similarity index 100%"),
        ("a/x b/x\nindex 1..2 100644\nBinary files a/x and b/x differ", "x, binary"),
    ],
)
def test_headers(header, title):
    assert f"\ndiff {title}\n" in shown(f"diff --git {header}\n")


@pytest.mark.parametrize(
    "source",
    [
        Source(f"FAIL: test_render\n{EDIT}"),
        Source(f"{EDIT}\n1 failed, 3 passed in 0.2s\n"),
        Source("step\n" * 9 + EDIT),
        Source(f"hook id: black\n{EDIT}", Use.RUN),
        Source(fixture("test/pytest-failures")),
    ],
)
def test_a_log_that_holds_a_diff_is_not_one(source):
    assert diff.read(source) is None


def test_a_title_or_a_commit_message_may_stand_above():
    assert "FAIL" in shown("commit 1234567\nAuthor: A\n\n" + "    Fix FAIL\n" * 9 + "\n" + EDIT)
    assert "\nMy changes\n" in shown(f"My changes\n{EDIT}")


@pytest.mark.parametrize("pointer", ["docs/café menu.txt", "/docs/café menu.txt", r'"docs/caf\303\251 menu.txt"'])
def test_a_pointer_names_a_file(pointer):
    part = diff.select(fixture("diff/mixed"), pointer)
    assert part in fixture("diff/mixed")
    assert part.count("diff --git") == 1 and part.endswith("+cheese\n")


def test_a_pointer_into_history_gives_each_commit():
    text = "".join(f"commit {id}\nAuthor: A\n\n{EDIT}{file_diff('b.py', [], ['y'])}\n" for id in ("1111111", "2222222"))
    assert diff.select(text, "a.py") == f"commit 1111111\n{EDIT}commit 2222222\n{EDIT}"


def test_a_bad_pointer_lists_the_files():
    text = file_diff("api/x.py", [], ["a"]) + file_diff("web/x.py", [], ["b"])
    for pointer in ("x.py", "y.py"):
        with pytest.raises(BadSlice, match=re.escape("api/x.py, web/x.py")):
            diff.select(text, pointer)
    assert diff.select("no diff here\n", "x.py") is None

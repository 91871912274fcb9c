from fnmatch import fnmatchcase
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refold.store.board import LEASE, Refused
from refold.store.board.paths import normalise, overlap

pytestmark = pytest.mark.databases


def held(board):
    with board.reading() as reading:
        return {lock.path: lock.holder for lock in reading.locks()}


OVERLAPS = [
    ("src/a.py", "./src//a.py"),
    ("src/a.py", "SRC\\A.py"),
    ("src/a.py", "src/lib/../a.py"),
    ("café.md", "cafe\u0301.md"),
    ("src", "src/deep/a.py"),
    (".", "README.md"),
    ("src/", "**/*.py"),
    ("src/*", "src/deep/a.py"),
    ("src/*.py", "src/a.py"),
    ("src/*.py", "src/test_*"),
    ("src/**/*.py", "src/a.py"),
    ("src/**/*.py", "**/tests/**"),
    ("**/tests/**", "a/b/tests/c.py"),
    ("src/*.{js,ts}", "src/a.ts"),
    ("v[0-4].txt", "v[3-9].txt"),
    ("app/[id]/page.tsx", "app/[id]"),
    ("conf.d", "conf.d/site.conf"),
    ("conf.d/", "**/*.conf"),
    (".github", "**/*.yml"),
    ("license", "license/check.py"),
    ("src/profile", "**/*.py"),
]
APART = [
    ("src/a.py", "src/a.pyi"),
    ("src", "src2/a.py"),
    ("src/*.py", "src/deep/a.py"),
    ("src/*.py", "src/*.md"),
    ("**/*.py", "**/*.md"),
    ("**/*.py", "docs/index.md"),
    ("**/*.py", "Makefile"),
    ("**/*.py", "web/.gitignore"),
    ("src/a.py", "src/*/b.txt"),
    ("**/tests/**", "src/a.py"),
    ("src/**", "docs/**"),
    ("v[0-4].txt", "v[5-9].txt"),
    ("v[!0-4].txt", "v3.txt"),
]


@pytest.mark.parametrize(("pair", "expected"), [(pair, pair in OVERLAPS) for pair in OVERLAPS + APART], ids=str)
def test_overlap(pair, expected):
    ones, others = (normalise([path]) for path in pair)
    assert any(overlap(one, other) for one in ones for other in others) == expected
    assert any(overlap(other, one) for one in ones for other in others) == expected


NAMES = ["".join(letters) + ".x" for length in range(9) for letters in product("ab", repeat=length)]
globs = st.lists(st.sampled_from(["a", "b", "*", "?", "[a]"]), min_size=1, max_size=4).map("".join)


@given(globs, globs)
def test_two_globs_overlap_if_some_name_fits_both(one, other):
    one, other = f"{one}.x", f"{other}.x"
    witness = any(fnmatchcase(name, one) and fnmatchcase(name, other) for name in NAMES)
    # Brackets are also read literally, which can only add overlaps.
    assert overlap(one, other) >= witness if "[" in one + other else overlap(one, other) == witness


def test_several_paths_are_locked_all_or_none_and_the_holder_is_named(board):
    board.lock("ann", ["src/api"])
    with pytest.raises(Refused, match=r"src/api/app\.py overlaps src/api, held by ann"):
        board.lock("bob", ["docs", "src/api/app.py"])
    board.lock("ann", ["src/api", "src/api/app.py"])
    assert held(board) == {"src/api": "ann", "src/api/app.py": "ann"}


def test_only_the_holder_releases(board):
    board.lock("ann", ["a/", "b", "c"])
    with pytest.raises(Refused, match="You hold none"):
        board.release("bob", ["a"])
    with pytest.raises(Refused, match="no lock on z"):
        board.release("ann", ["b", "z"])
    assert board.release("bob") == []
    assert [lock.path for lock in board.release("ann", ["./A"])] == ["a/"]
    assert [lock.path for lock in board.release("ann")] == ["b", "c"]


def test_any_call_renews_the_lease_even_a_read_or_a_refusal(board, clock):
    board.lock("ann", ["src"])
    clock.now += LEASE - 1
    board.visit("ann")
    clock.now += LEASE - 1
    with pytest.raises(Refused):
        board.claim("ann")
    clock.now += LEASE - 1
    assert held(board) == {"src": "ann"}
    clock.now += 1
    assert held(board) == {}
    assert board.lock("bob", ["src"]) == ["src"]


def test_an_expired_lock_is_not_revived_and_its_holder_is_told_once(board, clock):
    board.lock("ann", ["src"])
    clock.now += LEASE
    board.visit("ann")
    board.visit("bob")
    with board.reading() as reading:
        [note] = reading.notes()
    assert (note.author, note.to, held(board)) == ("refold", "ann", {}) and "src expired" in note.text


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([], "Give `paths`"),
        ([""], "empty"),
        (["../other/a.py"], "outside"),
        (["/etc/a.py"], "outside"),
        (["C:\\code\\a.py"], "outside"),
        (["a\ncursor: 1"], "control character"),
        ([f"*{'a' * 61}*"], "between its stars"),
        (["x" * 301], "over 300 bytes"),
        ([f"f{n}" for n in range(51)], "over 50 paths"),
        (["{a,b}" * 40], "over 50 paths"),
        ([f"{n}{'x' * 290}" for n in range(40)], "10,000 bytes"),
    ],
)
def test_bad_paths_are_refused(board, paths, message):
    with pytest.raises(Refused, match=message):
        board.lock("ann", paths)
    assert held(board) == {}

import base64
import hashlib
import inspect
import os
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES
from tiktoken import Encoding
from tiktoken_ext import openai_public

from refold.engine import tokens

PIECES = ["a", "Word", "'s", " ", "  ", "\n", "\r\n", "\t", "0", "12", "34567", "½", "٣", "/", ".", ":", "é", "語"]
PIECES += ["\xa0", "\u2003", "\x1f", "\x85", "<|endoftext|>", "\ud800", "\u0301"]


@cache
def official():
    ranks = {token: rank for rank, token in enumerate(tokens.vocabulary())}
    return Encoding("o200k_base", pat_str=tokens.PATTERN, mergeable_ranks=ranks, special_tokens={})


def plain(text):
    return len(official().encode_ordinary(text))


def test_the_shipped_vocabulary_and_pattern_are_tiktokens(monkeypatch):
    rows = (b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens.vocabulary()))
    assert hashlib.sha256(b"".join(rows)).hexdigest() in inspect.getsource(openai_public.o200k_base)
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert openai_public.o200k_base()["pat_str"] == tokens.PATTERN


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40), st.sampled_from([700, 45_000]))
def test_counting_by_pieces_is_exact(pieces, size):
    unit = "".join(pieces)
    text = unit * (size // len(unit)) if unit.strip() and not unit.isalpha() else unit * 20
    if size < 1000 or any(mark in unit for mark in ("a ", "d ", "a.", "d:")):
        assert tokens.count(text) == plain(text)
    assert tokens.count(text[:30_000]) == plain(text[:30_000])


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=2, max_size=12),
    st.randoms(use_true_random=True),
)
def test_counting_distinct_lines_and_numbers_is_exact(parts, random):
    text = "".join(random.choices([*parts, "\n", " x", "7"], k=random.choice([300, 300, 300, 9000])))
    count = tokens.Count(text)
    assert int(tokens.Count(text, aside=False)) == plain(text)
    assert not count.is_under(plain(text))
    assert count.is_under(plain(text) + 1)
    assert int(count) == plain(text)


def test_a_long_text_is_counted_exactly_across_batches(monkeypatch):
    monkeypatch.setattr(tokens, "_BATCH", 3000)
    monkeypatch.setattr(tokens, "_MOST_DISTINCT", 200)
    text = "".join(path.read_bytes().decode(errors="replace")[:9000] for path in sorted(FIXTURES.glob("*/*.txt"))[::4])
    tree = "".join(f"├── f{n}\n" for n in range(900))
    for each in (text, text[:2000] * 9 + text, tree + text[:9000] + tree + text[:9000] + tree):
        assert tokens.count(each) == int(tokens.Count(each, aside=False)) == plain(each)


def test_counting_real_output_is_exact():
    for path in sorted(FIXTURES.glob("*/*.txt")):
        text = path.read_bytes().decode(errors="replace")
        assert tokens.count(text) == plain(text), path.name


@pytest.mark.parametrize("character", [" ", "a", "\n"])
def test_a_million_of_one_character_does_not_panic(character):
    assert tokens.count(character * 1_000_000) == pytest.approx(plain(character * 10_000) * 100, rel=0.05)


@given(st.lists(st.lists(st.sampled_from([*PIECES, *"_-(=`'@", "\ude00", "=" * 70, "\ufeff"]), min_size=1), max_size=3))
def test_an_excerpt_of_the_vocabulary_encodes_as_the_whole_does(texts):
    excerpt = tokens.Excerpt()
    for text in map("".join, texts):
        if encoding := excerpt.covering(text):
            assert encoding.encode_ordinary(text) == tokens.load().encode_ordinary(text)


def test_an_excerpt_covers_short_real_output_exactly():
    for path in sorted(FIXTURES.glob("*/*.txt"))[::3]:
        text = path.read_bytes()[-3000:].decode(errors="surrogateescape")
        assert tokens.Excerpt().covering(text).encode_ordinary(text) == tokens.load().encode_ordinary(text), path.name


def test_a_short_process_never_builds_the_whole_encoding():
    script = "from refold.engine import tokens as t; print(t.count('to be or not'), t.is_loaded())"
    script += "; print(t.count(' be' * 10**6), t.is_loaded())"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"4", b"False", b"1000000", b"True"]


@pytest.mark.parametrize(
    "script",
    [
        "Thread(target=t.load).start(); in_child()",
        "count(); in_child()",
        "print(*set(ThreadPoolExecutor(8).map(lambda _: t.count(text), range(32))))",
        "atexit.register(count)",
        "t.count(text); atexit.register(count)",
    ],
    ids=["fork while loading", "fork after counting", "many threads", "first at exit", "again at exit"],
)
def test_counting_works_wherever_a_program_calls_it(script):
    if "in_child" in script and not hasattr(os, "fork"):
        pytest.skip("no fork")
    path = FIXTURES / "test/pytest-failures.txt"
    preamble = """
import atexit, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
from threading import Thread
from refold.engine import tokens as t
text = open(sys.argv[1], encoding="utf-8").read() * (400_000 // os.path.getsize(sys.argv[1]))
def count():
    print(t.count(text), flush=True)
def in_child():
    if not os.fork():
        signal.alarm(60), count(), os._exit(0)
    assert os.wait()[1] == 0
"""
    printed = subprocess.check_output([sys.executable, "-c", preamble + script, path])
    assert set(map(int, printed.split())) == {plain(path.read_text("utf-8") * (400_000 // path.stat().st_size))}

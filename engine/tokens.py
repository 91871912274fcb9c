"""Exact o200k_base token counts, from the vocabulary shipped in the package."""

import os
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from tiktoken import Encoding

LABEL = "approx (o200k)"
Run = tuple[int, bytes]  # how many times, and what

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# How the o200k_base encoding cuts text before it merges bytes.
PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# The same cuts. In an atomic group, the forms without a look-ahead run on the faster of tiktoken's two matchers.
_QUICK_PATTERN = "(?>" + PATTERN.replace(r"|\s+(?!\S)", r")|\s+(?!\S)")

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_ASCII = bytes(range(128))
_ALPHANUMERIC = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
# The sizes below which it costs more than it saves to hand a text over, and for the caller to find its repeats.
_SMALL, _NUMEROUS = 600, 4000
_LINE_START = rb"[ \t]*+[!-.0-~]"  # before any other, a token may go on past the line feed
_LINE_END, _OPEN_LINE_END = re.compile(rb"\n(?=%b)" % _LINE_START), re.compile(rb"\n(?!%b)" % _LINE_START)
_FEW_REPEATS = 0.7  # with such a share of distinct lines, the rest of a long text is not searched for repeats
_BATCH, _MOST_DISTINCT, _LARGEST_PART = 1 << 18, 100_000, 1 << 20
_WAKING = 0.0002  # seconds
_WINDOW = 32_768  # tiktoken overflows its stack on one enormous word or run of spaces
# A character after which a token always ends.
_EDGE = r"(?:[!-~](?= )|[a-zA-Z](?=[\0-&(-@\[-`{-~])|[!-/:-~](?=[0-9])|[0-9](?=[\0-/:-~]))"
_LAST_TOKEN_EDGE = re.compile(rf"(?s:.*){_EDGE}")
_UP_TO_AN_EDGE = re.compile(rf"(?s).*?(?:{_EDGE}|\Z)".encode())
_LONGEST_TOKEN = 128  # bytes
# Work, in look-ups of the vocabulary: building a small encoding, and half of building the whole one.
_SMALL_BUILD, _ALLOWANCE = 25_000, 600_000
_loading = threading.Lock()


def vocabulary() -> list[bytes]:
    import zstandard

    packed = (Path(__file__).parent / "data" / "o200k_base.zst").read_bytes()
    return zstandard.decompress(packed).split(b"\xff\xfe")


@cache
def _ranks() -> dict[bytes, int]:
    tokens = vocabulary()
    return dict(zip(tokens, range(len(tokens)), strict=True))


def _encoding(ranks: dict[bytes, int]) -> "Encoding":
    from tiktoken import Encoding

    return Encoding("o200k_base", pat_str=_QUICK_PATTERN, mergeable_ranks=ranks, special_tokens={})


@cache
def _build() -> "Encoding":
    ranks = _ranks()
    _ranks.cache_clear()
    encoding = _encoding(ranks)
    ranks.clear()  # tiktoken encodes with a copy, and would hold these 20 MB only to pickle them
    return encoding


class Excerpt:
    """The encoding with only the tokens that occur in the texts so far. It spares a short process the whole one.

    Merging never looks up bytes that the text lacks, so the counts are the same.
    """

    def __init__(self) -> None:
        self._allowance = _ALLOWANCE
        self._words: set[bytes] = set()
        self._ranks: dict[bytes, int] = {}
        self._encoding: Encoding | None = None

    def covering(self, text: str) -> "Encoding | None":
        """None once the whole encoding is the better bargain."""
        self._allowance -= 2 * len(text)
        if self._allowance < 0:
            return None
        # Surrogates are mended as tiktoken mends them.
        data = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
        words = set(_UP_TO_AN_EDGE.findall(data)) - self._words
        self._allowance -= sum(len(word) * min(len(word) // 2, _LONGEST_TOKEN) for word in words)
        if self._allowance < 0:
            return None
        parts = {
            word[start:end]
            for word in words
            for start in range(len(word))
            for end in range(start + 1, min(start + _LONGEST_TOKEN, len(word)) + 1)
        }
        ranks = _ranks()
        if new := {part: ranks[part] for part in parts if part in ranks and part not in self._ranks}:
            self._ranks = self._ranks | new
            self._encoding = _encoding(self._ranks)
            self._allowance -= _SMALL_BUILD + 5 * len(self._ranks)
        self._words |= words
        return self._encoding


_excerpt = Excerpt()


def load() -> "Encoding":
    """The encoding. Call it early, in a thread, to hide its loading time."""
    with _loading:
        return _build()


def is_loaded() -> bool:
    return _build.cache_info().currsize > 0


def count(text: str) -> int:
    """Exact, unless one word or run of blanks is over 32,768 characters: that is counted in parts."""
    return int(Count(text, aside=len(text) > _WINDOW)) if text else 0


class Count:
    """A text's tokens. A second thread counts them `aside` while the caller works on, and `int()` counts the rest."""

    def __init__(self, text: str, *, aside: bool = True) -> None:
        self._text, self._total, self._is_zeroed = text, 0, False
        self._parts: list[tuple[int, str, Future[int] | None]] = []
        if not is_loaded():
            with _loading:
                excerpt = None if is_loaded() else _excerpt.covering(text)
            if excerpt:
                self._total = sum(len(excerpt.encode_ordinary(window)) for window in _windows(text))
                return
        if len(text) < (_SMALL if aside else _NUMEROUS):
            self._total = _count_plainly(text)
            return
        data = text.encode(errors="surrogatepass")
        if text.isascii() or not _joins_digits(text, data):
            # Every run of one to three ASCII digits is one token, whatever the digits.
            data, self._is_zeroed = data.translate(_ZEROED), True
        for times, part in _parts(_by_line(data)):
            future = _hand_over(part, wake=not self._parts) if aside and len(part) > _SMALL else None
            self._parts.append((times, part, future))

    def __int__(self) -> int:
        """Counts what repeats once. That is less work than the other thread's way, but needs the interpreter."""
        started: list[tuple[int, Future[int]]] = []
        for times, run in self._unstarted(started):
            self._total += times * sum(map(_count_plainly, _windows(_text(run))))
        self._total += sum(times * future.result() for times, future in started)
        return self._total

    def _unstarted(self, started: "list[tuple[int, Future[int]]]") -> Iterator[Run]:
        """Takes parts back from the end, until it meets the other thread."""
        while self._parts:
            times, part, future = self._parts.pop()
            if future and not future.cancel():
                started.append((times, future))
            elif self._is_zeroed and len(part) >= _NUMEROUS:
                yield from ((times * more, run) for more, run in _by_number(part.encode(errors="surrogatepass")))
            elif part:
                yield times, part.encode(errors="surrogatepass")

    def is_under(self, floor: int) -> bool:
        """Waits for the count only if the text's start leaves a doubt."""
        words = self._text[: 20 * floor].encode("ascii", "ignore").translate(_ALPHANUMERIC, b"'").split(None, floor)
        return len(words) < floor and int(self) < floor  # no token holds parts of two words


def _count_plainly(text: str) -> int:
    return len(load().encode_ordinary(text))


@cache
def _counter() -> "ThreadPoolExecutor":
    """One lasting thread: tiktoken lets go of the interpreter, and each thread must warm its own matcher."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "refold-count")


if hasattr(os, "register_at_fork"):
    # A child has no other thread: none to count, and none to finish loading.
    os.register_at_fork(after_in_child=_counter.cache_clear)
    os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


def _hand_over(text: str, *, wake: bool) -> "Future[int] | None":
    """None if there is no thread to be had. `wake` lets it start now, not at the interpreter's next switch."""
    started = threading.Event()

    def work() -> int:
        started.set()
        return _count_plainly(text)

    try:
        future = _counter().submit(work)
    except RuntimeError:
        return None
    if wake:
        started.wait(_WAKING)
    return future


def _parts(runs: Iterable[Run]) -> Iterator[tuple[int, str]]:
    """In ever smaller parts. Between parts the other thread waits for the interpreter, and at the last, the caller."""
    ordered = sorted(runs, key=lambda run: len(run[1]))
    left = sum(len(run) for _, run in ordered)
    while ordered:
        times, run = ordered.pop()
        part = ""
        for window, equal in groupby(_windows(_text(run))):
            repeats = sum(1 for _ in equal)
            # A full window may be a piece of one enormous word, which must stay apart.
            if repeats > 1 or len(window) == _WINDOW:
                yield from [(times, part), (times * repeats, window)]
                part = ""
            elif len(part := part + window) > min(left // 4, _LARGEST_PART):
                yield times, part
                part = ""
            left -= len(window) * repeats
        yield times, part


def _by_line(data: bytes) -> Iterator[Run]:
    """Most line feeds end a token. The others are hidden meanwhile, behind a byte that UTF-8 never uses."""
    start, lines = 0, Counter[bytes]()
    while start < len(data):  # a batch at a time, to bound the memory
        end = found.end() if (found := _LINE_END.search(data, start + _BATCH)) else len(data)
        if end - start > 2 * _BATCH:  # such as a tree, none of whose lines starts a token
            yield 1, data[start:end]
        else:
            batch = _OPEN_LINE_END.sub(b"\xff", data[start : end - bool(found)]).split(b"\n")
            if not found:
                yield 1, batch.pop().replace(b"\xff", b"\n")
            first = b"" if start or not batch else batch.pop(0) + b"\n"  # it may start with any character
            yield 1, first.replace(b"\xff", b"\n")
            lines.update(batch)
        start = end
        if len(lines) > _MOST_DISTINCT or not found:
            yield from ((times, run.replace(b"\xff", b"\n")) for times, run in _by_frequency(lines, b"\n"))
            if len(lines) > _FEW_REPEATS * lines.total():
                break
            lines.clear()
    yield 1, data[start:]


def _by_number(zeroed: bytes) -> Iterator[Run]:
    """No token crosses a number."""
    *pieces, tail = zeroed.replace(b"000", b"1").replace(b"00", b"1").replace(b"0", b"1").split(b"1")
    counts = Counter(pieces)
    yield 1, tail
    if bare := counts.pop(b"", 0):  # two ones in a row would be one token
        yield bare, b"1"
    yield from _by_frequency(counts, b"1")


def _by_frequency(pieces: Counter[bytes], ending: bytes) -> Iterator[Run]:
    """The pieces that occur equally often, joined."""
    groups = defaultdict(list)
    for piece, times in pieces.items():
        groups[times].append(piece)
    return ((times, ending.join(group) + ending) for times, group in groups.items())


def _text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def _joins_digits(text: str, data: bytes) -> bool:
    """A numeral such as ½ joins the digits beside it. Unassigned may be one in a later Unicode."""
    others = set(data.translate(None, _ASCII).decode(errors="surrogatepass"))
    numerals = "".join(sorted(each for each in others if unicodedata.category(each) in ("Nd", "Nl", "No", "Cn")))
    return bool(numerals and re.search(f"[{numerals}](?:[0-9]|(?<=[0-9].))", text))


def _windows(text: str) -> Iterator[str]:
    start, edgeless = 0, ""
    while len(text) - start > _WINDOW:
        window = text[start : start + _WINDOW]
        if window != edgeless and (edge := _LAST_TOKEN_EDGE.match(window)):
            window = window[: edge.end()]
        else:
            edgeless = window
        yield window
        start += len(window)
    yield text[start:]

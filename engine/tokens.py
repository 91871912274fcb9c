"""Exact o200k_base token counts, from the vocabulary shipped in the package."""

import os
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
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
# The sizes below which finding repeats costs more than it saves: of lines, between numbers, of words.
_SMALL, _NUMEROUS, _WORDY = 600, 4000, 8000
_OPEN_LINE_END = re.compile(rb"\n(?![ \t]*+[!-.0-~])")  # a token may go on past it
# A space after any other blank: a control character or one of Unicode's spaces.
_OTHER_BLANK = re.compile(rb" (?<=[\x0b\x0c\x1c-\x1f\x80-\x8a\x9f\xa0\xa8\xa9\xaf] )")
_BATCH, _MOST_PIECES = 1 << 20, 150_000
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
    """A text's tokens, counted `aside` by a second thread while the caller works on. `int()` finishes the count."""

    def __init__(self, text: str, *, aside: bool = True) -> None:
        self._text, self._total = text, 0
        self._parts: list[tuple[int, str, Future[int] | None]] = []
        if not is_loaded():
            with _loading:
                excerpt = None if is_loaded() else _excerpt.covering(text)
            if excerpt:
                self._total = sum(len(excerpt.encode_ordinary(window)) for window in _windows(text))
                return
        parts: Counter[str] = Counter()
        for times, run in _distinct(text):
            for window in _windows(run):
                parts[window] += times
        for part in sorted(parts, key=len, reverse=True):
            is_handed = aside and len(part) > _SMALL
            self._parts.append((parts[part], part, _hand_over(part, wake=not self._parts) if is_handed else None))

    def __int__(self) -> int:
        while self._parts:  # from the end, to meet the other thread
            times, part, future = self._parts.pop()
            self._total += times * (_count_plainly(part) if future is None or future.cancel() else future.result())
        return self._total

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
    os.register_at_fork(after_in_child=_counter.cache_clear)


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


def _distinct(text: str) -> Iterator[tuple[int, str]]:
    """Shorter texts, each with a factor, whose tokens add up to this one's. What repeats is in them once."""
    if len(text) < _SMALL:
        yield 1, text
        return
    data = text.encode(errors="surrogatepass")
    if not text.isascii() and _joins_digits(text, data):
        runs = _by_line(data)
    else:  # every run of one to three ASCII digits is one token, whatever the digits
        runs = _cut(_by_line(data.translate(_ZEROED)), _by_number, _NUMEROUS)
    del data
    for times, run in _cut(runs, _by_word, _WORDY):
        yield times, run.decode(errors="surrogatepass")


def _cut(runs: Iterable[Run], cutter: Callable[[bytes], Iterable[Run]], smallest: int) -> Iterator[Run]:
    for times, run in runs:
        for more, part in cutter(run) if len(run) >= smallest else [(1, run)]:
            yield times * more, part


def _by_line(data: bytes) -> Iterator[Run]:
    """Most line feeds end a token. The others are hidden meanwhile, behind a byte that UTF-8 never uses."""
    data = _OPEN_LINE_END.sub(b"\xff", data)
    first, last = data.find(b"\n") + 1, data.rfind(b"\n") + 1
    lines = ((times, b"\n".join(group) + b"\n") for times, group in _tallies(data, b"\n", first, last - 1))
    for times, run in chain([(1, data[:first] + data[last:])], lines):
        yield times, run.replace(b"\xff", b"\n")


def _by_number(zeroed: bytes) -> Iterator[Run]:
    """No token crosses a number."""
    data = zeroed.replace(b"000", b"1").replace(b"00", b"1").replace(b"0", b"1")
    tail = data.rfind(b"1") + 1
    yield 1, data[tail:]
    for times, group in _tallies(data, b"1", 0, tail - 1):
        if b"" in group:  # two ones in a row would be one token
            group.remove(b"")
            yield times, b"1"
        yield times, b"1".join([*group, b""])


def _by_word(data: bytes) -> Iterator[Run]:
    """No token crosses from a word into the space after it. Spaces after another blank are hidden meanwhile."""
    if _OTHER_BLANK.search(data):
        yield 1, data
        return
    data = data.replace(b"  ", b"\xff\xff")
    for blank in (b"\xff", b"\n", b"\t", b"\r"):
        data = data.replace(blank + b" ", blank + b"\xff")
    first, last = max(data.find(b" "), 0), max(data.rfind(b" "), 0)
    words = ((times, b" " + b" ".join(group)) for times, group in _tallies(data, b" ", first + 1, last))
    for times, run in chain([(1, data[:first] + data[last:])], words):
        yield times, run.replace(b"\xff", b" ")


def _tallies(data: bytes, separator: bytes, start: int, stop: int) -> Iterator[tuple[int, list[bytes]]]:
    """The pieces from `start` to the separator at `stop`, by how often they occur. Batches bound the memory."""
    pieces: Counter[bytes] = Counter()
    while start <= stop:
        end = data.find(separator, min(start + _BATCH, stop))
        pieces.update(data[start:end].split(separator))
        start = end + 1
        if len(pieces) > _MOST_PIECES or start > stop:
            groups = defaultdict(list)
            for piece, times in pieces.items():
                groups[times].append(piece)
            yield from groups.items()
            pieces = Counter()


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

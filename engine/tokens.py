"""Exact o200k_base token counts, from the vocabulary shipped in the package."""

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
    from tiktoken import Encoding

LABEL = "approx (o200k)"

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
_SMALL = 600  # characters; below this, finding repeats costs more than it saves
_WORDY = 20_000  # bytes; the same, for words
# A space after any other blank: a control character or one of Unicode's spaces.
_OTHER_BLANK = re.compile(rb" (?<=[\x0b\x0c\x1c-\x1f\x80-\x8a\x9f\xa0\xa8\xa9\xaf] )")
_BATCH, _MOST_PIECES = 1 << 20, 150_000
_PARALLEL = 500_000  # characters; a new thread must warm its own matcher first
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
    if not text:
        return 0
    if not is_loaded():
        with _loading:
            excerpt = None if is_loaded() else _excerpt.covering(text)
        if excerpt:
            return _count_plainly(text, excerpt)
    if len(text) < _SMALL:
        return len(load().encode_ordinary(text))
    # Every run of one to three ASCII digits is one token, whatever the digits, and no token
    # crosses it. So the pieces between numbers can be counted once each.
    marked = text.encode(errors="surrogatepass").translate(_ZEROED)
    marked = marked.replace(b"000", b"1").replace(b"00", b"1").replace(b"0", b"1")
    tail = marked.rfind(b"1") + 1
    if marked[tail:] and _touches_numeral(marked[tail:]):
        return _count_plainly(text)
    total = _count_by_word(marked[tail:])
    for pieces in _tallies(marked, b"1", 0, tail - 1):
        total += pieces.total()
        pieces.pop(b"", None)
        if not text.isascii() and any(map(_touches_numeral, pieces)):
            return _count_plainly(text)
        for times, group in _by_frequency(pieces):
            total += times * (_count_by_word(b"1".join(group) + b"1") - len(group))
    return total


def _count_by_word(data: bytes) -> int:
    """No token crosses from a word into the space after it, so each distinct word can be counted once too."""
    if len(data) < _WORDY or _OTHER_BLANK.search(data):
        return _count_plainly(_text(data))
    # Hide the spaces that follow another blank, behind a byte that UTF-8 never uses.
    data = data.replace(b"  ", b"\xff\xff")
    for blank in (b"\xff", b"\n", b"\t", b"\r"):
        data = data.replace(blank + b" ", blank + b"\xff")
    first, last = data.find(b" "), data.rfind(b" ")
    if first == last:
        return _count_plainly(_text(data.replace(b"\xff", b" ")))
    runs = [(1, data[:first]), (1, data[last:])]
    for words in _tallies(data, b" ", first + 1, last):
        runs += [(times, b" " + b" ".join(group)) for times, group in _by_frequency(words)]
    return sum(times * _count_plainly(_text(run.replace(b"\xff", b" "))) for times, run in runs)


def _tallies(data: bytes, separator: bytes, start: int, stop: int) -> Iterator[Counter[bytes]]:
    """The pieces from `start` to the separator at `stop`, a batch at a time to bound the memory."""
    pieces: Counter[bytes] = Counter()
    while start <= stop:
        end = data.find(separator, min(start + _BATCH, stop))
        pieces.update(data[start:end].split(separator))
        start = end + 1
        if len(pieces) > _MOST_PIECES or start > stop:
            yield pieces
            pieces = Counter()


def _by_frequency(pieces: Counter[bytes]) -> Iterable[tuple[int, list[bytes]]]:
    groups = defaultdict(list)
    for piece, times in pieces.items():
        groups[times].append(piece)
    return groups.items()


def _text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def _touches_numeral(piece: bytes) -> bool:
    """A numeral such as ½ joins the digits beside it. Unassigned may be one in a later Unicode."""
    if piece.isascii():
        return False
    text = _text(piece)
    return any(unicodedata.category(edge) in ("Nd", "Nl", "No", "Cn") for edge in (text[0], text[-1]))


def _count_plainly(text: str, encoding: "Encoding | None" = None) -> int:
    encode = (encoding or load()).encode_ordinary
    # Equal windows are those of one enormous run, which is the slowest text to merge.
    runs = ((window, sum(1 for _ in equal)) for window, equal in groupby(_windows(text)))

    def of_run(run: tuple[str, int]) -> int:
        return len(encode(run[0])) * run[1]

    if len(text) < _PARALLEL:
        return sum(map(of_run, runs))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2) as pool:  # tiktoken lets go of the interpreter while it works
        return sum(pool.map(of_run, runs))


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

"""Exact o200k_base token counts, from the vocabulary shipped in the package."""

import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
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

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_SMALL = 600  # characters; below this, finding repeats costs more than it saves
_BATCH = 1 << 20
_WINDOW = 32_768  # tiktoken overflows its stack on one enormous word or run of spaces
_LAST_TOKEN_EDGE = re.compile(r"(?s:.*)(?:[!-~](?= )|[a-zA-Z](?=[\n\",.:/])|[!-/:-~](?=[0-9])|[0-9](?=[\0-/:-~]))")
_loading = threading.Lock()


def vocabulary() -> list[bytes]:
    import zstandard

    packed = (Path(__file__).parent / "data" / "o200k_base.zst").read_bytes()
    return zstandard.decompress(packed).split(b"\xff\xfe")


@cache
def _build() -> "Encoding":
    from tiktoken import Encoding

    tokens = vocabulary()
    ranks = dict(zip(tokens, range(len(tokens)), strict=True))
    return Encoding("o200k_base", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})


def load() -> "Encoding":
    """The encoding. Call it early, in a thread, to hide its loading time."""
    with _loading:
        return _build()


def is_loaded() -> bool:
    return _build.cache_info().currsize > 0


def count(text: str) -> int:
    """Exact, unless one word or run of blanks is over 32,768 characters: that is counted in parts."""
    if len(text) < _SMALL:
        return len(load().encode_ordinary(text)) if text else 0
    # Every run of one to three ASCII digits is one token, whatever the digits, and no token
    # crosses it. So the pieces between numbers can be counted once each.
    marked = text.encode(errors="surrogatepass").translate(_ZEROED)
    marked = marked.replace(b"000", b"1").replace(b"00", b"1").replace(b"0", b"1")
    pieces: Counter[bytes] = Counter()
    start, tail = 0, marked.rfind(b"1") + 1
    while start < tail:
        end = marked.find(b"1", min(start + _BATCH, tail - 1))
        pieces.update(marked[start:end].split(b"1"))
        start = end + 1
    total = pieces.total()
    pieces.pop(b"", None)
    if not text.isascii() and any(map(_touches_numeral, [*pieces, marked[tail:]])):
        return _count_plainly(text)
    by_frequency = defaultdict(list)
    for piece, times in pieces.items():
        by_frequency[times].append(piece)
    for times, group in by_frequency.items():
        total += times * (_count_plainly(_text(b"1".join(group) + b"1")) - len(group))
    return total + _count_plainly(_text(marked[tail:]))


def _text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def _touches_numeral(piece: bytes) -> bool:
    """A numeral such as ½ joins the digits beside it. Unassigned may be one in a later Unicode."""
    if piece.isascii():
        return False
    text = _text(piece)
    return any(unicodedata.category(edge) in ("Nd", "Nl", "No", "Cn") for edge in (text[0], text[-1]))


def _count_plainly(text: str) -> int:
    encode = load().encode_ordinary
    return sum(len(encode(window)) for window in _windows(text))


def _windows(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _WINDOW:
        edge = _LAST_TOKEN_EDGE.match(text, start, start + _WINDOW)
        end = edge.end() if edge else start + _WINDOW
        yield text[start:end]
        start = end
    yield text[start:]

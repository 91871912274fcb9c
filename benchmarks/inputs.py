"""Made-up output of any size: repetitive, where lines differ only in numbers, or distinct, where their words do."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import StringIO
from itertools import count, product
from string import ascii_lowercase

_STAMP = "run00000"
_WORDS = ["".join(parts) for parts in product("bdklmnprst", "aeiou", "dlmnrstv", "aeiou", ["", "n", "r", "x"])]
_fresh = count(1)


@dataclass(frozen=True)
class Output:
    text: str
    command: str
    kind: str

    def unseen(self) -> "Output":
        """The same but for one word, so that no store or cache has it."""
        return replace(self, text=self.text.replace(_STAMP, f"run{next(_fresh):05}", 1))


Word = Callable[[str], str]  # takes the word that repetitive output has in that place


def _log(word: Word, chance: random.Random) -> Iterator[str]:
    for n in count():
        clock = f"2026-03-02T{n // 36_000 % 24:02}:{n // 600 % 60:02}:{n // 10 % 60:02}.{n * 97 % 1000:03}Z"
        path, took = f"/{word('api')}/{word('orders')}/{chance.randrange(10**6)}", chance.randrange(5, 90)
        if n % 5000 == 12:
            yield f"{clock} ERROR POST {path} failed: connection refused\n"
        yield f"{clock} INFO GET {path} user={word('guest')} status=200 took {took}ms\n"


def _records(word: Word, chance: random.Random) -> Iterator[str]:
    for n in count():
        record = {
            "id": n,
            "title": f"{word('renew')} {word('the')} {word('lease')}",
            "state": "failed" if n % 5000 == 12 else chance.choice(["open", "closed"]),
            "owner": {"login": word("guest"), "admin": n % 3 == 0},
            "url": f"https://example.com/{word('api')}/{word('orders')}/{n}",
            "amount": chance.randrange(10**5) / 100,
        }
        yield json.dumps(record) + ",\n"


def _diff(word: Word, chance: random.Random) -> Iterator[str]:
    for n in count():
        path = f"src/{word('orders')}/{word('part')}_{n}.py"
        blobs, start = f"{chance.getrandbits(28):07x}..{chance.getrandbits(28):07x}", n % 90 + 1
        header = f"diff --git a/{path} b/{path}\nindex {blobs} 100644\n--- a/{path}\n+++ b/{path}\n"
        calls = [(sign, word("plus" if sign == "+" else "add")) for sign in "   -+   "]
        lines = [f"{sign}    {word('total')} = {call}({word('net')}, {word('tax')})\n" for sign, call in calls]
        yield f"{header}@@ -{start},7 +{start},7 @@\n{''.join(lines)}"


def _hits(word: Word, chance: random.Random) -> Iterator[str]:
    for n in count():
        path = f"src/services/{word('orders')}/{word('handler')}_{n}.py"
        for line in sorted(chance.sample(range(1, 900), 6)):
            yield f"{path}:{line}:    {word('total')} = charge({word('order')}, {word('card')})\n"


def _snapshot(word: Word, chance: random.Random) -> Iterator[str]:
    yield "- main [ref=e1]:\n"
    for n in count(1):
        yield (
            f'  - row [ref=e{n}0]:\n    - cell "{word("renew")} {word("the")} {word("lease")}" [ref=e{n}1]\n'
            f'    - cell "{chance.randrange(10**5) / 100}" [ref=e{n}2]\n    - cell [ref=e{n}3]:\n'
            f'      - link "{word("open")}" [ref=e{n}4] [cursor=pointer]:\n        - /url: /{word("orders")}/{n}\n'
        )


_FORMATS = {
    "log": (_log, "docker logs api"),
    "json": (_records, "curl https://example.com/orders"),
    "diff": (_diff, "git diff"),
    "listing": (_hits, "grep -rn charge src"),
    "page": (_snapshot, "browser snapshot"),
}


def make(kind: str, size: int, *, distinct: bool) -> Output:
    """Whole entries, of at most `size` bytes together."""
    entries, command = _FORMATS[kind]
    chance, parts, room = random.Random(size), [], size - len(_STAMP) - 4
    word = (lambda _: _WORDS[int(chance.random() * len(_WORDS))]) if distinct else str
    for entry in entries(word, chance):
        if (room := room - len(entry)) < 0:
            break
        parts.append(entry)
    text = "".join(parts)
    if kind == "json":
        text = f"[\n{text[:-2]}\n]\n"
    before = {"log": "user=", "json": '"title": "', "diff": "\n+    ", "listing": "charge(", "page": 'cell "'}[kind]
    return Output(text.replace(before, before + _STAMP, 1), command, kind)


_CURL, _HEADER = "curl https://example.com", "--- a/a\n+++ b/a\n"
# A command, and what it prints: an opening, each entry, and a closing. `n` counts, and `w` is a word of its own.
AWKWARD = {
    "pairs": (_CURL, "[", "[{n}.5,{d}],", "[0,0]]"),
    "ids": (_CURL, '{"data":[', '{{"id":{n}}},', "{}]}"),
    "strings": (_CURL, "[", '"{w}",', '""]'),
    "keys": (_CURL, "{", '"{w}":{d},', '"":0}'),
    "json-lines": (_CURL, "", '{{"a":{n}}}\n', ""),
    "literals": ("python a.py", "[", "{{'id': {n}, 'ok': True}}, ", "{}]"),
    "added-lines": ("git diff", f"{_HEADER}@@ -0,0 +1,99999999 @@\n", "+{w}\n", ""),
    "hunks": ("git diff", _HEADER, "@@ -{n} +{n} @@\n-{w}\n+b\n", ""),
    "paths": ("find a", "", "a/{w}\n", ""),
    "tree": ("tree", ".\n", "├── {w}\n", ""),
    "csv": ("psql --csv", "a,b,c\n", "{d},{n},{d}\n", ""),
    "html": (_CURL, "<!doctype html>", "<p>{w}", ""),
    "snapshot": ("browser snapshot", "- main [ref=e0]:\n", '  - link "{w}" [ref=e{n}]\n', ""),
    "words": ("make", "", "{w}\n", ""),
    "numbers": ("make", "", "{n}\n", ""),
    "errors": ("make", "", "error: {w}\n", ""),
    "emoji": ("make", "🚀", "INFO job {w} is done\n", ""),
    "redraws": ("make", "a\nb\n", "{d}%\r", "\n"),
}


def awkward(shape: str, size: int) -> Output:
    command, opening, entry, closing = AWKWARD[shape]
    text, words = StringIO(newline=""), map("".join, product(ascii_lowercase, repeat=5))
    for n, word in enumerate(words):
        if (size := size - text.write(entry.format(n=n, w=word, d=n * n % 97))) <= 0:
            break
    return Output(opening + text.getvalue() + closing, command, "")

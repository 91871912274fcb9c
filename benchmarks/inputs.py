"""Made-up output of any size: repetitive, where lines differ only in numbers, or distinct, where their words do."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, product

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


_FORMATS = {
    "log": (_log, "docker logs api"),
    "json": (_records, "curl https://example.com/orders"),
    "diff": (_diff, "git diff"),
    "listing": (_hits, "grep -rn charge src"),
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
    before = {"log": "user=", "json": '"title": "', "diff": "\n+    ", "listing": "charge("}[kind]
    return Output(text.replace(before, before + _STAMP, 1), command, kind)

"""Input made to hurt, at any size. tests/engine/test_hostile.py tries it small, and tests/slow/hostile.py large."""

import base64
import json
import random

from ways_support import failing_run

RUN = failing_run(100)
HEADER = '[refold log 900→20 tokens, 2 lines · full text: expand("c_0123456789ab")]\n'


def repeated(unit, before="", after=""):
    return lambda size: before + unit * (size // len(unit.encode(errors="replace"))) + after


def numbered(form, before="", after=""):
    """`form` takes a counter, and a word that differs each time."""

    def make(size):
        words = random.Random(0).randbytes(size // len(form) * 4).translate(bytes(range(97, 113)) * 16).decode()
        times = size // len(form.format(size // 50, "x" * 4))
        return before + "".join(form.format(n, words[4 * n : 4 * n + 4]) for n in range(times)) + after

    return make


def noise(size):
    return random.Random(0).randbytes(size)


def nested(opening, middle, closing):
    return lambda size: opening * (depth := size // len(opening + closing)) + middle + closing * depth


DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n"
# Each takes a size in bytes. Bytes that are not UTF-8 are `surrogateescape` characters.
INPUTS = {
    "one line of words": numbered("job {} {} is done; ", RUN, f"\n{RUN}"),
    "one line of base64": lambda size: f"{RUN}{base64.b64encode(noise(size * 3 // 4)).decode()}\n{RUN}",
    "one word": repeated("a", RUN, f"\n{RUN}"),
    "one number": repeated("7", RUN, f"\n{RUN}"),
    "one line of alarms": repeated("error.log ", RUN, f"\n{RUN}"),
    "one line of emoji": repeated("😀", RUN, f"\n{RUN}"),
    "spaces": repeated(" "),
    "spaces in a run": repeated(" ", RUN, RUN),
    "empty lines": repeated("\n", RUN, RUN),
    "one-letter lines": repeated("a\nb\nc\na\n", RUN, RUN),
    "redraws": numbered("{}% {}\r", RUN, f"\n{RUN}"),
    "backspaces": repeated("ab\b", RUN, f"\n{RUN}"),
    "unfinished escapes": repeated("\x1b]0;\x1b[1;", RUN, f"\n{RUN}"),
    "only errors": numbered("ERROR job {} failed in {}\n"),
    "only failing tests": numbered("FAILED tests/test_a.py::test_{}_{} - assert 1 == 2\n"),
    "only diagnostics": numbered("src/{1}.c:{0}:5: error: unknown name '{1}'\n"),
    "one endless trace": numbered('  File "app/{1}.py", line {0}, in {1}\n', "Traceback (most recent call last):\n"),
    "deepening indents": lambda size: "".join(f"{' ' * n}Error: level {n}\n" for n in range(int((2 * size) ** 0.5))),
    "nested arrays": nested("[", "1", "]"),
    "nested objects": nested('{"a":', "1", "}"),
    "records nested almost too deeply": repeated('{"a":[' * 200 + "1" + "]}" * 200 + ",", "[", "{}]"),
    "JSON in strings in JSON": lambda size: in_strings(size),
    "one JSON string": repeated("line\\n", '[{"log": "', '"}]'),
    "one JSON number": repeated("9", "[1, 2, ", "]"),
    "JSON keys that all differ": numbered('{{"{1}{0}": {0}}},', "[", "{}]"),
    "tiny JSON documents": repeated('{"a":1}'),
    "unclosed JSON": repeated('{"a": [1, 2,\n'),
    "a hunk that promises too much": repeated("+x\n", f"{DIFF}@@ -1,999999999999 +1,999999999999 @@\n"),
    "diff headers alone": repeated(DIFF),
    "tiny hunks": numbered("@@ -{0} +{0} @@\n-{1}\n+{0}\n", DIFF),
    "one deep path": repeated("a/", "src/a.py\n" * 200, "b.py\n"),
    "invalid UTF-8": repeated("caf\udce9 \udcff\udcfe ok\n", RUN, RUN),
    "random bytes": lambda size: noise(size).replace(b"\0", b" ").decode(errors="surrogateescape"),
    "encoded surrogates": repeated("half \udced\udca0\udc80 ok\n", RUN, RUN),
    "escaped surrogates": numbered('{{"id": {0}, "name": "\\ud800{1}", "\\udc80": "\\u0000"}},', "[", "{}]"),
    "NULs": repeated("ok\0\n", RUN),
    "our gaps": repeated("… 5 passing tests, lines 1-5\n… the line above, 999999999999 more times\n", RUN, RUN),
    "our gaps in JSON": repeated('{"…": "… 9 more records, pointer /0-9", "$json": "[2]{a:int}"},', "[", "{}]"),
    "our headers": repeated(HEADER),
    "unfinished headers": repeated("[refold log 900", RUN, RUN),
    "special tokens": repeated("<|endoftext|>\n", RUN, RUN),
}
# Ways to ask, as options of the engine.
ASKS = {
    "no hint": {},
    "a failing run": {"command": "pytest", "exit_code": 1},
    "safe": {"command": "make", "level": "safe"},
    "items on a budget": {"command": "grep -rn x", "budget": 200},
}


def in_strings(size):
    text = json.dumps([{"id": n} for n in range(20)])
    while len(text) * 2 < size:
        text = json.dumps({"body": text})
    return text

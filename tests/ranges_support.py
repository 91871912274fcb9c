"""What must hold of the ranges that any result reports: they cover its original, and say what its view does."""

import json
import re

from refold.engine import terminal, view

LINES = ("test", "build", "lint", "install", "log", "ci", "text")
CITES = re.compile(r"… (?:[^…\n]*?, )?(?:lines? (\d+)(?:-(\d+))?|pointer \S)")
# What a dense form writes another way: escapes, a CI system's markup, and the words of a diff's or a log's header.
RESPELLED = re.compile(
    r"&#?\w+;|\\+u....|\\.|\^\[\[[\d;]*[mK]|^.*\r(?!$)|^(?:diff|index|rename|Binary files|---|\+\+\+) .*|^.* mode \d+$",
    re.M,
)
WORD = re.compile(r"[^\W_]{3,}")


def parts(text, spans):
    return [text[start:end] for start, end in spans]


def members_in(part):
    """Of an array, an object or a stream, by the commas and line feeds outside all brackets."""
    part = terminal.strip_escapes(part)
    part = json.loads(f'"{part}"') if re.match(r'[^"]*\\"', part) else part
    part, count = re.sub(r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' """, "0", part, flags=re.X), 1
    while count:
        part, count = re.subn(r"[\[{(][^][{}()]*[]})]", "0", part)
    return len(re.split(r",\s*|(?<!:)\n\s*", part))


def check_ranges(text, result):
    shown, omitted, gaps = result.ranges
    edges = [edge for span in sorted(shown + omitted) for edge in span]
    assert (edges[0], edges[-1], edges[1:-1:2]) == (0, len(text), edges[2::2])
    assert all(start < end for start, end in shown + omitted)
    assert not omitted or result.omitted
    assert omitted or not result.omitted or result.kind == "diff"  # whose headers may hold nothing to leave out

    # All that is reported as shown is in the view.
    in_view, unescaped = set(WORD.findall(RESPELLED.sub(" ", result.text))), set(WORD.findall(result.text))
    for part in parts(text, shown) if result.omitted else ():
        words = set(WORD.findall(RESPELLED.sub(" ", terminal.strip_escapes(part)))) - in_view - unescaped
        assert not {word for word in words if word not in result.text and word not in ("null", "true", "false")}

    # Every gap that cites a place has ranges, which lie there.
    by_start = {result.text.index(view.GAP, *gap.place): gap for gap in gaps}
    for cited in CITES.finditer(result.text):
        if cited[0] in text:
            continue
        assert cited.start() in by_start, cited[0]
        spans = by_start[cited.start()].omitted
        if cited[1] and result.kind != "json":
            first, last = (text.count("\n", 0, edge) + 1 for edge in (spans[0][0], spans[-1][1] - 1))
            assert int(cited[1]) <= first <= last <= int(cited[2] or cited[1]), cited[0]
        if counted := re.match(r"… (\d+) (?:more )?(?:record|item|string|number|key)", cited[0]):
            assert sum(map(members_in, parts(text, spans))) == int(counted[1]), cited[0]

    # No line that the view has is reported as omitted.
    if result.kind in (*LINES, "diff"):
        lines = terminal.strip_escapes(text).split("\n")
        given = set(result.text.split("\n"))
        lost = {line for line in set(lines) & given if len(line) > 12} - set(
            terminal.strip_escapes("".join(parts(text, shown))).split("\n")
        )
        assert not lost

"""Cut a unified diff into files, hunks and the text between them. The parts cover it exactly."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from refold.engine import terminal

# Anchored on a line feed, not on ^, so that the search skips ahead in C.
_START = r"diff --(?:git|cc|combined) |(?:diff -[^\n]*\n)?--- [^\n]*\n\+\+\+ [^\n]*\n@@ -\d"
_FILE_HERE = re.compile(_START)
_NEXT_FILE = re.compile(rf"\n(?={_START})")
_HEADER = re.compile(
    r"(?:diff (?P<command>.*)\n)?"
    r"(?P<facts>(?:(?:index|(?:old |new |new file |deleted file )?mode|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)|Binary files) .*\n)*+)"
    r"(?:--- (?P<old>.*)\n\+\+\+ (?P<new>.*)\n)?"
)
_HUNK = re.compile(r"@@ -\d{1,12}(?:,(\d{1,12}))? \+\d{1,12}(?:,(\d{1,12}))? @@.*\n")
_MERGE_HUNK = re.compile(r"@(@{2,64}) -[-+\d, ]+@\1.*\n")
_HUNK_END = re.compile(r"\n(?![-+ \\])")
_LOOSE_HUNK_END = re.compile(r"\n(?![-+ \\\n]|\r\n)")
_BINARY_PATCH = re.compile(r"GIT binary patch\n(?:(?:literal|delta) \d+\n(?:[A-Za-z][!-~]+\n)*+\n?){1,2}")
_MOVED = re.compile(r"(?m)^(?:rename|copy) from (.*)\n(?:rename|copy) to (.*)")
_SIDE = re.compile(r'^("?)[abciow12]/')
_COLOURED = re.compile(r"(?m)^\x1b")
_CRLF_HEADER = re.compile(r"(?m)^(?:diff -|@@+ -).*?(\r*)$")
_NO_FILE = ("/dev/null", "None")  # the second is mcp-server-git's
SAMPLE = 1 << 16


class Hunk(NamedTuple):
    text: str  # from its @@ line
    line: int
    length: int  # in lines
    added: int
    deleted: int


@dataclass(slots=True)
class File:
    header: str
    line: int
    old: str  # as printed, quotes included, without a/ and b/
    path: str
    facts: str  # git's extended header lines
    hunks: list[Hunk] = field(default_factory=list)
    binary_patch: str = ""
    last_line: int = 0
    added: int = 0
    deleted: int = 0
    is_merge: bool = False
    is_complete: bool = True  # every hunk holds as many lines as it says

    @property
    def in_tree(self) -> str | None:
        """The path below the two folders that `diff -r` compares. None for any other diff."""
        below = self.path.partition("/")[2]
        return below if below and not self.facts and self.old != self.path and self.old.endswith(below) else None

    @property
    def body(self) -> str:
        return self.binary_patch or "".join([hunk.text for hunk in self.hunks])

    @property
    def body_line(self) -> int:
        return self.line + self.header.count("\n")


class Between(NamedTuple):
    """A commit message, a mail's header, or whatever else is not a file's diff."""

    text: str
    line: int


Part = File | Between


def clean(text: str) -> str:
    """Without what a terminal or an editor added. Escapes and CRs in the files' own lines stay."""
    if "\x1b" in text and _COLOURED.search(text, 0, SAMPLE):
        text = terminal.strip_escapes(text).removeprefix("\r")
    if "\r" in text and (header := _CRLF_HEADER.search(text)) and header[1]:
        text = text.replace(f"{header[1]}\n", "\n").removesuffix("\r")
    return text if text.endswith("\n") else f"{text}\n"


def next_file(text: str, position: int = 0) -> int | None:
    if _FILE_HERE.match(text, position):
        return position
    found = _NEXT_FILE.search(text, position)
    return found.end() if found else None


def parse(text: str) -> list[Part]:
    """`text` comes from `clean`."""
    parts: list[Part] = []
    position, line = 0, 1
    while (start := next_file(text, position)) is not None:
        if start > position:
            parts.append(Between(text[position:start], line))
            line += text.count("\n", position, start)
        file, position = _read_file(text, start, line)
        parts.append(file)
        line = file.last_line + 1
    if position < len(text):
        parts.append(Between(text[position:], line))
    return parts


def _read_file(text: str, position: int, line: int) -> tuple[File, int]:
    header = _HEADER.match(text, position)
    assert header
    file = File(header[0], line, *_names(header), header["facts"])
    position, line = header.end(), file.body_line
    if patch := _BINARY_PATCH.match(text, position):
        file.binary_patch, position = patch[0], patch.end()
        line += patch[0].count("\n")
    while not patch and text.startswith("@@", position) and (hunk := _read_hunk(text, position, line, file)):
        file.hunks.append(hunk)
        file.added += hunk.added
        file.deleted += hunk.deleted
        position += len(hunk.text)
        line += hunk.length
    file.last_line = line - 1
    return file, position


def _read_hunk(text: str, start: int, line: int, file: File) -> Hunk | None:
    head = _HUNK.match(text, start)
    if not head:
        return _read_merge_hunk(text, start, line, file)
    old, new = int(head[1] or 1), int(head[2] or 1)
    hunk = text[start : _end_of(_HUNK_END, text, head.end())]
    added, deleted, same = hunk.count("\n+"), hunk.count("\n-"), hunk.count("\n ")
    if same + deleted != old or same + added != new:
        # Either it has lost its blank context's spaces, or the next lines only look like its own.
        hunk, added, deleted, is_complete = _walk(text[start : _end_of(_LOOSE_HUNK_END, text, head.end())], old, new)
        file.is_complete &= is_complete
    return Hunk(hunk, line, hunk.count("\n"), added, deleted)


def _walk(candidate: str, old: int, new: int) -> tuple[str, int, int, bool]:
    """The hunk that has so many old and new lines, how many it adds and deletes, and whether all were there."""
    size, added, deleted = candidate.index("\n") + 1, 0, 0
    while size < len(candidate):
        sign = candidate[size]
        if sign != "\\":
            if (sign != "+" and not old) or (sign != "-" and not new):
                break
            if sign == "+":
                new, added = new - 1, added + 1
            elif sign == "-":
                old, deleted = old - 1, deleted + 1
            else:
                old, new = old - 1, new - 1
        size = candidate.index("\n", size) + 1
    return candidate[:size], added, deleted, old == new == 0


def _read_merge_hunk(text: str, start: int, line: int, file: File) -> Hunk | None:
    head = _MERGE_HUNK.match(text, start)
    if not head:
        return None
    file.is_merge = True
    hunk = text[start : _end_of(_HUNK_END, text, head.end())]
    signs = [row[: len(head[1])] for row in hunk.split("\n")[1:-1]]
    return Hunk(hunk, line, len(signs) + 1, sum("+" in sign for sign in signs), sum("-" in sign for sign in signs))


def _end_of(rule: re.Pattern[str], text: str, body: int) -> int:
    found = rule.search(text, body - 1)
    return found.end() if found else len(text)


def _names(header: re.Match[str]) -> tuple[str, str]:
    if " from " in header["facts"] and (moved := _MOVED.search(header["facts"])):
        return moved[1], moved[2]
    option, _, both = (header["command"] or "").partition(" ")
    if option in ("--cc", "--combined"):
        return both, both
    if option == "--git":
        if both == f"a/{(name := both[2 : len(both) // 2])} b/{name}":
            return name, name
        # A name may hold spaces, but here it stands twice.
        old, new = _without_sides(both[: len(both) // 2], both[len(both) // 2 + 1 :])
        if old == new:
            return old, new
    if header["old"] is None:
        return both, both
    old, new = (header[side].partition("\t")[0] for side in ("old", "new"))
    if old in _NO_FILE or new in _NO_FILE:
        old = new = _SIDE.sub(r"\1", new if old in _NO_FILE else old)
    return _without_sides(old, new)


def _without_sides(old: str, new: str) -> tuple[str, str]:
    left, right = _SIDE.match(old), _SIDE.match(new)
    if left and right and left[0] != right[0]:
        return left[1] + old[left.end() :], right[1] + new[right.end() :]
    return old, new

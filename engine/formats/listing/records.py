"""Output whose records have known fields but no header: `ls -l` and `git log`."""

import re

from .grid import Grid

LS_ROW = re.compile(
    r"([-dlcbps][-rwxsStT]{9}[.+@]?) +(\d+) +(\S+) +(\S+) +((?:\d+, +)?\d[\d.,]*[BKMGTP]?) "
    r"((?:\S+ +\d\d?|[ \d]\d\.? \S+) +(?:\d\d:\d\d|\d{4})|\d{4}-\d\d-\d\d(?: \d\d:\d\d\S*(?: [-+]\d{4})?)?) (.+)"
)
_LS_NAMES = ("mode", "links", "owner", "group", "size", "modified", "name")
COMMIT = re.compile(r"(?m)^commit ([0-9a-f]{4,64}\b.*)\n((?:[A-Z]\w{1,15}: .*\n)++)")
_STAT_LINE = re.compile(r"\n \S")
_BLANK_LINES = re.compile(r"\n(?: *\n)++")


def long_listing(text: str) -> str:
    rows: list[tuple[str, ...]] = []
    between: dict[int, list[str]] = {}
    for line in text.split("\n"):
        if row := LS_ROW.fullmatch(line):
            rows.append(row.groups())
        elif line:
            between.setdefault(len(rows), []).append(f"{line}\n")
    return Grid(_LS_NAMES, rows, {row: "".join(lines) for row, lines in between.items()}).write() if rows else text


def history(text: str) -> str:
    """A row for each commit, with its message below it."""
    opening, *parts = COMMIT.split(text)
    commits = [
        {"commit": id} | {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
        for id, lines in zip(parts[::3], (fields[:-1].split("\n") for fields in parts[1::3]), strict=True)
    ]
    if not commits or sum(map(len, commits)) != len(commits) + "".join(parts[1::3]).count("\n"):
        return text  # a field stands twice
    names = list(dict.fromkeys(name for commit in commits for name in commit))
    rows = [[commit.get(name, "") for name in names] for commit in commits]
    indent = "\n    " if _STAT_LINE.search(text) else "\n "
    messages = [_BLANK_LINES.sub("\n", f"\n{message}").replace("\n    ", indent)[1:] for message in parts[2::3]]
    return opening + Grid(names, rows, dict(enumerate(messages, 1))).write()

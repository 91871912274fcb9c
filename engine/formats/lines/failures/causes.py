"""Guesses which failures have one cause: their messages differ only in values, or their diffs make the same edit."""

import re
from collections import Counter

from ..dialects import reports

_VALUE = re.compile(
    r"'[^'\n]{0,200}'|\"[^\"\n]{0,200}\"|`[^`\n]{0,200}`|‘[^’\n]{0,200}’"
    r"|(?<![\w.-])(?![a-zA-Z]*+[ :,])(?:[\w.-]*+/[\w./-]+|[\w-]++\.\w[\w.]*|[^\W_]++_\w+)|\d\w*"
)
_PIECE = re.compile(r"\w+|[^\w\s]")
_NUMBER = re.compile(r"\d\w*")
_READ = 20_000  # characters of a message


def of(message: str) -> str:
    """Equal for messages with the same cause. A diff that keeps few of its words gives two values, not an edit."""
    old, new = _sides(message := message[:_READ])
    if old and new and sorted(old) != sorted(new):
        before, after = Counter(old), Counter(new)
        if (before & after).total() > ((before - after) | (after - before)).total() / 2:
            return _NUMBER.sub("0", edit(message))
    return " ".join(without_values(message).split())


def without_values(text: str) -> str:
    return _VALUE.sub("0", text)


def edit(message: str) -> str:
    """The words that a diff takes out and puts in, whatever stands around them."""
    old, new = map(Counter, _sides(message))
    return f"{' '.join(sorted(old - new))} → {' '.join(sorted(new - old))}"


def _sides(message: str) -> tuple[list[str], list[str]]:
    sides: dict[str, list[str]] = {"-": [], "+": []}
    for line in message.split("\n")[1:]:
        if (change := reports.CHANGE.match(line)) and change["sign"] in sides:
            sides[change["sign"]] += _PIECE.findall(line, change.end())
    return sides["-"], sides["+"]

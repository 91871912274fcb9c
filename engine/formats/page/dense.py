"""A snapshot with less punctuation and nothing omitted."""

import re

# Each rewrite is a pattern and its replacement, and then the same for the way back.
_PLAYWRIGHT = [
    # A snapshot of changes has `- ref=e9 [unchanged]` for a part that it leaves out.
    ((r" \[ref=(\w+)\]", r" ref=\1"), (r" ref=(?<!- ref=)(\w*e\d+)", r" [ref=\1]")),
    ((r" \[cursor=pointer\]", " cursor"), (r"(?<=\d) cursor\b", " [cursor=pointer]")),
    ((r"(?m)^( *+)- ", r"\1"), (r"(?m)^( *+)(?=.)", r"\1- ")),
]
_DEVTOOLS = [((r"(?m)^( +)uid=", r"\1"), (r"(?m)^( ++)(?=\d+_\d)", r"\1uid="))]


def write(snapshot: str) -> str:
    """Each rewrite is checked by undoing it, and is skipped if the page's own words look like its result."""
    for there, back in _DEVTOOLS if snapshot.startswith("uid=") else _PLAYWRIGHT:
        dense = re.sub(*there, snapshot)
        if re.sub(*back, dense) == snapshot:
            snapshot = dense
    return snapshot

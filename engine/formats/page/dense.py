"""A snapshot with less punctuation and nothing omitted."""

import re

from refold.engine.document import Reverted

# Pairs of a pattern and its replacement: the way there, and the way back.
_PLAYWRIGHT = (
    [(r"(?m)^( *+)- ", r"\1"), (r" \[ref=(\w+)\]", r" ref=\1"), (r" \[cursor=pointer\]", " cursor")],
    [(r"(?m)^( *+)(?=.)", r"\1- "), (r"(?<=\d) cursor\b", " [cursor=pointer]"), (r" ref=(\w*e\d+)", r" [ref=\1]")],
)
_DEVTOOLS = (
    [(r"(?m)^( +)uid=", r"\1")],
    [(r"(?m)^( ++)(?=\d+_\d)", r"\1uid=")],
)


def write(snapshot: str) -> str:
    """Checked by decoding. Raises Reverted."""
    there, back = _DEVTOOLS if snapshot.startswith("uid=") else _PLAYWRIGHT
    dense = _rewritten(snapshot, there)
    if _rewritten(dense, back) != snapshot:
        raise Reverted("the page's own words look like the dense form")
    return dense


def _rewritten(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text

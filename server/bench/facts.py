"""Whether a view still shows a fact: a few strings that a reader must find together, in one block.

A block is a few adjacent lines with no gap among them but library frames,
read with the headings that they stand under.
"""

import re
from collections.abc import Iterator, Sequence

from refold.engine import terminal, view

Fact = Sequence[str]

_ADJACENT = 8
_DIFF_MARKS = "+-@"  # in a diff, these set a line under its file as indentation would
_TABLE_HEADER = re.compile(r"\[\d+[^\]]*\]\{")
_WITHIN_A_STACK = re.compile(rf"{view.GAP} \d+ library frames?, line")
_LEGEND = re.compile(r"@\S+=\[")


def lost(facts: Sequence[Fact], shown: str, kind: str = "text") -> list[Fact]:
    blocks = list(_blocks(terminal.strip_escapes(shown).split("\n"), kind)) if facts else []
    return [fact for fact in facts if not _is_in_one(fact, blocks)]


def _is_in_one(fact: Fact, blocks: list[str]) -> bool:
    for part in map(_flat, fact):
        # Line 12 is not found in line 120.
        before, after = r"(?<!\d)" if part[:1].isdigit() else "", r"(?!\d)" if part[-1:].isdigit() else ""
        whole = re.compile(before + re.escape(part) + after)
        blocks = [block for block in blocks if part in block and whole.search(block)]
    return bool(blocks)


def _blocks(lines: list[str], kind: str) -> Iterator[str]:
    """The block that ends at each line."""
    marks = " \t" + _DIFF_MARKS if kind == "diff" else " \t"
    headings: list[tuple[int, str]] = []
    adjacent: list[str] = []
    opening = table = ""
    for line in lines:
        if not (flat := _flat(line)):
            opening = ""
            continue
        is_gap, depth = flat.startswith(view.GAP), len(line) - len(line.lstrip(marks))
        while headings and headings[-1][0] >= depth and not is_gap:
            headings.pop()
        adjacent = [*adjacent[1 - _ADJACENT :], flat]
        yield "\n".join([opening, table, *(heading for _, heading in headings), " ".join(adjacent)])
        if is_gap:
            adjacent = adjacent if _WITHIN_A_STACK.match(flat) else [flat]
        else:
            headings.append((depth, flat))
            opening = opening or (flat if kind == "listing" else "")
            if _TABLE_HEADER.search(flat):
                table = flat
            elif _LEGEND.match(flat):
                table += f"\n{flat}"


def _flat(text: str) -> str:
    return " ".join(terminal.strip_escapes(text).split())

"""Prints for a person, with users' text made safe for a terminal."""

import re
import sys

# Control codes, line and paragraph separators, marks that reorder text, and bytes that were not UTF-8.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def for_terminal(text: str) -> str:
    r"""With each character that a terminal would act on spelled out, such as `\x1b`. Tabs and line feeds stay."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """As `for_terminal`, for a table's cell: tabs and line feeds are spelled out too."""
    return for_terminal(text).replace("\n", r"\n").replace("\t", r"\t")


def complain(message: object) -> None:
    print(for_terminal(f"refold: {message}"), file=sys.stderr)


def size(count: int) -> str:
    unit, name = next((pair for pair in ((1 << 30, "GiB"), (1 << 20, "MiB")) if count >= pair[0]), (1 << 10, "KiB"))
    return f"{count / unit:.1f} {name}"

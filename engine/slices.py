"""Parts of an original, as `expand` returns them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Slice:
    lines: str | None = None
    grep: str | None = None
    context: int = 0
    pointer: str | None = None
    page: int | None = None


def cut(text: str, id: str, wanted: Slice, *, paged: bool = True) -> str:
    """Raises BadSlice."""
    if wanted.lines:
        first, _, last = wanted.lines.partition("-")
        return "\n".join(text.split("\n")[int(first) - 1 : int(last or first)]) + "\n"
    return text

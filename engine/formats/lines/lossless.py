"""The lossless level: exact repeats are written once, and the result is checked by decoding."""

from refold.engine import view
from refold.engine.document import Fold, Reverted
from . import repeats


def fold(text: str) -> Fold:
    lines = text.removesuffix("\n").split("\n")
    dense, places, position = [], [], 0
    for start, end, period in repeats.find(lines, at_least=2):
        marker = view.repeat(period, (end - start) // period - 1)
        if sum(len(line) + 1 for line in lines[start + period : end]) > 2 * len(marker):
            dense += [*lines[position : start + period], marker]
            places += [*range(position + 1, start + period + 1), 0]
            position = end
    dense += lines[position:]
    places += range(position + 1, len(lines) + 1)
    if _decode(dense, len(lines)) != lines:
        raise Reverted("the text holds lines that read like refold's own marks")
    return Fold("\n".join(dense) + "\n", omitted=False, lossless=1, places=places)


def _decode(dense: list[str], most: int) -> list[str]:
    lines: list[str] = []
    for line in dense:
        period, times = (line.startswith(view.GAP) and view.read_repeat(line)) or (0, 0)
        lines += lines[-period:] * min(times, max(most - len(lines), 0) // period + 1) if period else [line]
    return lines

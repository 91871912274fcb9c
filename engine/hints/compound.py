"""Tells a run's lines from a file's, where one command printed both. In doubt, a line is the file's."""

import re

from .. import terminal
from ..options import Origin
from . import origin, printed
from .commands import Beside

_MARGIN = 3  # lines; a file's last ones may look like a run's
_SHORTEST_RUN = 20  # lines


def exact_lines(text: str, before: Beside | None, after: Beside | None) -> tuple[range, ...]:
    """The lines that may have been printed before and after the run. Empty if the run cannot be found."""
    lines = terminal.resolve(text).split("\n")[: text.count("\n") + (not text.endswith("\n"))]
    start = _most_lines(lines, before, printed.OPENING) if before else 0
    end = len(lines) - (_most_lines(lines[start:][::-1], after, printed.VERDICT) if after else 0)
    run = lines[start:end]
    if len(run) < _SHORTEST_RUN or origin.of("\n".join(run)) < Origin.PRINTED:
        return ()
    # A runner indents the source that it quotes. A client may put all of stderr after the file.
    if any(origin.DECLARATION.match(line) for line in run if line[:1] not in " \t#"):
        return ()
    return tuple(each for each in (range(start), range(end, len(lines))) if each)


def _most_lines(lines: list[str], beside: Beside, landmark: re.Pattern[str]) -> int:
    """How many of the first lines can be the file's at most. `landmark` finds the run's nearest line."""
    limits = [len(lines) if beside.most_lines is None else min(beside.most_lines, len(lines))]
    # The file may hold a look-alike of either, so the farthest one counts.
    limits += [at + 1 for at, line in enumerate(lines) if line == beside.separator][-1:]
    if beside.is_written:
        limits += [at + 1 for at, line in enumerate(lines) if landmark.match(line)][-1:]
        others = (at for at in reversed(range(len(lines))) if lines[at] and not origin.is_printed_line(lines[at]))
        limits.append(next(others, len(lines)) + 1 + _MARGIN)
    return min(limits)

"""Describes each line that a view may show, by features that hold for any tool."""

import re
from dataclasses import dataclass

from ..failures.findings import Finding
from ..read.run import Run
from . import failures, likeness, looks, places
from .candidates import Candidates
from .columns import Columns, Words

_READ = 300  # characters of a line
_LETTERS = re.sub(rb"[^a-z_\n\x80-\xff]", b" ", bytes(range(256)).lower())


@dataclass(frozen=True)
class Described:
    """Each list and column has an entry for each candidate, in order."""

    lines: list[int]
    words: list[Words]
    columns: Columns


def describe(run: Run, findings: list[Finding], candidates: Candidates) -> Described:
    if not (lines := candidates.lines):
        return Described([], [], {})
    bodies = list(map(run.body, lines))
    starts = "\n".join([body[:_READ] for body in bodies]).encode(errors="replace")
    letters = starts.translate(_LETTERS).split(b"\n")
    words = list(map({each: tuple(each.split()) for each in set(letters)}.__getitem__, letters))
    columns = looks.describe(run, lines, bodies) | likeness.describe(run, candidates, bodies, words)
    columns |= places.describe(run, candidates, findings) | failures.describe(run, findings, lines)
    return Described(lines, words, columns)

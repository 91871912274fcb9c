"""`expand`'s grep: numbered lines with their context, in bounded time whatever the pattern."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import prod

from ..document import BadSlice

_LONGEST_PATTERN = 1_000
_MOST_REPEATS = 50_000  # the regex library unrolls counted repeats as it compiles, where no timeout applies
_SECONDS, _SECONDS_PER_CHARACTER, _SECONDS_PER_LINE = 2.0, 2e-7, 0.5
_SECONDS_PER_CALL = 5e-5  # for starting a search, which a text of many tiny values must not be refused for
_LONG_LINE = 2_000  # characters; a longer line is shown only around its matches
_AROUND, _MOST_PLACES = 200, 20

_BATCH, _SECONDS_PER_BATCH = 48, 0.01  # lines that one search rules out together

# What may match in a line alone, yet not among its neighbours: text anchors, look-arounds, possessive repeats.
_NEEDS_ITS_OWN_LINE = re.compile(r"\\[AZzGKBRX]|\(\?(?!:|i[:)])|\(\*|[*+?}]\+")
_COUNTED_REPEAT = re.compile(r"([\w\].])?\{\s*([0-9][0-9\s]*)[,}]")


class Finder:
    """Finds a regular expression, and the same characters taken literally, as when copied from a view."""

    def __init__(self, pattern: str, characters: int) -> None:
        import regex

        if len(pattern) > _LONGEST_PATTERN:
            raise BadSlice(f"a grep pattern may have up to {_LONGEST_PATTERN:,} characters, not {len(pattern):,}")
        if _repeats(pattern) > _MOST_REPEATS:
            raise BadSlice("the grep pattern's counted repeats are too large: use + or * for them")
        self._literal = pattern
        self._is_plain = set(pattern).isdisjoint(r".^$*+?{}[]\|()")
        self._in_batches = not _NEEDS_ITS_OWN_LINE.search(pattern)
        self.advice = "" if "(?i" in pattern else "grep is case-sensitive: (?i) at the start ignores case."
        try:
            self._compiled = regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
        except Exception as error:  # its parser raises several kinds
            self._compiled, self._is_plain = regex.compile(regex.escape(pattern), cache_pattern=False), True
            self.advice = f"It was taken literally, as it is not a regular expression: {error}."
        allowed = _SECONDS + characters * _SECONDS_PER_CHARACTER
        self._deadline, self._cpu_deadline = time.monotonic() + allowed, time.thread_time() + allowed

    def matches(self, line: str) -> bool:
        self._cpu_deadline += _SECONDS_PER_CALL
        return bool(self.rows([line], range(1)))

    def rows(self, lines: list[str], span: range) -> list[int]:
        literal = self._literal
        if self._is_plain:
            return [row for row in span if literal in lines[row]]
        with _bounded():
            batches = (span[start : start + _BATCH] for start in range(0, len(span), _BATCH))
            rows = (row for batch in batches if self._may_match(lines[batch.start : batch.stop]) for row in batch)
            return [row for row in rows if literal in lines[row] or self._search(lines[row])]

    def _may_match(self, lines: list[str]) -> bool:
        """A search with a time limit costs far more to start than to run over one line."""
        if not self._in_batches or len(lines) == 1 or self._literal in (text := "\n".join(lines)):
            return True
        limit = min(self._seconds_left(), _SECONDS_PER_BATCH)
        try:
            return self._compiled.search(text, concurrent=False, timeout=limit) is not None
        except TimeoutError:  # the pattern runs on across lines
            self._in_batches = False
            return True

    def _search(self, line: str) -> object:
        if len(line) > _LONG_LINE:
            return self._compiled.search(line, concurrent=True, timeout=self._seconds_left())
        # Giving up the interpreter's lock for each line would mean waiting for it behind every busy thread.
        return self._compiled.search(line, concurrent=False, timeout=min(self._seconds_left(), _SECONDS_PER_LINE))

    def places(self, line: str) -> list[int]:
        """Where the first few matches start."""
        with _bounded():
            found = islice(self._compiled.finditer(line, timeout=self._seconds_left()), _MOST_PLACES + 1)
            return [match.start() for match in found] or [max(line.find(self._literal), 0)]

    def _seconds_left(self) -> float:
        """Of our own CPU time, so that a busy machine stops no sound pattern. That clock is slow to read."""
        if (left := self._deadline - time.monotonic()) <= _SECONDS_PER_LINE:
            if (left := self._cpu_deadline - time.thread_time()) <= 0:
                raise TimeoutError
            self._deadline = time.monotonic() + left
        return left


@contextmanager
def _bounded() -> Iterator[None]:
    try:
        yield
    except (TimeoutError, MemoryError):
        raise BadSlice("the grep pattern takes too long: make it simpler, or narrow the search with lines") from None


def _repeats(pattern: str) -> int:
    """At least as many as are unrolled: a count after a group may multiply every other."""
    counts = [(single, int("".join(count.split())) or 1) for single, count in _COUNTED_REPEAT.findall(pattern)]
    return (sum(n for single, n in counts if single) or 1) * prod(n for single, n in counts if not single)


def numbered(lines: list[str], spans: list[range], finder: Finder, context: int) -> str:
    """As `grep -n` prints them: `12:` marks a match, `13-` its context and `--` a jump."""
    shown: list[str] = []
    following = 0  # the first row that has not been shown
    for span in spans:
        hits = finder.rows(lines, span)
        is_hit = set(hits)
        for hit in hits:
            start, stop = max(hit - context, span.start, following), min(hit + context + 1, span.stop)
            if context and shown and start > following:
                shown.append("--\n")
            for row in range(start, stop):
                line = lines[row] if len(lines[row]) <= _LONG_LINE else _clipped(lines[row], row, finder)
                shown.append(f"{row + 1}{':' if row in is_hit else '-'}{line}\n")
            following = stop
    return "".join(shown)


def _clipped(line: str, row: int, finder: Finder) -> str:
    places, shown, end = finder.places(line), "", 0
    for place in places[:_MOST_PLACES]:
        start = max(place - _AROUND, end)
        shown += ("…" if start > end else "") + line[start : (end := place + 2 * _AROUND)]
    more = f", the first {_MOST_PLACES} matches" if len(places) > _MOST_PLACES else ""
    return f'{shown}{"…" if end < len(line) else ""} [{len(line):,} characters{more}; all of it: lines="{row + 1}"]'

"""A user's patterns for lines that must always show, with bounds on the time that they take."""

import math
import re
import time
from collections.abc import Sequence

_MOST, _LONGEST, _MOST_REPEATS = 20, 500, 10_000
_SECONDS, _SECONDS_PER_LINE = 0.5, 2e-5


def checked(value: object) -> tuple[str, ...]:
    """One pattern or a list. Raises ValueError, saying what is expected, for any that would be slow to compile."""
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list | tuple) or len(listed) > _MOST or not all(isinstance(p, str) and p for p in listed):
        raise ValueError(f"a list of up to {_MOST} regular expressions")
    for pattern in listed:
        repeats = math.prod(int(count) or 1 for count in re.findall(r"\{\s*(\d+)", pattern[:_LONGEST]))
        if len(pattern) > _LONGEST or repeats > _MOST_REPEATS or re.search(r"\(\?\w*x", pattern):
            raise ValueError(f"patterns of up to {_LONGEST} characters, without the x flag or very large repeats")
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"valid regular expressions ({error})") from None
    return tuple(listed)


def found(patterns: Sequence[str], lines: Sequence[str]) -> list[int]:
    """Which of the lines a pattern finds. Raises TimeoutError, which lets the whole text through."""
    import regex

    wanted = list(map(regex.compile, patterns))
    end = time.thread_time() + _SECONDS + _SECONDS_PER_LINE * len(lines) * len(patterns)
    matches = ((each.search(line, timeout=max(end - time.thread_time(), 0)) for each in wanted) for line in lines)
    return [index for index, own in enumerate(matches) if any(own)]

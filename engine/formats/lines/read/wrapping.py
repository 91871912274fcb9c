"""Takes off what is around a tool's own lines: a CI system's markup and timestamps, and a task runner's prefixes."""

import re
from collections import Counter
from itertools import groupby

from refold.engine import alarms
from ..dialects import ci
from ..dialects.multiplexers import PREFIXES
from ..dialects.rule import TIMESTAMP

_STAMP = re.compile(rf"(?m)^(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t)?\ufeff?{TIMESTAMP}(?: \d\d[OE][ +]| |$)")
_SPELLED_COLOUR = re.compile(r"\^\[(?=\[[0-9;]*[mK])")  # as gh prints an escape
_NOT_A_TASK = re.compile(r"(?i)(?:info|debug|trace|not(?:ic)?e|log|verbose|npm|make|go|ok|pass\w*|test .*)\b|[\d:.]{5}")
_ENDS = 8000  # characters, in which a CI system is looked for


def system_of(text: str) -> ci.System | None:
    ends = text[:_ENDS] + text[max(_ENDS, len(text) - _ENDS) :]
    return next((system for system in ci.SYSTEMS.values() if any(sign in ends for sign in system.signs)), None)


def without_markup(text: str) -> str:
    """The text, with real escapes for spelled ones. Line numbers do not move."""
    for sign, markup in ci.MARKUP.items():
        text = re.sub(markup, "", text) if sign[0] in text and sign in text else text  # one character is found faster
    text = _SPELLED_COLOUR.sub("\x1b", text) if "^" in text else text
    return text.replace("\r\r\n", "\n") if "\r" in text else text


def is_stamped(lines: list[str], *, is_a_run: bool) -> bool:
    """Whether a CI system put the time before each line. A service log's times are evidence, and stay."""
    sample = [line for line in lines[:: len(lines) // 300 + 1] if line]
    if not any(_STAMP.match(line) for line in sample[len(sample) // 2 :][:5]):
        return False
    bodies = [line[stamp.end() :] for line in sample if (stamp := _STAMP.match(line))]
    if len(bodies) < max(5, (0.5 if is_a_run else 0.8) * len(sample)):
        return False
    framing = sum(not body.strip() or body.startswith(("$ ", "+ ")) for body in bodies)
    levels = (re.search(r"\d:\d+:\d|\b(?:TRACE|DEBUG|INFO)\b|level=", body[:70]) is not None for body in bodies)
    return is_a_run or (framing > 0.005 * len(bodies) and sum(levels) < 0.3 * len(bodies))


def unstamped(text: str) -> str:
    first = _STAMP.search(text)
    if not first or not re.fullmatch(r"\ufeff?[\d:.TZ -]+", first[0]):
        return _STAMP.sub("", text)
    # Several times faster than the general pattern, for stamps that all have the first one's form.
    form = re.sub(r"\d+", "[0-9]++", re.escape(first[0].strip("\ufeff ")))
    return re.sub(f"\n\ufeff?{form} ?", "\n", "\n" + text)[1:]


def prefix_of(lines: list[str]) -> re.Pattern[str] | None:
    """The prefix that many of the lines have, if a few tasks share it."""
    sample = [line[:120] for line in lines[:: len(lines) // 100 + 1] if line]
    for prefix, least_share in ((re.compile(pattern), share) for pattern, share, _ in PREFIXES.values()):
        if sum(map(bool, map(prefix.match, sample))) >= max(least_share * len(sample), 8):
            tasks = Counter(found["task"] for found in map(prefix.match, lines[:: len(lines) // 3000 + 1]) if found)
            named = sum(n for task, n in tasks.items() if not (_NOT_A_TASK.match(task) or alarms.is_raised(task)))
            if named >= max(0.9 * tasks.total(), 4 * len(tasks), 1):
                return prefix
    return None


def by_task(lines: list[str], prefix: re.Pattern[str]) -> tuple[list[str], list[int], list[int]]:
    """The lines without prefixes and with each task's together, where each came from, and where each task ends."""
    found = [(each["task"], each.end()) if each else ("", 0) for each in map(prefix.match, lines)]
    order: list[int] = []
    ends: dict[str, int] = {}
    for _, stretch in groupby(range(len(lines)), key=lambda index: bool(found[index][0]) or not lines[index]):
        tasks: dict[str, list[int]] = {}
        for index in stretch:
            tasks.setdefault(found[index][0], []).append(index)
        for task, own in tasks.items():
            order += own
            ends[task] = len(order) - 1
    return [lines[index][found[index][1] :] for index in order], order, sorted(ends.values())

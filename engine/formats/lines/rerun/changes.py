"""Compares two runs on their text. Only a runner's own timings, addresses and line numbers may differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .. import roles
from ..dialects import reports
from ..failures import parts
from ..failures.findings import Finding
from ..output import Output
from ..read import patterns
from ..read.run import Run
from ..roles import Role
from ..write.render import render

_MOST_SHOWN, _MOST_LINES = 12, 8  # new and changed findings; differing lines of each
_PLACED = roles.STACK + roles.PLACED + bytes([Role.NOTE, Role.PRELUDE])
_ADDRESS = re.compile(r"\b0x[0-9a-f]+")
_LEADING_NUMBER = re.compile(r"^(\W*+(?:[Ll]ine )?)\d+(?::\d+)?")


@dataclass
class Changes:
    unchanged: dict[Finding, None] = field(default_factory=dict)  # in order
    changed: list[Finding] = field(default_factory=list)
    new: list[Finding] = field(default_factory=list)
    gone: list[Finding] = field(default_factory=list)  # of the earlier run
    lines: list[int] = field(default_factory=list)  # that a view must show


def between(before: Output, now: Output) -> Changes:
    texts = {each: _steady(output.run, each) for output in (before, now) for each in output.findings}
    pairs = _same(before.findings, now.findings, texts)
    found, paired = Changes(dict.fromkeys(pairs)), set(pairs.values())
    waiting: dict[tuple[str, bool], list[Finding]] = defaultdict(list)
    for each in reversed(before.findings):
        if each not in paired:
            waiting[each.name or each.where, each.is_echo].append(each)
    is_shared = Counter(each.name for each in before.findings if not each.is_echo)  # tests may share a name
    for each in (each for each in now.findings if each not in pairs):
        olds = waiting[each.name or each.where, each.is_echo] if each.name or each.where else []
        old = next((old for old in olds[::-1][:50] if is_shared[each.name] == 1 or old.where == each.where), None)
        (found.changed if old else found.new).append(each)
        if len(found.changed) + len(found.new) <= _MOST_SHOWN and not each.is_echo:
            found.lines += [each.block.head, *(_differing(now, texts[old], texts[each]) if old else ())]
        if old:
            olds.remove(old)
    found.gone = sorted((each for olds in waiting.values() for each in olds), key=lambda each: each.block.start)
    settled = {line for each in pairs for line in range(each.block.start, each.block.end)}
    found.lines += (line for line in _replacing(before, now.run) if line not in settled)
    return found


def _same(old: list[Finding], new: list[Finding], texts: dict[Finding, dict[int, str]]) -> dict[Finding, Finding]:
    """The new findings that have an old one's text. With one more of a kind, nothing says which is the new one."""
    sides: dict[tuple[str, ...], tuple[list[Finding], list[Finding]]] = defaultdict(lambda: ([], []))
    for side, findings in enumerate((old, new)):
        for each in findings:
            sides[each.file, *texts[each].values()][side].append(each)
    pairs: dict[Finding, Finding] = {}
    for olds, news in sides.values():
        if len(news) <= len(olds):
            at = {each.line for each in news}
            pairs.update(zip(news, sorted(olds, key=lambda each: each.line not in at), strict=False))
    # A test that fails at another line may have got further. An edit above it moves its neighbours as far.
    moves = {each: (each.file, int(each.line or 0) - int(old.line or 0)) for each, old in pairs.items()}
    times = Counter(move for each, move in moves.items() if not each.is_echo)
    return {
        each: pairs[each]
        for each in new
        if each in pairs and not (each.name and moves[each][1] and times[moves[each]] < 2)
    }


def _steady(run: Run, finding: Finding) -> dict[int, str]:
    """Each of its lines, without what a runner changes from run to run."""
    block = finding.block
    said = {part.lines[0] for part in finding.parts if part.kind in parts.SAYING and not run.is_logged(block.head)}
    quoted = {line for part in finding.parts for line in part.lines[1:] if run.roles[line] not in roles.STACK}
    quoted.update(part.lines[0] for part in finding.parts if part.kind in (parts.SOURCE, parts.FAILING))
    steady = {}
    for line in range(block.start, block.end):
        role, text = run.roles[line], run.lines[line].strip() if line in said else run.body(line)
        if role == Role.TITLE and line == block.head:
            text = reports.MARKS.sub(lambda marks: "".join(filter(str.isupper, marks[0])), text)
        elif role == Role.GUTTER:
            text = _LEADING_NUMBER.sub(r"\1", text).replace(" ", "", text[:12].partition("|")[0].count(" "))
        elif role in _PLACED and line not in quoted:
            text = _without_position(_ADDRESS.sub("", text) if role in roles.STACK else text)
        if role not in (Role.BLANK, Role.RULE):
            steady[line] = reports.VOLATILE.sub("", text)
    return steady


def _without_position(text: str) -> str:
    if place := patterns.PLACE.search(text, 0, 600):
        return text[: place.end("file")] + text[place.end() :]
    return _LEADING_NUMBER.sub(r"\1", text)


def _differing(now: Output, old: dict[int, str], new: dict[int, str]) -> list[int]:
    """The likeliest of a finding's lines that it did not have before."""
    known = set(old.values())
    own = (line for line, text in new.items() if text not in known)
    return sorted(own, key=lambda line: -now.chances.get(line, 0))[:_MOST_LINES]


def _replacing(before: Output, now: Run) -> Iterator[int]:
    """For each line that the earlier view showed and that has gone, the new line between its old neighbours."""
    old, new = (list(map(run.body, range(len(run)))) for run in (before.run, now))
    gone, came = Counter(old) - Counter(new), Counter(new) - Counter(old)
    by_neighbours = defaultdict(list)
    for line, body in enumerate(new):
        if body and body in came:
            by_neighbours[_neighbours(now, line)].append(line)
    for line in filter(None, render(before.selector.select()).places):
        index = before.run.origin.index(line - 1)
        if old[index] in gone and (others := by_neighbours.get(_neighbours(before.run, index))):
            yield min(others, key=lambda other: abs(other - index))


def _neighbours(run: Run, line: int) -> tuple[str, ...]:
    return tuple(run.shapes[run.shape_of[each]] if 0 <= each < len(run) else "" for each in (line - 1, line + 1))

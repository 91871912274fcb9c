"""A block reduced to what identifies it: its name, its location and its message."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from .. import roles
from ..dialects import reports
from ..dialects.rule import FILE
from ..read import patterns
from ..read.run import Run
from ..roles import Role
from . import blocks, causes, parts
from .parts import Part

_SOURCE = re.compile(r"[;{]$| [-+=!]?= |\w\(|^[-+] |^(?:assert|return|import|from|def|class|with|for|if|@)\b")
_BARE_PLACE = re.compile(r"(?:[Ll]ine )?(?P<line>\d+)(?::\d+)?(?=:? )")  # its file is named on a line above
_SPLIT_PLACE = re.compile(rf"(?P<file>{FILE}): (?=.*? line (?P<line>\d+))")  # its line comes after the message
_FILE_HEADING = re.compile(rf"(?:FILE: |Line +)?(?P<file>{FILE}):?$")


@dataclass(slots=True, eq=False)
class Finding:
    block: blocks.Block
    parts: list[Part]
    place: Part | None = None  # the frame that locates it, unless its first line does
    name: str = ""  # of the failing test, if it is one
    file: str = ""
    line: str = ""
    heading: int | None = None  # the line above that names its file
    message: str = ""  # its exact lines, without the name and the place; empty for a test that is only named
    cause: str = ""  # equal for failures that seem to differ only in values: a guess, which proves nothing
    test: str = ""  # the end of its name, which is the same as it runs, in the report and in the summary
    is_echo: bool = False  # another finding says more of the same test

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else ""

    @property
    def gist(self) -> str:
        """Equal for findings that a list can stand for whole: with one message, or with diffs that make one edit."""
        return causes.edit(self.message) if " → " in self.cause else self.message

    @property
    def is_whole(self) -> bool:
        """Whether it reports on a failing test, rather than only naming one."""
        return bool(self.name and self.parts and self.message)


def find(run: Run) -> list[Finding]:
    """A whole job warns of much, so only the warnings of its failing steps are findings."""
    headings, cause_of = run.having(Role.PATH), cache(causes.of)
    is_wanted = run.steps.has_failing if run.steps.failing else lambda _: True
    found = (block for block in blocks.find(run, run.kind) if block.is_error or is_wanted(block.head))
    findings = [Finding(block, parts.split(run, block)) for block in found]
    for finding in findings:
        head, block = _locate(run, finding, headings), finding.block
        if block.is_report:
            name = reports.MARKS.sub("", head[:500])
            finding.name, _, head = name.partition(" - ") if "::" in name else (name, "", "")
            name, bracket, parameters = finding.name.partition("[")
            finding.test = reports.OWNER.sub("", name) + bracket + parameters
        finding.message = "\n".join([head.strip(), *_said(run, finding)]).strip()
        is_told_by_head = run.roles[block.head] in roles.PLACED and len(head) > 30
        # A report may repeat its test's name, which says nothing of the cause.
        told = finding.message.replace(finding.name, "") if len(finding.name) > 8 else finding.message
        finding.cause = cause_of(head if is_told_by_head else told)
    _mark_echoes(findings)
    return findings


def _locate(run: Run, finding: Finding, headings: list[int]) -> str:
    """Fills in the file and line. Returns the block's first line without them."""
    block, head, role = finding.block, run.body(finding.block.head), run.roles[finding.block.head]
    if block.is_diff and role != Role.HUNK and (hunk := re.search(r"\d+", run.body(block.head + 2))):
        finding.file, finding.line = head[4:].partition("\t")[0], hunk[0]
        return ""
    if role in roles.PLACED and (bare := _BARE_PLACE.match(head)):
        finding.line = bare["line"]
        if above := bisect_left(headings, block.head):
            finding.heading = headings[above - 1]
            named = _FILE_HEADING.match(run.body(finding.heading))
            finding.file = named["file"] if named else ""
        return head[bare.end() :]
    if role in roles.PLACED and (split := _SPLIT_PLACE.match(head, 0, 600)):
        finding.file, finding.line = split["file"], split["line"]
        return re.sub(r" line \d+(?:,? col(?:umn)? \d+)?", "", head[split.end() :], count=1)
    if (role in roles.PLACED or role == Role.FRAME) and (place := patterns.PLACE.search(head, 0, 600)):
        finding.file, finding.line = place["file"], place["line"]
        return head[: place.start()] + head[place.end() :]
    if ours := [part for part in finding.parts if part.kind == parts.FRAME]:
        finding.place = ours[-1] if parts.is_innermost_last(run, block, ours[0].lines[0]) else ours[0]
        if place := patterns.PLACE.search(run.body(finding.place.lines[0]), 0, 600):
            finding.file, finding.line = place["file"], place["line"]
    return head


def _said(run: Run, finding: Finding) -> list[str]:
    """The lines of its message, after the first."""
    if finding.block.is_error or run.kind == "log" or run.roles[finding.block.head] == Role.FRAME:
        saying = (part for part in finding.parts if part.kind in parts.SAYING)
        lines = (line for part in saying for line in (part.lines[-1:] if part.kind == parts.LABEL else part.lines))
        return [run.body(line).lstrip("|│^~ ") for line in lines]
    own = (run.body(part.lines[0]) for part in finding.parts if part.kind in (parts.ALARM, parts.MESSAGE, parts.CHANGE))
    return [line for line in own if not _SOURCE.search(line, 0, 200)]  # a warning may quote its source


def _mark_echoes(findings: list[Finding]) -> None:
    """A runner may name a test as it runs, in its report and in its summary. Tests may also share a name."""
    fullest: dict[str, Finding] = {}
    for each in findings:
        if each.name and (each.test not in fullest or len(each.parts) > len(fullest[each.test].parts)):
            fullest[each.test] = each
    for each in findings:
        if (other := fullest.get(each.test)) and other is not each:
            is_printed_again = (each.where, each.message) == (other.where, other.message)
            each.is_echo = is_printed_again or (not each.where and len(each.parts) * 2 <= len(other.parts))


def owners(run: Run, findings: list[Finding]) -> Sequence[int]:
    """For each line of the run, the number of its finding, or -1."""
    numbers = array("i", [-1]) * len(run)
    for number, block in enumerate(each.block for each in findings):
        numbers[block.start : block.end] = array("i", [number]) * (block.end - block.start)
    return numbers

"""A block reduced to what identifies it: its name, its location and its message."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

from refold.engine.options import Kind
from .. import roles
from ..dialects.rule import FILE
from ..read import patterns
from ..read.transcript import Transcript
from ..roles import Role
from . import blocks, parts
from .parts import Part

_MARKS = re.compile(
    r"^(?:[-_]{1,200} |[●✖✕✗✘×❌]\ufe0f? |\d+\) +|not ok \d*(?: -)? ?|\[gw\d+\] |\[ *\d+%\] |\[ *FAIL(?:ED)? *\] "
    r"|(?:FAIL(?:ED)?|ERROR|Failed)(?::|\s)\s*(?!at |coll)|test (?=\S+ \.\.\. ))+"
    r"|(?: (?:stdout )?[-_]{1,200}| [(\[]?\d[\d.]* ?m?s[)\]]?| (?:\.\.\. )?(?:FAILED|FAIL|ERROR)(?: +\[ *\d+%\])?)$"
)
_VALUE = re.compile(
    r"'[^']{0,200}'|\"[^\"]{0,200}\"|`[^`]{0,200}`|‘[^’]{0,200}’"
    r"|(?<![\w.-])(?:[\w.-]*+/[\w./-]+|\w++\.\w[\w.]*|[^\W_]++_\w+)|\d+"
)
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
    message: str = ""  # equal for the same failure; empty for a test that is only named
    family: str = ""  # equal for failures that differ only in values

    @property
    def is_whole(self) -> bool:
        """Whether it reports on a failing test, rather than only naming one."""
        return bool(self.name and self.parts and self.message)

    @property
    def test(self) -> str:
        """The end of its name, which a runner spells the same as it runs, in the report and in the summary."""
        name, bracket, parameters = self.name.partition("[")
        return re.split(r"::| [›>] |\.(?=test)", name)[-1] + bracket + parameters


def find(transcript: Transcript, kind: Kind) -> list[Finding]:
    headings = transcript.having(Role.PATH)
    without_values = cache(lambda message: _VALUE.sub("0", message))
    findings = []
    for block in blocks.find(transcript, kind):
        finding = Finding(block, parts.split(transcript, block))
        head = _locate(transcript, finding, headings)
        if block.is_report:
            finding.name, head = _MARKS.sub("", head[:500]), ""
            if "::" in finding.name:
                finding.name, _, head = finding.name.partition(" - ")
        elif kind == "log" and transcript.is_logged(block.head):
            head = re.sub(r"\d+", "0", head)  # of a process, a thread or a request
        finding.message = _message(transcript, finding, head, is_log=kind == "log")
        is_told_by_head = transcript.roles[block.head] in roles.PLACED and len(head) > 30
        finding.family = without_values(" ".join(head.split()) if is_told_by_head else finding.message)
        findings.append(finding)
    return findings


def _locate(transcript: Transcript, finding: Finding, headings: list[int]) -> str:
    """Fills in the file and line. Returns the block's first line without them."""
    block = finding.block
    head, role = transcript.body(block.head), transcript.roles[block.head]
    if role in roles.PLACED and (bare := _BARE_PLACE.match(head)):
        finding.line = bare["line"]
        if above := bisect_left(headings, block.head):
            finding.heading = headings[above - 1]
            named = _FILE_HEADING.match(transcript.body(finding.heading))
            finding.file = named["file"] if named else ""
        return head[bare.end() :]
    if role in roles.PLACED and (split := _SPLIT_PLACE.match(head, 0, 600)):
        finding.file, finding.line = split["file"], split["line"]
        return re.sub(r" line \d+(?:,? col(?:umn)? \d+)?", "", head[split.end() :], count=1)
    if (role in roles.PLACED or role == Role.FRAME) and (place := patterns.PLACE.search(head, 0, 600)):
        finding.file, finding.line = place["file"], place["line"]
        return head[: place.start()] + head[place.end() :]
    if ours := [part for part in finding.parts if part.kind == parts.FRAME]:
        finding.place = ours[-1] if parts.is_innermost_last(transcript, block, ours[0].lines[0]) else ours[0]
        if place := patterns.PLACE.search(transcript.body(finding.place.lines[0]), 0, 600):
            finding.file, finding.line = place["file"], place["line"]
    return head


def _message(transcript: Transcript, finding: Finding, head: str, *, is_log: bool) -> str:
    block = finding.block
    said = [transcript.body(part.lines[-1]).lstrip("|│^~ ") for part in finding.parts if part.kind in parts.SAYING]
    if not (block.is_error or len(head) < 12 or is_log or transcript.roles[block.head] == Role.FRAME):
        # A warning may quote its source, which differs each time.
        own = (transcript.body(part.lines[0]) for part in finding.parts if part.kind in (parts.ALARM, parts.MESSAGE))
        said = [line for line in own if not _SOURCE.search(line, 0, 200)]
    message = " ".join(" ".join([head, *said]).split())
    if said or block.is_report or "0x" in message:
        message = patterns.VOLATILE.sub("", message)
    # A report may repeat its test's name, which says nothing of the failure.
    return message.replace(finding.name, "") if len(finding.name) > 8 and " " not in finding.name else message

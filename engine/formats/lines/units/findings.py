"""A block reduced to what identifies it: its name, its location and its message."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

from .. import roles
from ..dialects.rule import FILE
from ..read import passing, patterns
from ..read.run import Run
from ..roles import Role
from . import blocks, parts
from .parts import Part

Key = tuple[str, str, str]
_MARKS = re.compile(
    r"^(?:[-_]{1,200} |[●✖✕✗✘×❌]\ufe0f? |\d+\) +|not ok \d*(?: -)? ?|\[gw\d+\] |\[ *\d+%\] |\[ *FAIL(?:ED)? *\] "
    r"|(?:FAIL(?:ED)?|ERROR|Failed)(?::|\s)\s*(?!at |coll)|test (?=\S+ \.\.\. ))+"
    r"|(?: (?:stdout )?[-_]{1,200}| [(\[]?\d[\d.]* ?m?s[)\]]?| (?:\.\.\. )?(?:FAILED|FAIL|ERROR)(?: +\[ *\d+%\])?)$"
)
_VALUE = re.compile(
    r"'[^']{0,200}'|\"[^\"]{0,200}\"|`[^`]{0,200}`|‘[^’]{0,200}’"
    r"|(?<![\w.-])(?:[\w.-]*+/[\w./-]+|[\w-]++\.\w[\w.]*|[^\W_]++_\w+)|\d+"
)
_SOURCE = re.compile(r"[;{]$| [-+=!]?= |\w\(|^[-+] |^(?:assert|return|import|from|def|class|with|for|if|@)\b")
_OWNER = re.compile(r"^.*(?:::| [›>] |\.(?=test)|ERROR (?:collecting|at \w+ of) )")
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
    test: str = ""  # the end of its name, which is the same as it runs, in the report and in the summary
    where: str = ""  # its file and line
    is_whole: bool = False  # it reports on a failing test, rather than only naming one

    @property
    def key(self) -> Key:
        """Equal for a report that is only printed again."""
        return self.name, self.where, self.message


def find(run: Run) -> list[Finding]:
    """A whole job warns of much, so only the warnings of its failing steps are findings."""
    if run.kind == "test":
        passing.absorb_unmarked(run)
    headings, without_values = run.having(Role.PATH), cache(lambda message: _VALUE.sub("0", message))
    is_wanted = run.steps.has_failing if run.steps.failing else lambda _: True
    found = (block for block in blocks.find(run, run.kind) if block.is_error or is_wanted(block.head))
    findings = [Finding(block, parts.split(run, block)) for block in found]
    first_with: dict[str, str] = {}
    for finding in findings:
        head, block = _locate(run, finding, headings), finding.block
        if block.is_report:
            name = _MARKS.sub("", head[:500])
            finding.name, _, head = name.partition(" - ") if "::" in name else (name, "", "")
            name, bracket, parameters = finding.name.partition("[")
            finding.test = _OWNER.sub("", name) + bracket + parameters
        elif run.kind == "log" and run.is_logged(block.head):
            head = re.sub(r"\d+", "0", head)  # of a process, a thread or a request
        finding.message = _message(run, finding, head)
        if block.is_diff:
            finding.message = _message_of_diff(run, finding, first_with)
        is_told_by_head = run.roles[block.head] in roles.PLACED and len(head) > 30
        finding.family = without_values(" ".join(head.split()) if is_told_by_head else finding.message)
        finding.where = f"{finding.file}:{finding.line}" * bool(finding.line)
        finding.is_whole = all((finding.name, finding.parts, finding.message))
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


def _message_of_diff(run: Run, diff: Finding, first_with: dict[str, str]) -> str:
    """An earlier diff's, if all its changes were seen. `first_with` gathers each change with its first message."""
    changes = [run.body(part.lines[0]) for part in diff.parts if part.kind == parts.MESSAGE]
    if changes and all(change in first_with for change in changes):  # a formatter makes a few changes everywhere
        return first_with[changes[0]]
    for change in changes:
        first_with.setdefault(change, diff.message)
    return diff.message


def _message(run: Run, finding: Finding, head: str) -> str:
    block = finding.block
    said = [run.body(part.lines[-1]).lstrip("|│^~ ") for part in finding.parts if part.kind in parts.SAYING]
    if not (block.is_error or len(head) < 12 or run.kind == "log" or run.roles[block.head] == Role.FRAME):
        # A warning may quote its source, which differs each time.
        own = (run.body(part.lines[0]) for part in finding.parts if part.kind in (parts.ALARM, parts.MESSAGE))
        said = [line for line in own if not _SOURCE.search(line, 0, 200)]
    message = " ".join(" ".join([head, *said]).split())
    if said or block.is_report or "0x" in message:
        message = patterns.VOLATILE.sub("", message)
    # A report may repeat its test's name, which says nothing of the failure.
    return message.replace(finding.name, "") if len(finding.name) > 8 and " " not in finding.name else message

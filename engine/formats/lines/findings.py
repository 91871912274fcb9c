"""A block reduced to what identifies it: its name, its location and its message."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from . import rules, trim
from .blocks import Block
from .roles import Role
from .sheet import Sheet

_MARKS = re.compile(
    r"^(?:[-_]{1,200} |[●✖✕✗✘×❌]\ufe0f? |\d+\) +|not ok \d*(?: -)? ?|\[gw\d+\] |\[ *\d+%\] |\[ *FAIL(?:ED)? *\] "
    r"|(?:FAIL(?:ED)?|ERROR)(?::|\s)\s*(?!at |coll))+"
    r"|(?: (?:stdout )?[-_]{1,200}| \(?\d[\d.]* ?m?s\)?| (?:\.\.\. )?(?:FAILED|FAIL|ERROR)(?: +\[ *\d+%\])?)$"
)
_VALUE = re.compile(
    r"'[^']{0,200}'|\"[^\"]{0,200}\"|`[^`]{0,200}`|‘[^’]{0,200}’"
    r"|(?<![\w.-])(?:[\w.-]*+/[\w./-]+|\w++\.\w[\w.]*)|\d+"
)
_SOURCE = re.compile(r"[;{]$| [-+=!]?= |\w\(|^[-+] |^(?:assert|return|import|from|def|class|with|for|if|@)\b")
_NUMBER = re.compile(r"\d+")


@dataclass(slots=True)
class Finding:
    reading: trim.Reading
    name: str = ""  # of the failing test, if it is one
    file: str = ""
    line: str = ""
    heading: int | None = None  # the line above that names its file
    message: str = ""  # equal for the same failure
    family: str = ""  # equal for failures that differ only in values

    @property
    def block(self) -> Block:
        return self.reading.block


def describe(sheet: Sheet, blocks: list[Block], *, is_log: bool) -> list[Finding]:
    headings = sheet.having(Role.PATH)
    families: dict[str, str] = {}
    findings = []
    for block in blocks:
        finding = Finding(trim.read(sheet, block))
        head = _locate(sheet, finding, headings)
        if block.is_report:
            finding.name = _MARKS.sub("", head[:500])
        if is_log and sheet.is_logged(block.head):
            head = _NUMBER.sub("0", head)  # of a process, a thread or a request
        finding.message = _message(sheet, finding, head, is_log=is_log)
        if finding.message not in families:
            families[finding.message] = _VALUE.sub("0", finding.message)
        finding.family = families[finding.message]
        findings.append(finding)
    return findings


def _locate(sheet: Sheet, finding: Finding, headings: list[int]) -> str:
    """Fills in the file and line. Returns the block's first line without them."""
    index, head = finding.reading.place, sheet.body(finding.block.head)
    if index is None:
        return head
    in_head = index == finding.block.head
    text = head if in_head else sheet.body(index)
    if in_head and sheet.roles[index] in b"Dd":
        if bare := rules.BARE_PLACE.match(text):
            finding.line = bare["line"]
            if above := bisect_left(headings, index):
                finding.heading = headings[above - 1]
                named = rules.FILE_HEADING.match(sheet.body(finding.heading))
                finding.file = named["file"] if named else ""
            return text[bare.end() :]
        if split := rules.SPLIT_PLACE.match(text, 0, 600):
            finding.file, finding.line = split["file"], split["line"]
            return rules.POSITION_IN_WORDS.sub("", text[split.end() :], count=1)
    if place := rules.PLACE.search(text, 0, 600):
        finding.file, finding.line = place["file"], place["line"]
        if in_head:
            return text[: place.start()] + text[place.end() :]
    return head


def _message(sheet: Sheet, finding: Finding, head: str, *, is_log: bool) -> str:
    block, payload = finding.block, finding.reading.message
    said = [] if block.is_report and payload else [head]
    if not (block.is_error or len(head) < 12 or is_log or sheet.roles[block.head] == Role.FRAME):
        # A warning may quote its source, which differs each time.
        payload = [i for i in payload if sheet.roles[i] not in b"gu" and not _SOURCE.search(sheet.body(i), 0, 200)]
    said += [sheet.body(index).lstrip("|│^~- " if sheet.roles[index] in b"gu" else "") for index in payload]
    message = " ".join(" ".join(said).split())
    if len(said) > 1 or block.is_report or "0x" in message:
        message = rules.VOLATILE.sub("", message)
    # A report may repeat its test's name, which says nothing of the failure.
    is_repeated = payload and len(finding.name) > 8 and " " not in finding.name
    return message.replace(finding.name, "") if is_repeated else message

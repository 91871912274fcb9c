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
_VALUE = re.compile(r"'[^']{0,200}'|\"[^\"]{0,200}\"|`[^`]{0,200}`|‘[^’]{0,200}’|(?<![\w.-])[\w.-]*+/[\w./-]+|\d+")
_NUMBER = re.compile(r"\d+")


@dataclass(slots=True)
class Finding:
    reading: trim.Reading
    name: str  # of the failing test, if it is one
    file: str
    line: str
    heading: int | None  # the line above that names its file
    message: str  # equal for the same failure
    family: str  # equal for failures that differ only in values

    @property
    def block(self) -> Block:
        return self.reading.block


def describe(sheet: Sheet, blocks: list[Block], *, is_log: bool) -> list[Finding]:
    headings = sheet.having(Role.PATH)
    families: dict[str, str] = {}
    findings = []
    for block in blocks:
        reading = trim.read(sheet, block)
        head = sheet.body(block.head)
        file, line, heading = "", "", None
        if reading.place is not None:
            located = head if reading.place == block.head else sheet.body(reading.place)
            bare = sheet.roles[reading.place] in b"Dd" and rules.BARE_PLACE.match(located)
            if place := rules.PLACE.search(located, 0, 600) if not bare or "." in located.split()[0] else None:
                file, line = place["file"], place["line"]
                if reading.place == block.head:
                    head = head[: place.start()] + head[place.end() :]
            elif bare:
                line, head = bare["line"], head[bare.end() :]
                if above := bisect_left(headings, block.head):
                    heading = headings[above - 1]
                    named = rules.FILE_HEADING.match(sheet.body(heading))
                    file = named["file"] if named else ""
        name = _MARKS.sub("", head[:500]) if block.is_report else ""
        if is_log and sheet.is_logged(block.head):
            head = _NUMBER.sub("0", head)  # of a process, a thread or a request
        said = [] if block.is_report and reading.message else [head]
        # A warning's payload quotes the source, which differs each time.
        if block.is_error or len(head) < 12 or is_log or sheet.roles[block.head] == Role.FRAME:
            said += [
                sheet.body(index).lstrip("|│^~- ") if sheet.roles[index] in b"gu" else sheet.body(index)
                for index in reading.message
            ]
        message = " ".join(" ".join(said).split())
        if len(said) > 1 or block.is_report or "0x" in message:
            message = rules.VOLATILE.sub("", message)
        if block.is_report:
            message = (
                message.replace(name.rpartition(" ")[2], "")
                if reading.message and len(name) > 8 and " " not in name
                else message
            )
        if message not in families:
            families[message] = _VALUE.sub("0", message)
        findings.append(Finding(reading, name, file, line, heading, message, families[message]))
    return findings

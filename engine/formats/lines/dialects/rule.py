"""What a dialect is made of, and the pieces of patterns that dialects share.

A rule is matched against a line's shape, in which every number is `0`, so none may depend on a digit's value.
"""

from typing import Literal, NamedTuple

from ..roles import Role


class Rule(NamedTuple):
    where: Literal["start", "end", "lead", "anywhere"]
    role: int
    pattern: str
    example: str  # a test checks that the pattern finds it, and that it gets the role


def starts(role: int, pattern: str, example: str) -> Rule:
    """How a line starts, after its lead and indentation."""
    return Rule("start", role, pattern, example)


def ends(role: int, pattern: str, example: str) -> Rule:
    """How a test's line ends, but for a duration or a percentage. Only a line with one of `END_WORDS` is tried."""
    return Rule("end", role, pattern, example)


def lead(pattern: str, example: str) -> Rule:
    """What a tool puts before a line that it only carries. The example is that text alone."""
    return Rule("lead", Role.BLANK, pattern, example)


def library(pattern: str, example: str) -> Rule:
    """What marks a frame as outside the project."""
    return Rule("anywhere", Role.LIBRARY, pattern, example)


END_WORDS = "ok pass passed success fail failed failure error skip skipped ignored xfail"
CLOCK = r"\d+:\d+:\d+(?:[.,]\d+)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
CALENDAR_WORD = rf"^\W?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_MONTH})$"
TIMESTAMP = (
    rf"(?:\[?(?:\d+[-/.]\d+[-/.]\d+[T ])?{CLOCK}(?:Z| ?[+-]\d+:?\d*| UTC)?\]?|\[ *\d+(?:\.\d+|ms)\]"
    rf"|\[?(?:[A-Z][a-z][a-z] )?{_MONTH} +\d+ {CLOCK}(?: \d+\]| [\w.-]+ [\w./-]+(?:\[\d+\])?:)?)"
)
_NAME = r"[^\s!-#%-*,:-?^`{-}‘’“”«»─-╿]"  # in a path: letters of any script, digits and . ~ @ + / \ $ [ ] _ -
FILE = (
    rf"(?:[A-Za-z]:)?(?={_NAME}{{1,300}}+(?:[:(,\"]|$| line)){_NAME}*"
    r"(?:\.[A-Za-z][\w+]{0,9}+|[Mm]akefile|Dockerfile|/[a-z][\w+-]{0,40}+(?=:\d))"
)
POSITION = r"(?::|\(|:\[|[ :]line |, line |\", line |:L)(?P<line>\d+)(?:[:,.]\d+)?(?:-\d+(?:[:.]\d+)?)?[)\]]?"
AT = FILE + POSITION.replace("?P<line>", "?:")
TOOK = r"(?: +[(\[]? ?\d[\d.,]* ?(?:[mµun]?s|secs?|seconds)[)\]]?)?"
PERCENT = r"(?: +\[ *\d+(?:%|/\d+)\])?"
WORKER = r"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?"

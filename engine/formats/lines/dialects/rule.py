"""What a dialect is made of, and the pieces of patterns that dialects share.

A rule is matched against a line's shape, in which every number is `0`, so none may depend on a digit's value.
"""

from functools import partial
from typing import NamedTuple

from ..roles import Role


class Rule(NamedTuple):
    where: str
    role: int
    pattern: str
    example: str  # a test checks that the pattern finds it, and that it gets the role


starts = partial(Rule, "start")  # how a line starts, after its lead and indentation
ends = partial(Rule, "end")  # how a test's line ends, but for a duration; it must hold one of END_WORDS
lead = partial(Rule, "lead", Role.BLANK)  # what a tool puts before a line that it only carries
library = partial(Rule, "anywhere", Role.LIBRARY)  # what marks a frame as outside the project

END_WORDS = "ok pass passed success fail failed failure error skip skipped ignored xfail"
CLOCK = r"\d+:\d+:\d+(?:[.,]\d+)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
CALENDAR_WORD = rf"^\W?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_MONTH})$"
TIMESTAMP = (
    rf"(?:\[?(?:\d+[-/.]\d+[-/.]\d+[T ])?{CLOCK}(?:Z| ?[+-]\d+:?\d*| UTC)?\]?|\[ *\d+(?:\.\d+|ms)\]"
    rf"|\[?(?:[A-Z][a-z][a-z] )?{_MONTH} +\d+ {CLOCK}(?: \d+\]| [\w.-]+ [\w./-]+(?:\[\d+\])?:)?)"
)
_NAME = r"[^\s!-#%-*,:-?^`{-}‘’“”«»─-╿]"  # in a path: letters of any script, digits and . ~ @ + / \ $ [ ] _ -
_ENDING = rf"(?>{_NAME}*(?:\.[A-Za-z][\w+]{{0,9}}+|[Mm]akefile|Dockerfile|/[a-z][\w+-]{{0,40}}+(?=:\d))(?!{_NAME}))"
# Folders whose names need more than that: any under a Windows drive, and those up to one like app/(shop).
_FOLDERS = (
    r'(?:[A-Za-z]:(?:\\[^\\/:*?"<>|\t]{1,80}+(?=\\)){0,30}+'
    rf"|(?:{_NAME}{{1,300}}+(?<=[/\\])\({_NAME}{{1,40}}+\)(?=[/\\])){{1,4}}+)?"
)
FILE = rf"{_FOLDERS}(?={_NAME}{{1,300}}+(?:[(,\"]|:(?!:)|$| line)){_ENDING}"
POSITION = r"(?::|\(|:\[|[ :]line |, line |\", line |:L)(?P<line>\d+)(?:[:,.]\d+)?(?:-\d+(?:[:.]\d+)?)?[)\]]?"
AT = rf"{_FOLDERS}(?={_NAME}{{1,300}}+[:(, \"]++[\d\[Ll]){_ENDING}" + POSITION.replace("?P<line>", "?:")
TOOK = r"(?: +[(\[]? ?\d[\d.,]* ?(?:[mµun]?s|secs?|seconds)[)\]]?)?"
PERCENT = r"(?: +\[ *\d+(?:%|/\d+)\])?"
WORKER = r"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?"

"""What kind of listing a text is, judged from a sample of its start and its end."""

import re
from enum import Enum, auto

from refold.engine.hints import origin
from . import columns, prefix, records

SAMPLE = 3000  # characters
_LONGEST_LINE = 500  # characters read of a line


class Shape(Enum):
    HITS = auto()
    PATHS = auto()
    TREE = auto()
    LONG = auto()
    HISTORY = auto()
    TABLES = auto()
    DELIMITED = auto()
    DENSE = auto()  # a listing that has nothing to share, such as hits under headings


BRANCH = r"(?:[│|][ \xa0]{1,3}|[ \xa0]{2})*+(?:[├└][─┬]{1,3}|[|`+\\]-{2,3})[ \xa0]?"
_STATUS = r"\t(?:[a-z ]{3,16}: +)?|[ MTADRCU?!]{2} |[MTADU]\t"
_PATH = r"(?:[A-Za-z]:)?[^\s:\"'=;<>|]*(?:[/\\][^\s:\"=;<>|]++(?: [\w(][^\s:\"=;<>|]*+){0,4}|\.[A-Za-z]\w*|/)"
# The share of lines that must have each form. The first that has its share decides.
_FORMS = [
    (Shape.HITS, 0.8, rf"{prefix.FILE}{prefix.NUMBER}|--$|Binary file |grep: "),
    (Shape.LONG, 0.4, records.LS_ROW.pattern),
    (Shape.DENSE, 0.8, r"[-dl][-rwxsStT]{9}[ .+@]"),
    (Shape.TREE, 0.7, BRANCH),
    (Shape.PATHS, 0.7, rf"(?:{_STATUS}| *{prefix.SIZE}[\t ])?{_PATH}(?::\d*)?$| \S+ +\| +(?:\d+ ?[-+]*$|Bin)"),
    (Shape.HITS, 0.8, r"(?:[A-Za-z]:)?[^\s:]+\.[A-Za-z]\w{0,11}(?::(?!:)|-)|--$"),
    (Shape.DENSE, 0.8, rf"\d+[:-](?!\d\d[:-]\d\d)|--$|{_PATH}$"),
    (Shape.DENSE, 0.9, r"[*|/\\ ]*(?:[0-9a-f]{7,40} (?![0-9a-f]{2,8} )|$)"),
    (Shape.DENSE, 0.8, r"[\w.@/-]+(?:==|@| v)\d\S*$"),
]
_RULES = [(shape, share, re.compile(form)) for shape, share, form in _FORMS]
_MIXED_SHARE = 0.3
_HISTORY = re.compile(r"(?m)^commit [0-9a-f]{4,64}\b.*\n(?:Merge|Author): ")
_GRAPH = re.compile(r"\* +commit [0-9a-f]{7}")
_GIT_STATUS = re.compile(r"On branch \S+\n|HEAD detached |(?:interactive )?rebase in progress")
# A hit's text starts with the source's own indentation, or none; a diagnostic's with one space.
_DIAGNOSTIC = re.compile(r"(?![^:]*-\d+-)[^:]+(?::\\[^:]+)?(?::\d+){0,3}(?::(?: [^\s*]|[A-Z]+\d+ )| [A-Z]+\d+)")
_TIMED = re.compile(r"\d{9}|.{0,40}\d:\d\d:\d\d")
_LOG = re.compile(
    r"(?:[^\t]++\t){0,2}\W?(?:\d{4}-?\d\d-?\d\d[T -]\d+:\d\d|\d{9})|.{0,80}\b(?:INFO|DEBUG|WARN|WARNING|ERROR)\b"
)


def of(head: str, tail: str, *, is_expected: bool) -> Shape | None:
    """With `is_expected`, the command has ruled out a run or a log."""
    if _HISTORY.search(head, 0, 400) and (is_expected or head.startswith("commit ")):
        return Shape.HISTORY
    if not is_expected and origin.holds_a_result(f"{head}\n{tail}"):
        return None
    if _GIT_STATUS.match(head):
        return Shape.PATHS
    if _GRAPH.match(head):
        return Shape.DENSE
    whole = head.split("\n")[:-1] or [head]
    lines = [line[:_LONGEST_LINE].rstrip() for line in whole[:60] if line.strip()][:40]
    for shape, share, rule in _RULES:
        if _has_share(rule, lines, share):
            is_diagnostics = shape is Shape.HITS and not is_expected and _has_share(_DIAGNOSTIC, lines, 0.6)
            is_log = shape is Shape.DENSE and not is_expected and _has_share(_TIMED, lines, 0.8)
            return None if is_diagnostics or is_log else shape
    in_tables = sum(end - start for _, start, end in columns.find(whole))
    if in_tables and (is_expected or in_tables >= 0.7 * sum(map(bool, whole))):
        return Shape.TABLES
    if found := columns.delimited(whole):
        return Shape.DELIMITED if is_expected or found[1] or not _has_share(_LOG, lines, 0.5) else None
    # Several commands' output, or a tool's answer with words around its items.
    mixed = (shape for shape, _, rule in _RULES[:4] if is_expected and _has_share(rule, lines, _MIXED_SHARE))
    return next(mixed, None)


def _has_share(rule: re.Pattern[str], lines: list[str], share: float) -> bool:
    misses = (1 - share) * len(lines)
    for line in lines:
        if not rule.match(line) and (misses := misses - 1) < 0:
            return False
    return bool(lines)

"""How sure it is that a run printed a text. Where nobody asked, only such a text may lose a line."""

import re
from enum import IntEnum

from .. import terminal
from .authored import windows

_CLOCK = r"(?<![\d:])\d\d?:\d\d:\d\d(?![:\d])"
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL|LOG)"
# Lines that a run prints, and that source, prose, config and data hold only when they quote one.
_SURE = re.compile(
    rf"""(?: [\w.-]+\ +\|\ )? (?:
      (?=[\[\w]) (?=[^"',\#]{{0,60}}?(?:/\d{{4}},\ )?{_CLOCK})
      .{{0,120}}? (?: (?<![,"'\w]){_LEVEL}\b(?![,"']) | \[(?i:{_LEVEL})\] | \blevel=\w )
    | \[?\d[\d:./T-]{{5,}}[\d:.,/ \]\[-]*\ {_LEVEL}\ +[A-Za-z\[] | \ *\d+/\d+\ Test\ +\#\d
    | \[?{_LEVEL}(?: \]\ | :\S | :?\ +(?![\ =:]) ) | \[(?:info|warn|error|debug)\]\ | [IWEF]\d{{4}}\ {_CLOCK}
    | \{{(?=.*"(?:level|severity|lvl|levelname|log\.level)":) | time="?\d{{4}}- | ts=\d | level=\w+\ \w+=
    | [A-Z][a-z]{{2}}\ [\ \d]\d\ {_CLOCK}\ \S+\ \S+: | \S+\ \S+\ \S+\ \[\d\d/\w{{3}}/\d{{4}}[:\ ]
    | \[\ *\d+\.\d{{6}}\]\ \S
    | (?:[^\t]+\t){{0,2}}\d{{4}}-\d\d-\d\dT{_CLOCK}\.\d{{7}}Z(?:\ |$)
    | \s*(?: [✓✔✗✘✕√]\ | (?:not\ )?ok\ \d+\ | ---\ (?:PASS|FAIL|SKIP): | ===\ RUN\ | \[\ +(?:OK|RUN|FAILED)\ +\] )
    | \[\ RUN\ | \s*(?:PASS|FAIL|ok)\s+\S*[/.] | \S+\.py\ [.FEsxX]+\ *(?:\[|$) | [.FEsxX]+\ +\[\ *\d+%\]
    | (?:test|\S+::)\S*\ .*(?:\.\.\.\ (?:ok|FAIL\w*|ERROR)|(?<=\ )(?:PASSED|FAILED|SKIPPED)\b.*)$
    | [\w./\\@~-]+\.\w+(?::\d+){{1,2}}:\ (?:error|warning|note|[A-Z]+\d+)\b | [\w./\\-]+\(\d+,\d+\):\ (?:error|warning)
    | \[\ *\d+(?:%|/\d+)\]\ [A-Z][a-z]+ | \ +(?:Compiling|Downloaded|Checking)\ \S+\ v\d | (?:Get|Hit):\d+\ \w+:
    | (?:Collecting|\ *Downloading|\ *Using\ cached|Unpacking|Setting\ up|Requirement\ already\ satisfied:)\ \S*[\d=<>-]
    | npm\ (?:http|warn|WARN|ERR!|error|info|verbose)\ | \#\d+\ (?:\d+\.\d+\ |DONE\ |CACHED|\[)
    | travis_(?:time|fold): )""",
    re.VERBOSE,
)
# Lines that are usual in a log, though other text has them too.
_LIKELY = re.compile(
    rf"""(?: [\w.-]+\ +\|\ )? (?: \[?(?:[\w/.-]+,?[\ T]+){{0,4}}{_CLOCK}[\w.,:+-]*\]?\ +.*[A-Za-z]{{2}}
    | \[?1\d{{9}}[\d.]*\]?\ .*[a-z]{{3}}
    | (?=.*[a-z]{{3}})\[?[A-Za-z].*\ \(?(?:\w+=)?\d[\d.]*\ ?(?:ms|µs|s)\)?(?:\ |$) | \s+at\ \S.*:\d+\)?$
    | \ +File\ ".*",\ line\ \d
    | \s*(?i:error|warning)(?:\[\w+\])?:\ \S | \s+-->\ \S+:\d | \s+\d+:\d+\s+(?:error|warning)\ | ==\d+==\ | E\ {{3}}
    | [\w./\\@~-]+\.\w+:\d+(?::\d+)?:\ \S
    | g?make(?:\[\d+\])?:\ | (?:/\S+/)?(?:gcc|g\+\+|cc|c\+\+|clang\S*|libtool:)\ .*\ -[co]\s
    | checking\ .*\.\.\.\ \S | \ \ (?:CC|CXX|LD|AR)\ +\S+$ | >\ Task\ : | \s*\d*\ +\|\ +[\^~] | In\ \S+\ line\ \d+:$
    | \s*[A-Za-z][a-z]{{2,}}(?:ing|ed)\ (?:\S+\ ){{0,2}}\S*\d\S*(?:\ \S+){{0,6}}(?<![.,;])$ )""",
    re.VERBOSE,
)
# A runner's own last words.
VERDICT = re.compile(
    r"""(?mx)^(?: =*\ ?\d+\ (?:passed|failed|errors?)\b.*\ in\ [\d.]+s | Ran\ \d+\ tests?\ (?:in|across)\ \d
    | test\ result:\ \w+\.\ \d
    | \ *Tests?(?:\ Suites|\ Files)?:?\ +\d+\ (?:passed|failed) | \ +\d+\ (?:passing\ \(|failing$)
    | \d+\ (?:examples|runs),\ \d
    | (?:\[\w+\]\ )?(?:BUILD\ (?:SUCCESS|FAIL)|Tests\ run:\ \d) | Found\ \d+\ errors?\b | ✖\ \d+\ problems?
    | [\#ℹ]\ fail\ \d
    | (?:FAIL|ok\ )\t\S+\t | g?make(?:\[\d+\])?:\ \*\*\*\ | error:\ could\ not\ compile
    | Successfully\ installed\ \S+-\d
    | added\ \d+\ packages | \d+%\ tests\ passed | Result:\ (?:PASS|FAIL)$
    | (?:Tests:\ \d+,\ Assertions|OK\ \(\d+\ tests) )"""
)
_WRITTEN = re.compile(
    r"\s*(?:```|>>> |\.\. \w+::|/\*|#include |#!/|(?:def|class|import|function|package|sub) \w)|#+ [A-Z]"
)
_DRAWN = re.compile(r"(?m)^[^\x1b\n]*+\x1b\[")  # a line for a terminal
_LAST_WORDS = 1500  # characters


class Printed(IntEnum):
    UNLIKELY = 0
    LIKELY = 1
    SURELY = 2


def judge(text: str) -> Printed:
    raw = windows(text, 4000)
    parts = list(map(terminal.resolve, raw))
    lines = [line[:300] for part in parts for line in part.split("\n") if line.strip()]
    sure = sum(1 for line in lines if _SURE.match(line))
    if sum(line.startswith("```") for line in lines) > 1:  # a document that quotes a run
        return Printed.UNLIKELY
    has_verdict = VERDICT.search(parts[-1][-_LAST_WORDS:]) and not _WRITTEN.match(lines[0])
    if has_verdict or sure >= 0.6 * len(lines) > 0:
        return Printed.SURELY
    written = sum(1 for line in lines if _WRITTEN.match(line))
    likely = sum(1 for line in lines if _LIKELY.match(line) or _SURE.match(line))
    drawn = sum(len(_DRAWN.findall(part)) for part in raw)
    signs = likely + sure + (drawn * 4 if likely else 0)
    return Printed.LIKELY if signs >= max(0.2 * len(lines), 8 * written, 3) else Printed.UNLIKELY

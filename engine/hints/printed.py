"""The forms of lines that programs print, by how much each proves. `origin.py` weighs them."""

import re

_CLOCK = r"(?<![\d:])\d\d?:\d\d:\d\d(?![:\d])"
_DATE = r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\w{1,3}[-/.]\d{4})"
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL|LOG)"
_LETTER = r"[^\W\d_]"  # of any script
_FILE = r"(?:[A-Z]:)?[\w./\\@~+-]+\.\w+"

# Source, prose, config and data hold these only when they quote a run.
SURE = rf"""
      (?=[\[\w]) (?=[^"',\#]{{0,60}}?(?:/\d{{4}},\ )?{_CLOCK})
      .{{0,120}}? (?: (?<![,"'\w]){_LEVEL}\b(?![,"']) | [\[\t](?i:{_LEVEL})[\]\t] | \blevel=\w )
    | \[?{_DATE},?[\ T]{_CLOCK}(?:[.,:]\d+)?(?:Z|\ ?[-+][\d:]{{4,5}})?(?:\]:?\ ?|:?\ )
      (?![\ \w]*[,;|\t]\S).*{_LETTER}{{2}}
    | \[?\d[\d:./T-]{{5,}}[\d:.,/ \]\[-]*\ {_LEVEL}\ +[A-Za-z\[] | \ *\d+/\d+\ Test\ +\#\d
    | \ ?\[?{_LEVEL}(?: \ ?\]\ | :\S | :?\ +(?![\ =:]) ) | \[(?:info|warn|error|debug)\]\ | [IWEF]\d{{4}}\ {_CLOCK}
    | (?:info|warn|fail|dbug|crit):\ [\w.]+\[\d+\]$ | !(?:ENTRY|MESSAGE|SESSION|STACK)\ | ==\d+==
    | \{{(?=.*"(?:level|severity|lvl|levelname|log\.level)":) | time="?\d{{4}}- | ts=\d | level=\w+\ \w+=
    | [A-Z][a-z]{{2}}\ [\ \d]\d\ {_CLOCK}\ \S+\ \S+: | \S+\ \S+\ \S+\ \[\d\d/\w{{3}}/\d{{4}}[:\ ]
    | \[\ *\d+\.\d{{6}}\]\ \S | \s+at\ [\w$./<>]+\([\w\ .]+(?::\d+)?\)
    | (?:[^\t]+\t){{0,2}}\ufeff?\d{{4}}-\d\d-\d\dT{_CLOCK}\.\d{{7}}Z(?:\ |$)
    | \s*(?: [✓✔✗✘✕√]\ | (?:not\ )?ok\ \d+\ | ---\ (?:PASS|FAIL|SKIP): | ===\ RUN\ | \[\ +(?:OK|RUN|FAILED)\ +\] )
    | \[\ RUN\ | \s*(?:PASS|FAIL|ok)\s+\S*[/.] | \S+\.py\ [.FEsxX]+\ *(?:\[|$) | [.FEsxX]+\ +\[\ *\d+%\]
    | (?:test|\S+::)\S*\ .*(?:\.\.\.\ (?:ok|FAIL\w*|ERROR)|(?<=\ )(?:PASSED|FAILED|SKIPPED)\b.*)$
    | \S+:\d+:\S+:(?:PASS|FAIL)\b | \ +(?:PASS|FAIL)\ \[\ *[\d.]+s\] | \d\d:\d\d\ \+\d+[\ ~\d-]*:\s
    | go:\ downloading\ \S | \s*\#\d+\ +0x[0-9a-f]+\ in\ \S
    | [^"'\#]{{1,200}}?(?:\)\ ?:|:\d+\ -)\ (?:fatal\ )?(?:error|warning)(?:\ [A-Z]+\d+)?\ ?:
    | {_FILE}(?::\d+){{1,2}}:\ (?:error|warning|note|[A-Z]+\d+)\b | {_FILE}\(\d+,\d+\):\ (?:error|warning)
    | \[\ *\d+(?:%|/\d+)\]\ [A-Z][a-z]+ | \ +(?:Compiling|Downloaded|Checking)\ \S+\ v\d | (?:Get|Hit):\d+\ \w+:
    | (?:Collecting|\ *Downloading|\ *Using\ cached|Unpacking|Setting\ up|Requirement\ already\ satisfied:)\ \S*[\d=<>-]
    | npm\ (?:http|warn|WARN|ERR!|error|info|verbose)\ | \#\d+\ (?:\d+\.\d+\ |DONE\ |CACHED|\[)
    | \ +File\ ".*",\ line\ \d+,\ in\ \S
    | (?:[^"]{{0,60}}"|\ ?)(?:GET|POST|PUT|DELETE)\ /\S*\ (?:HTTP/[\d.]+"\ )?[1-5]\d\d\ .*\d
    | --\ (?:Installing:|Up-to-date:|Performing\ Test|Looking\ for|Detecting\ C)"""

# These are usual in a log, though other text has them too.
LIKELY = rf"""
      \[?(?:[\w/.-]+,?[\ T]+){{0,4}}{_CLOCK}[\w.,:+-]*\]?\ +.*{_LETTER}{{2}} | \[?1\d{{9}}[\d.]*\]?\ .*[a-z]{{3}}
    | (?=.*[a-z]{{3}})\[?[A-Za-z].*\ \(?(?:\w+=)?\d[\d.]*\ ?(?:ms|µs|s)\)?(?:\ |$) | \s+at\ \S.*:\d+\)?$
    | \ +File\ ".*",\ line\ \d | Traceback\ \( | \ +~*\^+~*$ | \[[-=]{{10}}\]\  | [\w.]*[a-z](?:Error|Exception):\ \S
    | \s*(?i:error|warning)(?:\[\w+\])?:\ \S | \s+-->\ \S+:\d | \s+\d+:\d+\s+(?:error|warning)\ | E\ {{3}}
    | {_FILE}:\d+(?::\d+)?:(?:\ \S|\(\.text) | \[[A-Z][A-Za-z.]{{2,30}}\]\ [A-Z][a-z]
    | [\w./-]+:\ .*(?:not\ permitted|[Pp]ermission\ denied|No\ such\ file\ or\ directory|not\ found|refused)$
    | g?make(?:\[\d+\])?:\ | (?:/\S+/)?(?:gcc|g\+\+|cc|c\+\+|clang\S*|libtool:)\ .*\ -[co]\s
    | checking\ .*\.\.\.\ \S | \ \ (?:CC|CXX|LD|AR)\ +\S+$ | >\ Task\ : | \s*\d*\ +\|\ +[\^~] | In\ \S+\ line\ \d+:$
    | \s*[A-Za-z][a-z]{{2,}}(?:ing|ed)\ (?:\S+\ ){{0,2}}\S*\d\S*(?:\ \S+){{0,6}}(?<![.,;])$"""

# These prove nothing, but speak against source and prose.
POSSIBLE = rf"""
      (?=[^:]++:)(?!\s*[/*%])(?:\w++="?)?[^"'=\#]{{0,60}}?\d:\d\d:\d\d(?!.*[,{{]$) | \[?{_LEVEL}\b(?!\s*=)
    | \s*(?:\[\w+\]\s)?{_FILE}(?:[:-]\d+[:,)-]|\([\d,]+\)\s?:) | \s+\d+:\d+:?\s+\S | \s*(?:-->|at)\s.*[:(]\d+
    | \s*(?:>\s*)?\d*\s+[|│]\s*[\^~] | _\s_\s_ | ===+\s.*\s====+$ | ___+\s.*\s____+$
    | \s*(?:[✖●]\s|(?:not\s)?ok\s\d|\[\s*(?:OK|RUN|PASSED|FAILED)\s*\])
    | (?:PASS|FAIL|FAILED)\s(?!=) | .*(?:\.\.\.\s?(?:ok|FAIL\w*)|\s(?:PASSED|FAILED)(?:\s+\[.*\])?)$
    | \W*\d+\s(?:passed|passing|failed|failing|tests|examples|errors?)\b | \s*\#\d+\s+0x | .{{0,80}}\sline\s\d+,\scol
    | commit\s[0-9a-f]{{7}} | npm\s[a-z]+\s(?!.*--) | [.FEsx]{{12,}}"""

NARRATION = r"\s*(?:\[[\d\s/%]+\]\s)?[A-Za-z][a-z]{2,}ing\s\S+(?:\s\S+){0,5}$"

# How a runner of several tasks marks each one's lines. A line feed is found much faster than a line's start.
PREFIX = re.compile(r"(?m)\n(?:[a-z@][\w@/.-]*+ +\||\[\d\]|[a-z@][\w@/-]*+:[a-z][\w:-]*(?<=:))(?: |$)")
# What a CI system writes around a job's own output.
FRAME = re.compile(
    r"""(?mx)\n (?:[^\t\n]{1,200}\t){0,2} \ufeff? (?:\[?\d{4}-[\d:.TZ-]+\]?\ )?
    (?: \#\#\[(?:(?:end)?group|section|error)\] | travis_(?:time|fold): | section_(?:start|end):\d | \[Pipeline\]\ \S
    | Running\ with\ gitlab-runner\ \d | Started\ by\ (?:user|timer|an\ SCM|upstream) | Finished:\ [A-Z]{7,8}\r?$
    | The\ command\ ".*"\ (?:failed\ and\ )?exited\ with\ \d | Done\.\ Your\ build\ exited | ERROR:\ Job\ failed
    | \x1b?_?bk;t=\d | ~~~\ (?:Running|Preparing)\b
    | \#!/bin/bash\ -eo\ pipefail | Exited\ with\ code\ | CircleCI\ received\ exit
    | ERROR:\ script\ returned\ exit\ code | 🚨\ Error:\ The\ command )"""
)
# A runner's own first words, and its last.
OPENING = re.compile(r"=+ test session starts =+$|> \S+@\d\S* \S+| RUN +v\d|running \d+ tests?$|TAP version \d")
VERDICT = re.compile(
    r"""(?mx)^(?: =*\ ?\d+\ (?:passed|failed|errors?)\b.*\ in\ [\d.]+s | Ran\ \d+\ tests?\ (?:in|across)\ \d
    | test\ result:\ \w+\.\ \d
    | \ *Tests?(?:\ Suites|\ Files)?:?\ +\d+\ (?:passed|failed) | \ +\d+\ (?:passing\ \(|failing$)
    | \d+\ (?:examples|runs|tests),\ \d | Build\ (?:FAILED|succeeded)\.$ | \d+\ issues?\ found\.\ \(ran
    | (?:\[\w+\]\ )?(?:BUILD\ (?:SUCCESS|FAIL)|Tests\ run:\ \d) | Found\ \d+\ errors?\b | ✖\ \d+\ problems?
    | [\#ℹ]\ fail\ \d
    | (?:FAIL|ok\ )\t\S+\t | g?make(?:\[\d+\])?:\ \*\*\*\ | error:\ could\ not\ compile
    | Successfully\ installed\ \S+-\d
    | added\ \d+\ packages | \d+%\ tests\ passed | Result:\ (?:PASS|FAIL)$
    | (?:Tests:\ \d+,\ Assertions|OK\ \(\d+\ tests)
    | (?:Apply|Destroy)\ complete!\ Resources:\ \d | Plan:\ \d+\ to\ (?:add|import) )"""
)
# One of these rules out a listing, wherever it stands.
RESULT = re.compile(
    r"""(?mx)^ (?: (?:PASS|FAIL|FAILED|ok|not\ ok)\s | ={3,}\ .*\ ={3,}$ | Traceback\ \(
    | [\w%:,\ ]{0,60}?\b(?:Failures|[Ee]rrors(?:\ found)?):\ \d+(?:,|$) )"""
)
# How the browser servers head a console's messages.
CONSOLE = re.compile(r"(?m)^(?:Total messages: \d+ \(Errors: \d|## Console messages$)")
# A formatter names a file that it would change.
NAMED_FILE = re.compile(
    r"(?im)\n(?:(?:would )?reformat(?:ted)?:? \S+|\[warn\] \S+|ERROR: \S+ Imports are .*|[\w./\\@-]+\.[a-z]{1,6})$"
)

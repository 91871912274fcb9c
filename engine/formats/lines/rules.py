"""What lines of tool output look like. Tables only; `roles.py` applies them.

Forms are matched against a line's shape, in which every number is `0`, so none may depend on a digit's value.
"""

import re


def _any_of(*forms: str) -> str:
    return "(?:" + "|".join(forms) + ")"


_CLOCK = r"\d+:\d+:\d+(?:[.,]\d+)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
CALENDAR_WORD = rf"^\W?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_MONTH})$"
TIMESTAMP = _any_of(
    rf"\[?(?:\d+[-/.]\d+[-/.]\d+[T ])?{_CLOCK}(?:Z| ?[+-]\d+:?\d*| UTC)?\]?",
    rf"\[?(?:[A-Z][a-z][a-z] )?{_MONTH} +\d+ {_CLOCK}(?: \d+\]| [\w.-]+ [\w./-]+(?:\[\d+\])?:)?",
    r"\[ *\d+\.\d+\]",
)
# What a CI system puts before every line: perhaps a job and a step, then the time.
CI_STAMP = re.compile(rf"(?m)^(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t)?\ufeff?{TIMESTAMP}(?: |$)")
# What a logger, a multiplexer or a build tool puts before a line that it only carries.
LEAD = (
    rf"(?:[\w.-]{{1,60}}+(?<=[-_]\d) +\| ?)?(?P<time>{TIMESTAMP} ?)?"
    + _any_of(
        r"#\d+ \d+\.\d+ ",
        r"==\d+== ?",
        r"\[(?:INFO|WARN|WARNING|ERROR|info|warn|error)\](?: |$)",
        r"npm (?:error|ERR!|warn|WARN|verbose stack)(?: |$)",
        r" *\[(?:javac|java|junit|exec)\] ",
        r"##\[(?:error|warning)\]",
        r"[ │]*+[├└]─ |│(?: |$)",
    )
    + "?"
)
LOGGED = re.compile(
    rf"\d:\d+:\d|^{TIMESTAMP}|^\d{{6,}}|\b(?:TRACE|DEBUG|INFO|NOTICE)\b|level=|\[(?:debug|info|notice)\]"
)

_NAME = r"[^\s!-#%-*,:-?^`{-}‘’“”«»─-╿]"  # in a path: letters of any script, digits and . ~ @ + / \ $ [ ] _ -
_FILE = (
    rf"(?:[A-Za-z]:)?(?={_NAME}{{1,300}}+(?:[:(,\"]|$| line)){_NAME}*"
    r"(?:\.[A-Za-z][\w+]{0,9}+|[Mm]akefile|Dockerfile|/[a-z][\w+-]{0,40}+(?=:\d))"
)
_POSITION = r"(?::|\(|:\[| line |, line |\", line |:L)(?P<line>\d+)(?:[:,.]\d+)?(?:-\d+(?:[:.]\d+)?)?[)\]]?"
PLACE = re.compile(rf"(?<![\w.~@+/\\$-])(?!\[)(?P<file>{_FILE}){_POSITION}")
# A file that starts the line, with its position after the message.
SPLIT_PLACE = re.compile(rf"(?P<file>{_FILE}): (?=.*? line (?P<line>\d+))")
# A position whose file is named on a line above.
BARE_PLACE = re.compile(r"(?:[Ll]ine )?(?P<line>\d+)(?::\d+)?(?=:? )")
_AT = _FILE + _POSITION.replace("?P<line>", "?:")
POSITION_IN_WORDS = re.compile(r" line \d+(?:,? col(?:umn)? \d+)?")
FILE_NAME = re.compile(r"[\w-]\.[a-z][a-z0-9]{0,4}\b(?![.(])")
FILE_HEADING = re.compile(rf"(?:FILE: |Line +)?(?P<file>{_FILE}):?$")

_COUNTED = (
    r"(?:(?i:passed|passing|pass|failed|failing|fail|failures?|errors?|warnings?|problems?|issues?|offen[cs]es?"
    r"|tests?|examples?|specs?|assertions?|scenarios?|checks?|vulnerabilit(?:y|ies)|upgraded|successes))"
)
_TOOK = r"(?: +[(\[]? ?\d[\d.,]* ?(?:[mµun]?s|secs?|seconds)[)\]]?)?"
_PERCENT = r"(?: +\[ *\d+(?:%|/\d+)\])?"
_WORKER = r"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?"

# How a line starts, after its lead and indentation. The first form that matches wins.
STARTS: dict[str, str] = {
    "caret": r"(?:[|│·:] *)?(?:[~-]*\^[~^|-]*|`--|~{2,}|[╰└┬─]{2,}+(?<=[─┬])(?= \w))(?: |$)"
    r"|[|│] +(?:[|│]|-{2,}|\+{2,})(?: |$)",
    "gutter": r"(?:[>❯→] *)?(?:L?\d+ *)?[|│┃](?! *(?:ERROR|WARNING))|\d+ [+~-] |\d+:   (?! *\dx)",
    "rule": r"[-=_*~#+─━═┈⎯ ]{3,}+$|[╷╵]$|`-+$",
    "announce": _any_of(
        r"=== (?:RUN|PAUSE|CONT|NAME)\b",
        r"# Subtest",
        r"\[ RUN +\]",
        r"\[-+\] ",
        r"▶ |● Console$|std(?:out|err) \| \S+ > ",
        r"Start +\d+: ",
        r"\d+\.\.\d+$",
        r"PASS(?:$| +\S+[./]\S+" + _TOOK + "$)",
        r"ok +\t",
        r"\? +\t",
        r"test\S* \S+ \.\.\. ?$|\S++ \.{2,} ?$",
        r"[^\s:]++(?<=\.py)::[^\s\[]++(?:\[.*\](?<!%\])(?<!\d/\d\]))? ?$",
        r"\S++ > .{1,200} STARTED$",
    ),
    "skip": _any_of(
        r"ok \d.*# *(?i:skip|todo)",
        r"(?:--- |\[ *)?" + _WORKER + r"(?:SKIP(?:PED)?|XFAIL)\b(?! +\] \d)",
        r"[○↓﹣] ",
    ),
    "passed": _any_of(
        r"[✓✔√✅]\ufe0f? (?!\d+ (?:tests?|pass))",
        r"ok(?: \d|$)",
        r"--- PASS",
        r"\[ *(?:OK|ok|PASS|PASSED|pass) *\](?! \d+ test)",
        r"\(pass\)",
        r"<testcase [^<>]*+(?<=/)>$",
        r"[^\s:]++:\d+:(?: (?:PASSED|SUCCESS):|.* Passed$)",
        _WORKER + r"PASS(?:ED)?:? (?! *[\d-])",
        r"Passed \S.* \[.{1,20}\]$",
    ),
    "title": _any_of(
        r"_+ (?!_ )\S.* _+$",
        r"---- .* (?:stdout|stderr) ----$",
        r"● ",
        r"\d+\) +\S",
        r"not ok\b",
        r"--- FAIL",
        r"[✖✕✗✘×❌]\ufe0f? (?!\d+ (?:problem|test|error|of))",
        r"\[ *FAIL(?:ED)? *\](?! \d+ test)",
        r"\(fail\)",
        r"<testcase .* failure=",
        _WORKER + r"FAIL(?:ED)?:?\s+(?![(\d\s])",
        _WORKER + r"ERROR:? (?:\w+ \([\w.]+\)|\S+\.py(?:::| |$))",
        r"(?:Failure|Error):$",
    ),
    "banner": r"[=!-]{3,} .* [=!-]{3,}$|##\[(?:end)?group\]",
    "trace": r"Traceback\b.*:$|(?i:stack ?(?:back)?trace(?:back)?|backtrace|call stack):$|goroutine \d+ \[",
    "chain": r"Caused by\b|Suppressed: |The above exception |During handling of the above|\[cause\]",
    "prelude": _any_of(
        r"In file included from ",
        rf"from {_FILE}:\d+(?::\d+)?[,:]$",
        rf"{_FILE}: (?:In|At|Dans|En) \w.*:$",
        rf"{_AT}: +(?:recursively )?required (?:from|by) ",
        r"# [\w.-]+/\S+(?: \[\S+\])?$",
        r"\*{5,} Module ",
    ),
    "note": rf"(?:{_AT}:? +|= |\[\d+\] )?(?:note|help|[Hh]int|DETAIL|HINT|CONTEXT|STATEMENT|Did you mean)(?:\[\w+\])?:",
    "frame": _any_of(
        r"File \"[^\"]*\", line \d",
        r"(?:at|by) \dx\w+: ",
        r"at \S.{0,500}(?:[:(]\d+\)?|\)|line \d+\.?|\])(?: \{)?$",
        r"#\d+ +(?:\dx\w+ |\S+\(\d+\): |\{main\}|\S+ \(.*\) at )",
        r"\.\.\. \d+ (?:more|common frames)",
        rf"(?:from |# )?(?:{_FILE}|<[^>]{{1,80}}>[\w/.]*):\d+:"
        r"(?:in [`'][^']*'$| in \S| [A-Z]\w*(?:Error|Warning|Exception)$| ?$| \(test\))",
        rf"\([\w .]+\) {_FILE}:\d+: ",
        rf"(?:async |new )?[\w.<>$\[\] ]{{1,120}}+(?<= )\((?:node:[\w/]+|(?:file://)?{_FILE}):\d+:\d+\)$",
        rf"(?:-->|:::|❯(?: \S+)?|[╭┌]─+|,-|(?i:location:|in|on|at|test at)|›|#)? ?"
        rf"[\['(]?(?:file://)?{_AT}[\]')]?:?(?: \+\dx\w+.*|, in .*:| [\w.]+/\d)?$",
        r"in (?:call from|function) \S+ \(.*, line \d+\)$",
        r"node:[\w/]+:\d",
        r"\[C\]: in ",
    ),
    "caller": _any_of(
        r"\d+: +(?:\dx\w+ - )?(?:\S+|<.*)::\S",
        r"(?=[\w/-]++\.)(?=[^ (]++\()\S++(?:(?<=,) \S++)*+(?<=\))$",
        r"created by \S|panic\(",
    ),
    "diagnostic": _any_of(
        rf"(?:[a-z]\w*: |\[\w+\] )?{_AT}(?::|,| ) *\S",
        rf"{_FILE}: .{{1,300}} line \d",
        r"\d+:\d+:? +\S",
        r"\d+ \| (?:ERROR|WARNING)",
    ),
    "progress": _any_of(
        r"\S++ [.sxXFE]++ +\[ *\d+%\]$",
        r"(?:\S++(?<=\.py) )?[sSxXFE*·]*+\.[.sSxXFE*·]*+" + _PERCENT + r"(?: +\d+ / \d+ \( *\d+%\))?$",
        r"\[ *\d+%\]$",
        r"[^━█▓▒░■#\[]{0,80}+(?:\[?[━█▓▒░■#]{5}|\[[=> -]{8,}\]).*\d",
        r"[⠀-⣿] ",
    ),
    "path": rf"(?:FILE: |Line +)?{_FILE}:?$",
}

# How a test's line ends. These are tried on its last 60 characters.
ENDS: dict[str, str] = {
    "skip": _any_of(
        r" (?:SKIPPED|XFAIL)(?: \(.*)?",
        r"\.\. ?(?:skipped|ignored|expected failure)\b.*",
        r"\*Skipped +\d.*",
        r"\| SKIP \|",
    ),
    "passed": _any_of(
        r"(?:\.\. ?|  |\t|: |- )(?:ok|OK|Ok|[Pp]assed|PASS|SUCCESS)",
        r" (?:PASSED|[✓✔])",
        r"\[ *(?:OK|ok|PASS|PASSED) *\]",
        r"\| PASS \|",
    ),
    "title": _any_of(
        r"(?:\.\. ?|  |\t|\*\*\*)(?:FAIL|ERROR|Failed|failed)",
        r" FAILED|\*failed\*",
        r"\[ *FAIL(?:ED)? *\]",
        r"\| FAIL \|",
        r"<<< (?:FAILURE|ERROR)!",
        r"\(FAILED - \d+\)",
        r" ERROR(?= +\[)",
    ),
}
END_TRAILER = _TOOK + _PERCENT + " *$"
END_WORDS = "ok pass passed success fail failed failure error skip skipped ignored xfail"

CRASH = re.compile(r"Segmentation fault|SIG(?:SEGV|ABRT|BUS|ILL)|Fatal Python error|Bus error")
RUNNING = re.compile(r"=== |\[ RUN|Start |\S+::|.*(?:STARTED|\.\.\.)$")
VERDICT_START = re.compile(
    r"Successfully|Success:|All .{0,20}passed|OK\b|Finished|Done in|Result: |\[ *\d+%\] Built target"
)
VERDICT = re.compile(
    r"(?<![\w.:/#-])"
    + _any_of(
        rf"\d+ (?:[a-z]+ )?{_COUNTED}\b(?![.:/-]\w)",
        rf"(?=[A-Za-z]++(?: run)?(?:: +|=| +(?=\d+$))\d){_COUNTED}\b",
        r"(?i:exit(?:ed|ing)?(?: with)?(?: exit)? (?:code|status)):? \d",
        r"BUILD (?:SUCCESS|FAIL)|[Bb]uild (?:succeeded|completed?|finished)|(?:added|[Ii]nstalled) \d+ packages",
    )
)
VERDICT_WORDS = """passed passing pass failed failing fail failure failures error errors warning warnings problem
    problems issue issues offense offenses offence offences test tests example examples spec specs assertion
    assertions scenario scenarios check checks vulnerability vulnerabilities upgraded successes exit exited exiting
    build built result successfully success ok finished done packages"""
# On the real line: a count of failures, or an exit status, that is not zero.
BAD_VERDICT = re.compile(
    r"(?i)(?<![\w.])[1-9]\d* (?:[a-z]+ )?(?:fail|error|problem|offen|issue)"
    r"|(?:fail[a-z]*|errors?|code|status)[:= ] *[1-9]\d*(?! (?:pass|test))|(?-i:FAIL)"
)

STATED_LEVEL = re.compile(
    r"\b(?:(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING)\b|(?:ERROR|FATAL|CRITICAL)\b)|(?i:\b(warn(?:ing)?)\b|\berror\b)"
)

# Where a client cut the output, perhaps in the middle of a line. No count around it can be trusted.
TRUNCATION = re.compile(r"\d (?:tokens|char\w*|lines|bytes) truncated")

LIBRARY = re.compile(
    r"(?:site|dist)-packages|node_modules|\bnode:|\(internal/|/usr/(?:local/)?(?:lib|include|share|go)|/rustc/"
    r"|\.cargo/|\.rustup/|/lib/(?:python|ruby|gcc|perl|x86|node)|<frozen |<internal:|/gems/|[/ ]vendor/|/pkg/mod/"
    r"|/go[\d.]*/src/|/include/c\+\+|\\Lib\\|\((?:<anonymous>|native|index \d+|Native Method|Unknown Source)\)"
    r"|\blibc[.-]|__libc_|\b_start\b|sysdeps/|libsanitizer|vg_replace|\[C\]|\.\.\. \d+ (?:more|common)|_testmain\.go"
    r"|\((?:elixir|ex_unit|stdlib|kernel) [\d.]+\)|\(eunit_"
    r"|at (?:[\w.@]+/+)?(?:javax?|jdk|sun|com\.sun|jakarta|kotlinx?|scala|junit|System|Microsoft|Xunit|NUnit|io\.netty"
    r"|org\.(?:junit|testng|opentest\d+j|assertj|hamcrest|mockito|gradle|apache|springframework|hibernate|eclipse))\."
)

_NARRATING = """add analyz build bundl check clean collect compil configur copy creat detect download
    extract fetch generat gett install link load look mak obtain pack pars perform prepar process pull read remov
    render resolv runn preprocess scann search select sett start transform unpack updat us verify wait writ"""
# Lines that narrate a run. In a log, the same words may be news.
CHATTER = re.compile(
    _any_of(
        r"(?:\[[ \d/%]+\] |\(\d+/\d+\) |-- |- |\(|> )?"
        + _any_of(
            r"(?=[A-Za-z]++(?<=ing) )(?i:" + "|".join(_NARRATING.split()) + r")ing (?!.*:$)(?!(?:\S+ ){12})",
            r"(?:Downloaded|Fetched|Fresh|Get:\d+|Hit:\d+|Requirement already|Stored in|Created wheel) ",
            r"(?:CC|CXX|LD|AR|AS|CCLD|GEN) ",
            r"(?:\S*/)?(?:[\w-]+-)?(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+|gfortran|ar|ranlib|libtool:) +[-a-z]",
        ),
        r"g?make\[\d+\]: (?:Entering|Leaving)",
        r"npm (?:silly|sill|verbose|verb|http|timing|info) ",
        r"(?:DEBUG|TRACE|debug|trace)\b",
        r"(?:##)?\[command\]",
    )
)
# An installer's lines that say what is now installed.
INSTALLED = re.compile(
    r"(?:[-+•] )?(?:Setting up|Install(?:ing|ed)|Add(?:ing|ed)|Upgrad|Downgrad|Updating|Remov)|[+-] \S"
)

# What differs between two runs of the same failure: addresses, times, ids.
# Each form goes on from a first digit, which lets the search skip all other text.
VOLATILE = re.compile(
    r"\d"
    + _any_of(
        r"x[0-9a-fA-F]{5,}",
        rf"\d{{3}}-\d\d-\d\d[T ]{_CLOCK}",
        r"\d?:\d\d:\d\d(?:[.,]\d+)?",
        r"(?:(?<=[(\[].)|(?<=[(\[ ] .)|(?<= in .)|(?<=took .))[\d.]*+ ?(?:[mµun]?s|secs?|seconds)\b",
        r"(?:(?<=duration_ms: .)|(?<=' \(.)|(?<=goroutine .)|(?<=\[gw.)|(?<=pytest-.))[\d.]*",
        r"(?<===.)\d*(?===)",
    )
    + r"|@[0-9a-f]{6,8}\b|/tmp/tmp\w{6,}"
)

"""Forms that many tools share."""

from ..roles import Role
from .rule import AT, FILE, PERCENT, WORKER, ends, lead, library, starts

_VERBS = """add analyz build bundl check clean collect compil configur copy creat detect download
    extract fetch generat gett install link load look mak obtain pack pars perform prepar process pull read remov
    render resolv runn preprocess scann search select sett start transform unpack updat us verify wait writ"""
_STEP = r"(?:\[[ \d/%]+\] |\(\d+/\d+\) |-- |- |\(|> )?"
_NARRATES = r"(?=[A-Za-z]++(?<=ing) )(?i:" + "|".join(_VERBS.split()) + r")ing (?!.*:$)(?!(?:\S+ ){12})"
_POINTER = r"(?:-->|:::|❯(?: \S+)?|[╭┌]─+|,-|(?i:location:|in|on|at|test at)|›|#)? ?[\['(]?(?:file://)?"
_CELL = r"[ \t|]++\d[\d.,]*+%?+(?: \([\d.>]+ *\))?(?!\S)"
_NOTES = "note|help|[Hh]int|DETAIL|HINT|CONTEXT|STATEMENT|Did you mean"

RULES = [
    lead(r"#\d+ \d+\.\d+(?: |$)", "#8 12.41 "),
    lead(r"\[(?:INFO|WARN|WARNING|ERROR|info|warn|error)\](?: |$)", "[INFO] "),
    lead(r"##\[(?:error|warning)\]", "##[error]"),
    lead(r"[ │]*+[├└]─ |│(?: |$)", "│ "),
    starts(Role.CARET, r"(?:[|│·:] *)?(?:[~-]*\^[~^|-]*|`--|~{2,}|[╰└┬─]{2,}+(?<=[─┬])(?= \w))(?: |$)", "  |  ^~~"),
    starts(Role.CARET, r"[|│] +(?:[|│]|-{2,}|\+{2,})(?: |$)", "  |  --- moved here"),
    starts(Role.GUTTER, r"(?:[>❯→] *)?(?:L?\d+ *)?[|│┃](?! *(?:ERROR|WARNING))|\d+ +[+~-] |\d+:   (?! *\dx)", "4| f()"),
    starts(Role.RULE, r"[-=_*~#+─━═┈⎯ ]{3,}+$|[╷╵]$|`-+$|\.\.\.$", "-----"),
    starts(Role.ANNOUNCE, r"test\S* \S+ \.\.\. ?$|\S++ \.{2,} ?$", "test_sum (t.T.test_sum) ... "),
    starts(Role.SKIP, rf"(?:--- |\[ *)?{WORKER}(?:SKIP(?:PED)?|XFAIL)\b(?! +\] \d)", "--- SKIP: TestSum"),
    starts(Role.PASSED, r"[✓✔√✅]\ufe0f? (?!\d+ (?:tests?|pass))", "  ✓ sums"),
    starts(Role.PASSED, r"\[ *(?:OK|ok|PASS|PASSED|pass) *\](?! \d+ test)", "[       OK ] Cart.Sums"),
    starts(Role.PASSED, rf"{WORKER}PASS(?:ED)?:? (?! *[\d-])|<testcase [^<>]*+(?<=/)>$", "PASS: sums"),
    starts(Role.TITLE, r"\d+\) +\S|(?:Failure|Error):$|<testcase .* failure=", "1) sums a cart"),
    starts(Role.TITLE, r"[✖✕✗✘×❌]\ufe0f? (?!\d+ (?:problem|test|error|of))", "  ✕ sums"),
    starts(Role.TITLE, rf"\[ *FAIL(?:ED)? *\](?! \d+ test)|{WORKER}FAIL(?:ED)?:?\s+(?![(\d\s])", "FAIL: sums"),
    starts(Role.BANNER, r"[=!⎯-]{3,} .* [=!⎯-]{3,}$", "=== FAILURES ==="),
    starts(Role.HUNK, r"@@ -\d[\d,]* \+\d[\d,]* @@", "@@ -1,9 +1,5 @@"),
    starts(Role.TRACE, r"(?i:stack ?(?:back)?trace(?:back)?|backtrace|call stack):$", "stack backtrace:"),
    starts(Role.NOTE, rf"(?:{AT}:? +|= |\[\d+\] )?(?:{_NOTES})(?:\[\w+\])?:", "a.c:3:1: note: declared here"),
    starts(Role.FRAME, r"at \S.{0,500}(?:[:(]\d+\)?|\)|line \d+\.?|\])(?: \{)?$", "  at sum (src/cart.js:3:9)"),
    starts(Role.FRAME, rf"{_POINTER}{AT}[\]')]?:?(?: \+\dx\w+.*|, in .*:| [\w.]+/\d)?$", "--> a.rs:7"),
    starts(Role.FRAME, r"[A-Za-z]:\\[^:]{1,300}+:\d+:\d+$", r"C:\My Shop\cart.ts:3:9"),
    starts(Role.DIAGNOSTIC, rf"(?:[a-z]\w*: |\[\w+\] )?(?:file:///?)?{AT}(?::|,| ) *\S", "src/a.py:3:1: E302 no blank"),
    starts(Role.DIAGNOSTIC, rf"{FILE}: .{{1,300}} line \d", "lib/A.pm: Code before strictures at line 3"),
    starts(Role.DIAGNOSTIC, r"\d+:\d+:? +\S|\d+ \| (?:ERROR|WARNING)", "  3:1  warning  No console"),
    starts(Role.PROGRESS, rf"(?:\S++(?<=\.py) )?[sSxXFE*·]*+\.[.sSxXFE*·]*+{PERCENT}(?: +\d+ / \d+ \(.*)?$", "..F."),
    starts(Role.PROGRESS, r"[^━█▓▒░■#\[]{0,80}+(?:\[?[━█▓▒░■#]{5}|\[[=># -]{8,}\]).*\d|[⠀-⣿] ", "━━━━━━ 4/9 MB"),
    starts(Role.PROGRESS, r"#\d+ (?:DONE \d|CACHED$|sha\d+:|(?:extract|merg|transferr)ing |\.\.\.$)", "#8 DONE 0.2s"),
    starts(Role.FIGURE, rf"(?:[^\s|]++ ?){{1,4}}+(?:{_CELL}){{3}}", "a.py  9  2  78%"),
    starts(Role.PATH, rf"(?:FILE: |Line +)?{FILE}:?$", "src/cart.js"),
    starts(Role.CHATTER, _STEP + _NARRATES, "   Compiling cart v1.0"),
    starts(Role.CHATTER, r"(?:Downloaded|Fetched|Fresh|Get:\d+|Hit:\d+) |(?:DEBUG|TRACE|debug|trace)\b", "Get:1 x"),
    ends(Role.SKIP, r" (?:SKIPPED|XFAIL)(?: \(.*)?|\.\. ?(?:skipped|ignored|expected failure)\b.*", "a ... ignored"),
    ends(Role.PASSED, r"(?:\.\. ?|  |\t|(?<!Finished): |- )(?:ok|OK|Ok|[Pp]assed|PASS|SUCCESS)", "test sums ... ok"),
    ends(Role.PASSED, r" (?:PASSED|[✓✔])|\[ *(?:OK|ok|PASS|PASSED) *\]", "t.py::test_sum PASSED [ 4%]"),
    ends(Role.TITLE, r"(?:\.\. ?|  |\t|\*\*\*)(?:FAIL|ERROR|Failed|failed)| FAILED|\[ *FAIL(?:ED)? *\]", "sums [FAIL]"),
    library(r"/usr/(?:local/)?(?:lib|include|share|go)|/lib/(?:python|ruby|gcc|perl|x86|node)", "/usr/lib/a.rb:3"),
    library(r"[/ ]vendor/|\((?:<anonymous>|native|index \d+|Native Method|Unknown Source)\)", "at f (native)"),
]

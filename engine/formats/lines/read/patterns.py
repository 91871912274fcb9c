"""Patterns for what any tool may print: places, verdicts, log lines and values that change from run to run."""

import re

from ..dialects import known
from ..dialects.rule import FILE, POSITION, TIMESTAMP
from ..roles import Role

LEAD = re.compile(rf"(?P<time>{TIMESTAMP} ?)?(?:{known.pattern('lead', Role.BLANK)})?")
LIBRARY = re.compile(known.pattern("anywhere", Role.LIBRARY))
_LEVEL = r"\[(?:debug|info|notice|LOG)\]"
LOGGED = re.compile(rf"\d:\d+:\d|^{TIMESTAMP}|^\d{{6}}|\b(?:TRACE|DEBUG|INFO|NOTICE|SEVERE)\b|level=|{_LEVEL}")
PLACE = re.compile(rf"(?<![\w.~@+/\\$-])(?!\[)(?:file://)?(?P<file>{FILE}){POSITION}")
FILE_NAME = re.compile(r"[\w-]\.[a-z][a-z0-9]{0,4}\b(?![.(])")
HEADING = re.compile(r"\W*(?:[=#*>~-]{2}|[>▶►•] |(?:Running|Testing|Entering) )|.*(?:\]> |[*=-]{4}$)")
TESTS = re.compile(r"(?i)\d (?:(?:pass|fail)(?:ed|ing)|(?:failure|assertion|spec|test|example)s?)\b|^\W*tests?\W")
BRANCH = re.compile(r"(?:\[INFO\])?[ │|]*(?:[├└]─|[+\\`|]-+ )")  # of a tree
ASKS_FOR_FIGURES = re.compile(r"bench|\bcov|-cov|durations|[Pp]rofil|tree\b|\b(?:ls|list|why|outdated|dependencies)\b")

_COUNTED = (
    r"(?:(?i:passed|passing|pass|failed|failing|fail|failures?|errors?|warnings?|problems?|issues?|offen[cs]es?"
    r"|tests?|examples?|specs?|assertions?|scenarios?|checks?|vulnerabilit(?:y|ies)|upgraded|successes))"
)
VERDICT = re.compile(
    r"(?<![\w.:/#-])(?:^(?:Successfully|Success:|All .{0,20}passed|OK\b|Finished|Done in|Result: |\w+ complete!"
    r"|\d+:\d+ \+.{1,20}: (?:All|Some) (?:other )?tests)"
    rf"|\d+ (?:[a-z]+ )?{_COUNTED}\b(?![.:/-]\w)"
    rf"|(?=[A-Za-z]++(?: run)?(?:: +|=| +(?=\d+$))\d){_COUNTED}\b"
    r"|(?i:exit(?:ed|ing)?(?: with)?(?: exit)? (?:code|status)|exited with):? \d"
    r"|BUILD (?:SUCCESS|FAIL)|[Bb]uild (?:succeeded|completed?|finished)|(?:added|[Ii]nstalled) \d+ packages)"
)
VERDICT_WORDS = """passed passing pass failed failing fail failure failures error errors warning warnings problem
    problems issue issues offense offenses offence offences test tests example examples spec specs assertion
    assertions scenario scenarios check checks vulnerability vulnerabilities upgraded successes exit exited exiting
    build result successfully success ok finished done packages complete"""
# On the real line: a count of failures, or an exit status, that is not zero.
BAD_VERDICT = re.compile(
    r"(?i)(?<![\w.])[1-9]\d* (?:[a-z]+ )?(?:fail|error|problem|offen|issue)"
    r"|(?:fail[a-z]*|errors?|code|status|exited with)[:= ] *[1-9]\d*(?! (?:pass|test))|(?-i:FAIL(?!\w*: 0))"
)

"""Python's tracebacks, pytest, unittest, Robot Framework, pylint, pip and Ansible."""

from ..roles import Role
from .rule import AT, WORKER, ends, library, starts

RULES = [
    starts(Role.ANNOUNCE, r"[^\s:]++(?<=\.py)::[^\s\[]++(?:\[.*\](?<!%\])(?<!\d/\d\]))? ?$", "t.py::test_sum "),
    starts(Role.BLANK, r"(?:_ ){9,}+_?$", "_ _ _ _ _ _ _ _ _ _ "),
    starts(Role.TITLE, r"_+ (?!_ )\S.* _+$", "____ test_sum ____"),
    starts(Role.TITLE, rf"{WORKER}ERROR:? (?:\w+ \([\w.]+\)|\S+\.py(?:::| |$))", "ERROR: test_sum (t.T)"),
    starts(Role.WARNING, r"[^\s:]++::\S+ RERUN", "t.py::test_sum RERUN"),
    starts(Role.TRACE, r"Traceback\b.*:$", "Traceback (most recent call last):"),
    starts(Role.CHAIN, r"The above exception |During handling of the above", "The above exception was the cause"),
    starts(Role.PRELUDE, r"\*{5,} Module ", "************* Module cart"),
    starts(Role.FRAME, r"File \"[^\"]*\", line \d", '  File "cart.py", line 3, in total'),
    starts(Role.FRAME, rf"(?:{AT}|<[^>]+>:\d+):(?: in \S| [A-Z]\w*(?:Error|Warning|Exception)$| ?$)", "t.py:3: in f"),
    starts(Role.PROGRESS, r"(?:\S++ [.sxXFE]++ +)?\[ *\d+%\]$", "t.py ..F [ 40%]"),
    starts(Role.FIGURE, r"\d+\.\d+s (?:call|setup|teardown) ", "1.20s call     t.py::test_sum"),
    starts(Role.PROGRESS, r"(?:cachedir|rootdir|configfile|testpaths|plugins|-- Docs): ", "rootdir: /app"),
    starts(Role.CHATTER, r"(?:Requirement already|Stored in|Created wheel) ", "Stored in directory: /c"),
    starts(Role.BANNER, r"(?:TASK|PLAY|RUNNING HANDLER) \[.*\] \*+$", "TASK [Fail if unset] ****"),
    starts(Role.CHATTER, r"(?:ok|changed|skipping): \[", "skipping: [web]"),
    ends(Role.TITLE, r" ERROR(?= +\[)|\| FAIL \|", "Sums a cart   | FAIL |"),
    ends(Role.PASSED, r"\| PASS \|", "Sums a cart   | PASS |"),
    ends(Role.SKIP, r"\| SKIP \|", "Sums a cart   | SKIP |"),
    library(r"(?:site|dist)-packages|<frozen |\\Lib\\", 'File "/v/site-packages/a.py", line 3'),
]

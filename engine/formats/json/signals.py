"""What makes a field's value look like a failure. Keys are matched as lower-case words joined by spaces."""

import re
from collections.abc import Callable
from functools import lru_cache

from ..table.cells import MISSING, Path, Value

PASSED = frozenset(("passed", "pass", "PASSED", "PASS", "Passed"))
_NOTHING = {MISSING, None, False, "", "-", "0", "none", "None", "null", "false", "ok", "OK", b"0", b"0.0", "[]", "{}"}

STATE_KEY = re.compile(r"\b(?:status|state|phase|level|levelname|severity|result|outcome|conclusion|action|reason)$")
MESSAGE_KEY = re.compile(r"\b(?:message|msg|text|output|log|event|detail|value|stderr)s?$")
NAME_KEY = re.compile(r"\b(?:name|title|id|nodeid|test|path|file|filename|url|uri|key|package|label)s?$")
ID_KEY = re.compile(r"\b(?:id|uid|uuid)$")  # a repeat among these is odd
# Records of a stream that share one of these belong to one story.
THREAD_KEY = re.compile(r"\b(?:test|(?:req|request|trace|correlation|job|task|transaction|txn) ?id)$")
_ERROR_KEY = re.compile(
    r"\b(?:err|error|exception|exc|failure|failed|fault|stack|stacktrace|traceback|problem|warning|violation"
    r"|vuln|vulnerabilitie|crash|restart|missing|invalid)s?\b"
)
_SETTING_KEY = re.compile(r"\b(?:threshold|policy|max|limit|on|allow|ignore|rate|id|name)\b")
_LOG_KEY = re.compile(r"\b(?:log|output|stdout|stderr|console|trace|traceback|stack|stacktrace)s?$")
_LOG_LINE = re.compile(r"(?m)^.{0,40}?(?:[0-9]{2}:[0-9]{2}:[0-9]{2}|\b(?:INFO|DEBUG|WARN|ERROR)\b)|PASSED|\.\.\. ok$")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")


def _between(low: int, high: int) -> Callable[[Value], bool]:
    return lambda value: type(value) in (bytes, str) and _is_count(value) and low <= int(value) <= high


def _is_count(value: bytes | str) -> bool:
    return len(value) < 10 and value.isascii() and value.isdigit()


def _is_false(value: Value) -> bool:
    return value is False or value in ("false", "False")


def _is_something(value: Value) -> bool:
    return value not in _NOTHING


_RULES: list[tuple[re.Pattern[str], Callable[[Value], bool]]] = [
    (re.compile(r"\b(?:(?:exit|return) ?(?:code|status)|rc|errno)$"), _is_something),
    (re.compile(r"(?:status|\b(?:status|http|response) ?code|^code)$"), _between(400, 599)),
    (re.compile(r"\b(?:level|levelno)$"), _between(40, 60)),  # pino, bunyan and Python's logging
    (re.compile(r"\bseverity$"), lambda value: value in ("high", "High", "HIGH", "blocker", "BLOCKER")),
    (re.compile(r"\b(?:ok|success|successful|succeeded|passed|healthy|ready|valid|reachable|status)$"), _is_false),
]


@lru_cache(maxsize=4096)
def words(path: Path) -> str:
    """The last two keys of a path."""
    keys = [step for step in path if isinstance(step, str)][-2:]
    return _WORD_BREAK.sub(" ", " ".join(keys)[-200:]).lower().strip()


@lru_cache(maxsize=4096)
def tests_for(path: Path) -> list[Callable[[Value], bool]]:
    """Each tells whether a value under this key is a failure, whatever its words."""
    own = words(path[-1:])
    tests = [test for key, test in _RULES if key.search(own)]
    inside_error = _ERROR_KEY.search(words(path[-2:-1])) and (own == "code" or MESSAGE_KEY.search(own))
    if inside_error or (_ERROR_KEY.search(own) and not _SETTING_KEY.search(own)):
        tests.append(_is_something)
    return tests


def mostly_passed(records: list[dict[str, Value]]) -> bool:
    """Whether these are the results of tests."""
    probe = records[:: len(records) // 32 + 1]
    return sum(any(type(v) is str and v in PASSED for v in record.values()) for record in probe) * 2 > len(probe)


def is_log(path: Path, text: str) -> bool:
    return bool(_LOG_KEY.search(words(path))) or len(_LOG_LINE.findall(text, 0, 4000)) >= 10

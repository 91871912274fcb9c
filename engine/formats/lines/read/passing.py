"""Corrects the roles of lines that belong to passing tests, and finds the tests that are still worth showing."""

import re
from collections.abc import Iterator

from .. import roles
from ..dialects import reports
from ..roles import Role
from . import patterns
from .text import Text

_TEST_COUNT = re.compile(r"(\d{1,9}) (?:test|example|spec)")
_NAME = re.compile(r"(?:  )+(?:\* )?[\w#.][\w ,.'#/?!-]{0,200}+(?:\([\d.]+ ?m?s\)(?: \[\S+\])?)?")
_OF_A_TEST = re.compile(r"(?i:test|spec|should)|^\s*ok \d|^\s+[✓✔√] [a-z]|\d ?m?s\)$")
_GIVES_A_VALUE = re.compile(r"\w=|: .*\d")
_NOT_FAILED = bytes([Role.PASSED, Role.SKIP])
_MAY_BE_A_NAME = bytes([Role.PLAIN, Role.CHATTER, Role.WARNING, Role.ERROR])


def absorbed(text: Text, *, is_a_test_run: bool) -> Text:
    """Gives a passing test's record, its suite's title and its own log lines the roles that they deserve."""
    passed = text.having(Role.PASSED)
    if len(passed) < 3 or not (is_a_test_run or _speaks_of_tests(text, passed)):
        return text.recast(passed, Role.PLAIN)
    text = text.recast(_records(text), Role.ANNOUNCE)
    logged = text.spans(b"(?<=%c)%c++(?=%c)" % (Role.ANNOUNCE, Role.DIAGNOSTIC, Role.PASSED))
    return text.recast(_suites(text), Role.SUITE).recast((n for span in logged for n in range(*span)), Role.PLAIN)


def _speaks_of_tests(text: Text, passed: list[int]) -> bool:
    """A server, an installer or a job also ticks off its steps."""
    is_counted = any(patterns.TESTS.search(text.lines[index]) for index in text.having(Role.VERDICT))
    return is_counted or 2 * sum(bool(_OF_A_TEST.search(text.lines[index])) for index in passed) > len(passed)


def _records(text: Text) -> Iterator[int]:
    """TAP's details under a passing test, and the names that tape prints between two."""
    for start, _ in text.spans(b"[%b]%c" % (_NOT_FAILED, Role.RULE)):
        if text.body(start + 1) == "---":
            below = range(start + 1, len(text))
            yield from range(start + 1, next((n for n in below if text.indent(n) <= text.indent(start)), len(text)))
    for start, end in text.spans(b"(?<=%c)[%b]{1,3}+(?=%c)" % (Role.PASSED, _MAY_BE_A_NAME, Role.PASSED)):
        if all(line.startswith("# ") for line in text.lines[start:end]):
            yield from range(start, end)


def _suites(text: Text) -> Iterator[int]:
    """The short lines above a test, each less indented than the next. One that gives a value is what a test printed."""
    for start, end in text.spans(b"(?<![%b])[%b]++(?=[%b])" % (roles.WORDS, roles.WORDS, _NOT_FAILED)):
        for index in range(end - 1, start - 1, -1):
            if text.indent(index) >= text.indent(index + 1) or len(text.lines[index].split()) > 8:
                break
            if not (text.is_logged(index) or _GIVES_A_VALUE.search(text.lines[index])):
                yield index


def with_outline(text: Text) -> Text:
    """Some runners start with an outline of test names, and mark only those that fail."""
    total = max(map(int, _TEST_COUNT.findall(" ".join(text.verdicts()))), default=0)
    if total < 20 or Role.PASSED in text.roles:
        return text
    names: list[int] = []
    for index, (line, role) in enumerate(zip(text.lines, text.roles, strict=True)):
        if _NAME.fullmatch(line):
            if role in _MAY_BE_A_NAME:
                names.append(index)
        elif len(names) >= 0.7 * total and (role in (Role.FRAME, Role.VERDICT) or line.endswith(":")):
            break
    names = names[: total * 2] if len(names) >= 0.7 * total else []
    above = (index - 1 for index in names if index and text.roles[index - 1] == Role.PLAIN)
    return text.recast((n for n in above if " " not in text.lines[n]), Role.SUITE).recast(names, Role.ANNOUNCE)


def unfinished(text: Text) -> list[int]:
    """The tests that started and have no result: they hung, crashed or were killed."""
    at_once = b"%c(?![%b])" % (Role.ANNOUNCE, roles.RESULTS)
    started = [index for index, _ in text.spans(at_once) if reports.RUNNING.match(text.body(index))]
    results = text.having(*roles.RESULTS) if started else []
    finished = set(" ".join(text.lines[index] for index in results).split())
    names = {index: text.body(index).removesuffix(" STARTED").rpartition(" ")[2] for index in started}
    silent = [index for index, name in names.items() if name not in finished and name != "..."]
    last = [index for index in started[-1:] if [index] > results[-1:] and (index in silent or "::" not in names[index])]
    return silent if 0 < len(silent) * 4 <= len(results) else last

"""Corrects the roles of lines that belong to passing tests, and finds the tests that are still worth showing."""

import re
from statistics import median

from .. import roles
from ..roles import Role
from . import patterns
from .text import Text

RUNNING = re.compile(r"=== RUN|\[ RUN|Start |\S+::|.*(?:STARTED|\.\.\.)$")
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|sec)\W{0,2}$")
_TEST_COUNT = re.compile(r"(\d{1,9}) (?:test|example|spec)")
_NAME = re.compile(r"(?:  )+(?:\* )?[\w#.][\w ,.'#/?!-]{0,200}+(?:\([\d.]+ ?m?s\)(?: \[\S+\])?)?")
_TICKED_OFF = re.compile(r"(?i)\s*[✓✔✅](?!.*test)")  # with no names and no count of tests, these are steps of a job
_NOT_FAILED = bytes([Role.PASSED, Role.SKIP])
_MAY_BE_A_NAME = bytes([Role.PLAIN, Role.CHATTER, Role.WARNING, Role.ERROR])


def absorb(text: Text) -> None:
    """Give a passing test's record, its suite's title and its own log lines the roles that they deserve."""
    forms = {text.shapes[text.shape_of[index]] for index in text.having(Role.PASSED)[:200]}
    is_a_job = len(forms) < 3 and all(map(_TICKED_OFF.match, forms))
    if text.roles.count(Role.PASSED) < 3 or (is_a_job and not any(map(patterns.TESTS.search, text.verdicts()))):
        text.roles[:] = text.roles.replace(bytes([Role.PASSED]), bytes([Role.PLAIN]))
        return
    for start, _ in text.spans(b"[%b]%c" % (_NOT_FAILED, Role.RULE)):
        if text.body(start + 1) == "---":  # a TAP record
            deeper = range(start + 1, len(text))
            end = next((index for index in deeper if text.indent(index) <= text.indent(start)), deeper.stop)
            text.recast(start + 1, end, Role.ANNOUNCE)
    for start, end in text.spans(b"(?<![%b])[%b]++(?=[%b])" % (roles.WORDS, roles.WORDS, _NOT_FAILED)):
        for index in range(end - 1, start - 1, -1):
            if text.indent(index) >= text.indent(index + 1) or len(text.lines[index].split()) > 8:
                break
            if not text.is_logged(index):
                text.roles[index] = Role.SUITE
    for start, end in text.spans(b"(?<=%c)[%b]{1,3}+(?=%c)" % (Role.PASSED, _MAY_BE_A_NAME, Role.PASSED)):
        if all(line.startswith("# ") for line in text.lines[start:end]):  # tape names its tests so
            text.recast(start, end, Role.ANNOUNCE)
    for start, end in text.spans(b"(?<=%c)%c++(?=%c)" % (Role.ANNOUNCE, Role.DIAGNOSTIC, Role.PASSED)):
        text.recast(start, end, Role.PLAIN)


def absorb_unmarked(text: Text) -> None:
    """Some runners start with an outline of test names, and mark only those that fail."""
    total = max(map(int, _TEST_COUNT.findall(" ".join(text.verdicts()))), default=0)
    if total < 20 or Role.PASSED in text.roles:
        return
    names: list[int] = []
    for index, (line, role) in enumerate(zip(text.lines, text.roles, strict=True)):
        if _NAME.fullmatch(line):
            names += [index] * (role in _MAY_BE_A_NAME)
        elif len(names) >= 0.7 * total and (role in (Role.FRAME, Role.VERDICT) or line.endswith(":")):
            break
    for index in names[: total * 2] if len(names) >= 0.7 * total else ():
        text.roles[index] = Role.ANNOUNCE
        if index and text.roles[index - 1] == Role.PLAIN and " " not in text.lines[index - 1]:
            text.roles[index - 1] = Role.SUITE


def unfinished(text: Text) -> list[int]:
    """The tests that started and have no result: they hung, crashed or were killed."""
    at_once = b"%c(?![%b])" % (Role.ANNOUNCE, roles.RESULTS)
    started = [index for index, _ in text.spans(at_once) if RUNNING.match(text.body(index))]
    results = text.having(*roles.RESULTS) if started else []
    finished = set(" ".join(text.lines[index] for index in results).split())
    names = {index: text.body(index).removesuffix(" STARTED").rpartition(" ")[2] for index in started}
    silent = [index for index, name in names.items() if name not in finished and name != "..."]
    last = [index for index in started[-1:] if [index] > results[-1:] and (index in silent or "::" not in names[index])]
    return silent * (len(silent) * 4 <= len(results)) or last


def slow(text: Text) -> list[int]:
    """The two slowest passing tests, if they took over a second and twenty times the usual."""
    took = {n: _DURATION.search(text.lines[n][-16:]) for n in text.having(Role.PASSED) if "s" in text.lines[n][-5:]}
    seconds = {index: float(each[1]) / (1000 if each[2] == "ms" else 1) for index, each in took.items() if each}
    limit = max(1, 20 * median(seconds.values() or [0]))
    return [index for index in sorted(seconds, key=seconds.__getitem__)[-2:] if seconds[index] > limit]

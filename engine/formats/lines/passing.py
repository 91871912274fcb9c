"""What belongs to passing tests, and which of them are still worth showing."""

import re
from statistics import median

from .plan import Plan, Rank
from .roles import Role
from .sheet import Sheet

_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|sec)\W{0,2}$")
_TEST_COUNT = re.compile(r"(\d{1,9}) (?:test|example|spec)")
_NAME = re.compile(r"(?:  )+(?:\* )?[\w#.][\w ,.'#/?!-]{0,200}+(?:\([\d.]+ ?m?s\)(?: \[\S+\])?)?")
_SLOW_SECONDS, _SLOW_FACTOR = 1, 20


def absorb(sheet: Sheet) -> None:
    """Give a passing test's record, its suite's title and its own log lines the roles that they deserve."""
    roles = sheet.roles
    if roles.count(Role.PASSED) < 3:
        roles[:] = roles.replace(bytes([Role.PASSED]), bytes([Role.PLAIN]))
        return
    for start, _ in sheet.runs(rb"[Ps]l"):
        if sheet.body(start + 1) == "---":  # a TAP record
            end = start + 1
            while end < len(sheet) and sheet.indent(end) > sheet.indent(start):
                roles[end] = Role.ANNOUNCE
                end += 1
    for start, end in sheet.runs(rb"(?<![pch])[pch]++(?=[Ps])"):
        for index in range(end - 1, start - 1, -1):
            if sheet.indent(index) >= sheet.indent(index + 1) or len(sheet.lines[index].split()) > 8:
                break
            if not sheet.is_logged(index):
                roles[index] = Role.ANNOUNCE
    for start, end in sheet.runs(rb"(?<=a)d++(?=P)"):
        roles[start:end] = bytes([Role.PLAIN]) * (end - start)


def absorb_unmarked(sheet: Sheet) -> None:
    """Some runners start with an outline of test names, and mark only those that fail."""
    verdicts = " ".join(sheet.lines[index] for index in sheet.having(Role.VERDICT)[-5:])
    total = max(map(int, _TEST_COUNT.findall(verdicts)), default=0)
    if total < 20 or Role.PASSED in sheet.roles:
        return
    names: list[int] = []
    for index, line in enumerate(sheet.lines):
        if (sheet.roles[index] in b"FV" and not _NAME.fullmatch(line)) or (line.endswith(":") and line[0] != " "):
            if len(names) >= 0.7 * total:
                break
        elif sheet.roles[index] in b"pcWE" and _NAME.fullmatch(line):
            names.append(index)
    if len(names) >= 0.7 * total:
        for index in names[: total * 2]:
            sheet.roles[index] = Role.ANNOUNCE
            if index and sheet.roles[index - 1] == Role.PLAIN and len(sheet.lines[index - 1].split()) == 1:
                sheet.roles[index - 1] = Role.ANNOUNCE


def show_notable(plan: Plan, *, failed: bool) -> None:
    sheet = plan.sheet
    skipped = sheet.having(Role.SKIP)
    if len(skipped) <= (2 if failed else 6):
        for index in skipped:
            plan.show(index, Rank.SAMPLE)
    seconds = {
        index: float(took[1]) / (1000 if took[2] == "ms" else 1)
        for index in sheet.having(Role.PASSED)
        if (took := _DURATION.search(sheet.lines[index][-16:]))
    }
    if seconds:
        slow = max(_SLOW_SECONDS, _SLOW_FACTOR * median(seconds.values()))
        for index in sorted(seconds, key=seconds.__getitem__)[-2:]:
            if seconds[index] > slow:
                plan.show(index, Rank.RARE)

"""Shows each distinct failure once, and lists where else it was found."""

import re
from collections import defaultdict
from collections.abc import Sequence

from refold.engine.options import Kind
from . import places, trim
from .findings import Finding
from .plan import Folded, Plan, Rank
from .roles import Role

# For one family of messages: how many variants are shown whole, and how many by their first line.
_REPORTS = (40, 40)
_ERRORS = (4, 30)
_WARNINGS = (1, 8)
_SIDE_WARNINGS = (1, 3)  # beside errors, outside a lint run
_LOG_EVENTS = (2, 5)
_MOST_ECHOES = 12
_BOILERPLATE = 8  # lines shared with earlier failures
_IDENTIFIER = re.compile(r"\b[^\W_]*+_\w+(?:\[.*\])?")


def fold(plan: Plan, findings: Sequence[Finding], kind: Kind) -> list[Finding]:
    """Returns the findings that are shown."""
    families: dict[tuple[bool, bool, str], dict[str, list[Finding]]] = defaultdict(dict)
    for finding in _without_echoes(plan, findings):
        key = (finding.block.is_report, finding.block.is_error, finding.family)
        families[key].setdefault(finding.message, []).append(finding)
    warnings_matter = kind == "lint" or not any(is_error for _, is_error, _ in families)
    shown: list[Finding] = []
    said: set[str] = set()
    for (is_report, is_error, _), by_message in families.items():
        limits = _ERRORS if is_error else _WARNINGS if warnings_matter else _SIDE_WARNINGS
        whole, named = _REPORTS if is_report else _LOG_EVENTS if kind == "log" else limits
        variants = list(by_message.values())
        chosen = variants if len(variants) <= named else _most_telling(variants, named if is_error else whole)
        for number, (first, *others) in enumerate(chosen):
            if variants is not chosen and number == 0:
                kept = set(map(id, chosen))
                others += [finding for variant in variants if id(variant) not in kept for finding in variant]
                others.sort(key=lambda finding: finding.block.start)
            last = _show(plan, first, said, brief=number >= whole)
            shown.append(first)
            for other in others:
                plan.fold_block(other.block.start, other.block.end, Folded.REPEAT)
            is_aside = kind == "test" and not (is_error or warnings_matter)
            if others and not is_aside and (listed := places.listed(first, others)):
                plan.lists[last] = listed
            elif others:
                plan.alike[first.block.head] = len(others)
    return shown


def _without_echoes(plan: Plan, findings: Sequence[Finding]) -> Sequence[Finding]:
    """A runner names a failing test as it runs, in its report and in its summary. With many, once is enough."""
    titles = [each for each in findings if each.block.is_report and not each.reading.message]
    if len(titles) <= _MOST_ECHOES:
        return findings
    reported = {
        word
        for each in findings
        if each.block.is_report and each.reading.message
        for word in _IDENTIFIER.findall(each.name)[-1:]
    }
    echoes: set[int] = set()
    suites: set[str] = set()
    for title in titles:
        name = title.name.partition(" - ")[0]
        test = "".join(_IDENTIFIER.findall(name)[-1:])
        suite = name.replace(test, "")
        if test in reported and suite not in suites and len(suites) < _MOST_ECHOES:
            suites.add(suite)  # the report may not name the test's file
        elif test in reported:
            plan.fold_block(title.block.start, title.block.end, Folded.REPEAT)
            echoes.add(title.block.head)
    return [each for each in findings if each.block.head not in echoes]


def _most_telling(variants: list[list[Finding]], count: int) -> list[list[Finding]]:
    """The first, then the odd ones among frequent look-alikes, then the earliest."""
    lone = [variant for variant in variants[1:] if len(variant) == 1]
    odd = lone if len(lone) * 4 <= len(variants) else []
    chosen = {id(variant): variant for variant in [variants[0], *odd[:10], *variants[:count]]}
    return list(chosen.values())


def _show(plan: Plan, finding: Finding, said: set[str], *, brief: bool) -> int:
    """`said` gathers the messages shown so far. Returns the last line shown."""
    sheet, reading, block = plan.sheet, finding.reading, finding.block
    shown = reading.shown
    if brief:
        telling = [index for index in reading.message if block.is_error or sheet.roles[index] not in b"gu"]
        needed = {
            block.head,
            reading.place,
            *(reading.message if sheet.roles[block.head] == Role.FRAME else telling)[:4],
        }
        shown = {index: rank for index, rank in shown.items() if index in needed}
    for index, why in reading.folded.items():
        plan.folded[index] = why
    lines = {index: sheet.body(index) for index in reading.message}
    known = [index for index, line in lines.items() if line in said]
    said.update(lines.values())
    if len(known) >= _BOILERPLATE and block.is_error:
        # Much of it was said of an earlier failure. Keep what raised the alarm, what is new, and what a diff marks.
        alarms = [index for index in known if sheet.roles[index] in b"ED"][:2]
        stale = {index for index in known if index not in alarms and not trim.is_change(lines[index])}
        shown = {index: rank for index, rank in shown.items() if index not in stale}
        reading.loose = []
        for index in stale:
            plan.folded[index] = Folded.SIMILAR
    for index, rank in shown.items():
        plan.show(index, rank if block.is_error else Rank.WARNING if rank > Rank.DETAIL else Rank.SAMPLE)
    if finding.heading is not None:
        plan.show(finding.heading, Rank.PLACE if block.is_error else Rank.WARNING)
    return max(shown)

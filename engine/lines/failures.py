"""Shows each distinct failure once, and lists where else it was found."""

from collections import defaultdict
from collections.abc import Iterable

from . import places
from .findings import Finding
from .plan import Folded, Plan, Rank

# For one family of messages: how many variants are shown whole, and how many by their first line.
_REPORTS = (40, 40)
_ERRORS = (4, 30)
_WARNINGS = (1, 12)
_SIDE_WARNINGS = (1, 3)  # beside errors, outside a lint run
_LOG_EVENTS = (6, 6)


def fold(plan: Plan, findings: Iterable[Finding], *, is_log: bool, warnings_matter: bool) -> list[Finding]:
    """Returns the findings that are shown."""
    families: dict[tuple[bool, bool, str], dict[str, list[Finding]]] = defaultdict(dict)
    for finding in findings:
        key = (finding.block.is_report, finding.block.is_error, finding.family)
        families[key].setdefault(finding.message, []).append(finding)
    shown = []
    for (is_report, is_error, _), by_message in families.items():
        whole, named = (
            _REPORTS if is_report else _ERRORS if is_error else _WARNINGS if warnings_matter else _SIDE_WARNINGS
        )
        if is_log and not is_report:
            whole, named = _LOG_EVENTS
        variants = list(by_message.values())
        chosen = variants if len(variants) <= named else _most_telling(variants, named if is_error else whole)
        for number, (first, *others) in enumerate(chosen):
            if variants is not chosen and number == 0:
                kept = set(map(id, chosen))
                others += [finding for variant in variants if id(variant) not in kept for finding in variant]
            last = show(plan, first, brief=number >= whole)
            shown.append(first)
            for other in others:
                plan.fold_block(other.block.start, other.block.end, Folded.REPEAT)
            if listed := places.listed(first, others):
                plan.lists[last] = listed
            elif others:
                plan.alike[first.block.head] = len(others)
    return shown


def _most_telling(variants: list[list[Finding]], count: int) -> list[list[Finding]]:
    """The first, then the odd ones among frequent look-alikes, then the earliest."""
    lone = [variant for variant in variants[1:] if len(variant) == 1]
    odd = lone if len(lone) * 4 <= len(variants) else []
    chosen = {id(variant): variant for variant in [variants[0], *odd[:10], *variants[:count]]}
    return list(chosen.values())


def show(plan: Plan, finding: Finding, *, brief: bool = False) -> int:
    """Returns the last line shown."""
    reading, block = finding.reading, finding.block
    shown = reading.shown
    if brief:
        needed = {
            block.head,
            reading.place,
            *(reading.message[:4] if block.is_error or not finding.message.strip() else ()),
        }
        if reading.place == block.head and plan.sheet.roles[block.head] == ord("F"):
            needed.update(reading.message[:4])
        shown = {index: rank for index, rank in shown.items() if index in needed}
    for index, why in reading.folded.items():
        plan.folded[index] = why
    for index, rank in shown.items():
        plan.show(index, rank if block.is_error else Rank.WARNING if rank > Rank.DETAIL else Rank.SAMPLE)
    if finding.heading is not None:
        plan.show(finding.heading, Rank.PLACE if block.is_error else Rank.WARNING)
    return max(shown)

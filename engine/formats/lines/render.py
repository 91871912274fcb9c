"""Writes a plan as a view's body, within a budget."""

from refold.engine import tokens, view
from refold.engine.budget import cost, most_that_fit
from refold.engine.document import Fold
from . import longlines
from .plan import ALWAYS_COUNTED, BY_ROLE, NOUNS, Folded, Plan, Rank
from .roles import Role

_GAP_COST = 12  # tokens; lines that cost less than their gap are shown
_TIGHT = 160  # characters of a line, once a budget bites


def render(plan: Plan, budget: int | None) -> Fold:
    fold = _write(plan, sorted(plan.shown), tight=False)
    if budget is None or cost(fold.body, budget) <= budget:
        return fold
    # The last verdict and the first failure matter most.
    by_value = sorted(plan.shown, key=lambda i: (-plan.shown[i], -i if plan.shown[i] is Rank.VERDICT else i))
    by_value = by_value[:budget]

    def keeping(count: int) -> Fold:
        return _write(plan, sorted(by_value[:count]), tight=True)

    if (count := most_that_fit(len(by_value), lambda n: keeping(n).body, budget)) >= 0:
        return keeping(count)
    return Fold(view.gap("cut for the budget", view.line_range(1, len(plan.sheet))) + "\n", True)


def _write(plan: Plan, shown: list[int], *, tight: bool) -> Fold:
    sheet = plan.sheet
    lines = sheet.stamped if plan.verbatim and sheet.stamped else sheet.lines
    omitted = sheet.stamped is not None and not plan.verbatim
    out = [view.gap("each line's timestamp")] if omitted else []
    # A repeat of something that the budget cut is no repeat to the reader.
    folded = sheet.roles.translate(BY_ROLE) if tight else plan.folded
    position = 0
    for index in [*shown, len(sheet)]:
        if index > position:
            between, is_gap = _between(plan, lines, folded, position, index)
            out += between
            omitted |= is_gap
        if index == len(sheet):
            break
        line = lines[index]
        if tight or not plan.verbatim:
            line = longlines.bound(lines, index, plan.shown[index], _TIGHT if tight else None)
            omitted |= line is not lines[index]
            line = line.rstrip()
        out.append(view.counted(line, plan.alike[index]) if plan.alike.get(index) else line)
        if listed := plan.lists.get(index):
            out.append(view.gap(listed.partition(":")[0] if tight and len(listed) > _TIGHT else listed))
        position = index + 1
    out += [view.gap(line.partition(":")[0] if tight and len(line) > _TIGHT else line) for line in plan.closing]
    return Fold("\n".join(out) + "\n", omitted)


def _between(plan: Plan, lines: list[str], folded: bytearray, start: int, end: int) -> tuple[list[str], bool]:
    """What stands for the folded lines from `start` to before `end`, and whether that is a gap."""
    roles = plan.sheet.roles
    if end - start < 12:
        few = [lines[i] for i in range(start, end) if plan.verbatim or roles[i] != Role.BLANK]
        text = "\n".join(few)
        if len(text) < 200 and tokens.count(text) < _GAP_COST:
            return few, False
    if plan.sheet.next_filled(start) >= end and not plan.verbatim:
        return [], False
    return [view.gap(_describe(folded[start:end]), view.line_range(start + 1, end))], True


def _describe(folded: bytearray) -> str:
    """Errors, warnings and tests are always counted; another kind of line, only if it is most of the gap."""
    counts = {why: count for why in NOUNS if (count := folded.count(why))}
    total = sum(counts.values())
    named = {
        why: n for why, n in counts.items() if why in ALWAYS_COUNTED or (2 * n > total and why is not Folded.OTHER)
    }
    if not named:
        return f"{len(folded)} more"
    if rest := total - sum(named.values()):
        named[Folded.OTHER] = rest
    return ", ".join(f"{count} {NOUNS[why][count > 1]}" for why, count in named.items())

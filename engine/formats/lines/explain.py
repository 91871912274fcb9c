"""Says why a view shows or hides one line."""

from . import score
from .output import Output
from .render import Layout
from .roles import NAMES
from .units.unit import Unit

_MOST_FEATURES = 8


def why(output: Output, layout: Layout, number: int, *, scored: bool) -> list[str]:
    """`number` counts from 1. `scored` says that the view was chosen by scores, as the safe level's is not."""
    span = next(span for span in layout.spans if span.first <= number <= span.last)
    index = output.transcript.origin.index(number - 1)
    fate = {"omitted": f"hidden, in the gap: {''.join(span.text)}", "cut": "shown in part", "blank": "dropped as blank"}
    lines = [f"line {number} is {fate.get(span.state, 'shown')}", f"role: {NAMES[output.transcript.roles[index]]}"]
    if index in output.kept:
        return [*lines, "a keep pattern matches it"]
    if not scored:
        return [*lines, "the safe level hides only passing tests and adjacent repeats, away from any trouble"]
    selector = output.selector
    unit = max((unit for unit in selector.value if index in unit.lines), key=selector.value.__getitem__, default=None)
    if unit is None:
        lines.append("it is in no unit: it repeats other lines, or is routine and far from any error")
    else:
        lines += _account(output, unit)
    is_admitted = unit is not None and selector.value[unit] > 1
    if is_admitted and span.state == "omitted":
        lines.append("it is worth its tokens, but a budget or the view's length raised the bar")
    elif not is_admitted and span.state in ("shown", "cut"):
        lines.append("it is shown all the same: a gap would be no shorter, or it heads a failure")
    return lines


def _account(output: Output, unit: Unit) -> list[str]:
    price, weights = output.selector.price, score.table().weights(*output.setting, unit.sort)
    worth = f"chance {unit.chance:.2%} × price {price:,.0f} = {unit.chance * price:,.1f}"
    parent = f", under line {output.transcript.origin[unit.parent.lines[0]] + 1}" if unit.parent else ""
    lines = [f"unit: {unit.features['reason']}{parent}", f"{worth}, against {unit.tokens:.0f} tokens"]
    for feature, value in sorted(unit.features.items(), key=lambda item: -abs(weights.get(item, 0)))[:_MOST_FEATURES]:
        said = value if isinstance(value, str | bool) or value < 2 else f"{1 << value - 1}-{(1 << value) - 1}"
        lines.append(f"  {weights.get((feature, value), 0):+.1f}  {feature}: {said}")
    return lines

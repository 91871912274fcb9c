"""Says in plain words why a line is shown or hidden."""

from refold.engine import view
from refold.engine.options import Level
from . import roles
from .output import Output


def of(output: Output, level: Level, number: int, *, is_shown: bool) -> list[str]:
    """`number` is the line's in the original, from 1."""
    line = output.run.origin.index(number - 1)
    said = [_what(output, line)]
    if output.source.is_small:
        return [*said, "A small output loses only its passing tests and its progress."]
    if level == "safe":
        return [*said, "The safe level hides only passing tests and adjacent repeats, away from any trouble."]
    return [*said, *_reckoning(output, line, is_shown=is_shown)]


def _what(output: Output, line: int) -> str:
    run, finding = output.run, output.selector.needs.finding(line)
    said = f"It reads as: {roles.NAMES[run.roles[line]]}."
    if finding:
        said += f" It is part of the report that line {run.origin[finding.block.head] + 1} opens."
    if earlier := run.shape_of[:line].count(run.shape_of[line]):
        said += f" But for numbers, its text is that of {view.plural(earlier, 'earlier line')}."
    return said


def _reckoning(output: Output, line: int, *, is_shown: bool) -> list[str]:
    selector = output.selector
    entry = next((entry for entry in selector.ranked if line in entry.lines), None)
    if entry and not is_shown:
        return ["It would be shown, but the budget left no room for it."]
    if reason := selector.promised.get(line):
        return [f"It shows whatever its score, because {reason}."]
    if entry and entry.line != line:
        return [f"Line {output.run.origin[entry.line] + 1} is shown, and cannot be read without it."]
    if is_shown and not entry:
        return ["It heads a failure, or a gap in its place would be no shorter."]
    if line not in selector.chances:
        return ["It was not scored: it is routine, or other lines like it were."]
    said = f"The chance that a reader needs it is {selector.chances[line]:.1%}."
    if not (own := selector.reckonings.get(line)):
        return [f"{said} That is too low to pay for its tokens."]
    worth = f"Beside the lines chosen before it, showing it is worth {own.worth:.0f} tokens and takes {own.tokens:.0f}."
    return [said, worth]

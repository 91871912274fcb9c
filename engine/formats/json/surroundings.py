"""The lines around and between JSON documents. A crash is often told only there."""

from collections import defaultdict

from refold.engine import view
from refold.engine.document import Source
from refold.engine.options import Level
from .. import lines
from .parse import Parsed, Text

_LONG_PREAMBLE = 60  # lines
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FEW_REPEATS = 5  # of a run that differs only in its numbers; each is shown


def write(parsed: Parsed, level: Level, room: int) -> tuple[list[str], list[str], bool]:
    """What goes before and after the JSON, in about `room` characters, and whether anything is omitted."""
    runs, omitted = parsed.texts, False
    before: list[str] = []
    after: list[str] = []
    repeats = _repeats(runs) if level == "aggressive" else {}
    hidden = {run.line for group in repeats.values() for run in group}
    shown = [run for run in runs if run.line not in hidden]
    share = room // max(len(shown), 1)
    if share < 200 and len(shown) > 2:
        middle, shown, share = shown[1:-1], [shown[0], shown[-1]], room // 2
        after.append(view.gap(f"{len(middle)} runs of text between records", _span(middle[0], middle[-1])))
        omitted = True
    for run in shown:
        text = run.text
        if run.line == 1 and text.count("\n") > _LONG_PREAMBLE:
            fold = lines.read(Source(text)).fold(level, None)
            text, omitted = fold.body.removesuffix("\n"), omitted or fold.omitted
        if len(text) > share:
            text, omitted = _end_of(run, share), True
        if parsed.stream and 0 < run.after < len(parsed.root):
            after.append(f"text at line {run.line}, after record {run.after - 1}:")
        elif run.after:
            after.append("text after the JSON:")
        (after if run.after else before).append(text)
        if like := repeats.get(run.line):
            after.append(
                view.gap(f"{len(like)} more like line {run.line}, with other numbers", _span(like[0], like[-1]))
            )
    return before, after, omitted or bool(hidden)


def _repeats(runs: list[Text]) -> dict[int, list[Text]]:
    """By the line of a run, the later ones like it, but for the last."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.text.translate(_NO_DIGITS)].append(run)
    return {group[0].line: group[1:-1] for group in groups.values() if len(group) > _FEW_REPEATS}


def _span(first: Text, last: Text) -> str:
    return view.line_range(first.line, last.line + last.text.count("\n"))


def _end_of(run: Text, characters: int) -> str:
    """A program's last words say why it stopped."""
    cut = run.text.find("\n", len(run.text) - characters - 1)
    count = run.text.count("\n", 0, cut if cut >= 0 else None) + 1
    gap = view.gap(view.plural(count, "line"), view.line_range(run.line, run.line + count - 1))
    return gap + run.text[cut:] if cut >= 0 else gap

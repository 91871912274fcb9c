"""The lines around and between JSON documents. A crash is often told only there."""

from collections import defaultdict
from dataclasses import replace

from refold.engine import view
from refold.engine.document import Omission, Source
from refold.engine.options import Level
from .. import lines
from .parse import Parsed, Text

_LONG_PREAMBLE = 60  # lines
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FEW_REPEATS = 5  # of a run that differs only in its numbers; each is shown


def write(parsed: Parsed, level: Level, room: int) -> tuple[list[str], list[str], list[Omission]]:
    """What goes before and after the JSON, in about `room` characters, and what that leaves out."""
    runs, omissions = parsed.texts, list[Omission]()
    before: list[str] = []
    after: list[str] = []
    repeats = _repeats(runs) if level == "aggressive" else {}
    hidden = {run.line for group in repeats.values() for run in group}
    shown = [run for run in runs if run.line not in hidden]
    share = room // max(len(shown), 1)
    if share < 200 and len(shown) > 2:
        middle, shown, share = shown[1:-1], [shown[0], shown[-1]], room // 2
        after.append(view.gap(f"{len(middle)} runs of text between records", _span(middle[0], middle[-1])))
        omissions += _without(after[-1], [*middle, *(like for run in middle for like in repeats.get(run.line, ()))])
    for run in shown:
        text, left_out = run.text, list[Omission]()
        if run.line == 1 and text.count("\n") > _LONG_PREAMBLE:
            fold = lines.of(Source(text)).fold(level, None)
            text, left_out = fold.body.removesuffix("\n"), list(fold.omissions or ())
        if len(text) > share:
            text, left_out = _end_of(run, share)
        omissions += left_out
        if parsed.stream and 0 < run.after < parsed.documents:
            after.append(f"text at line {run.line}, after record {run.after - 1}:")
        elif run.after:
            after.append("text after the JSON:")
        (after if run.after else before).append(text)
        if like := repeats.get(run.line):
            after.append(
                view.gap(f"{len(like)} more like line {run.line}, with other numbers", _span(like[0], like[-1]))
            )
            omissions += _without(after[-1], like)
    return before, after, omissions


def _repeats(runs: list[Text]) -> dict[int, list[Text]]:
    """By the line of a run, the later ones like it, but for the last."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.text.translate(_NO_DIGITS)].append(run)
    return {group[0].line: group[1:-1] for group in groups.values() if len(group) > _FEW_REPEATS}


def _span(first: Text, last: Text) -> str:
    return view.line_range(first.line, last.line + last.text.count("\n"))


def _end_of(run: Text, characters: int) -> tuple[str, list[Omission]]:
    """A program's last words say why it stopped."""
    cut = run.text.find("\n", len(run.text) - characters - 1)
    count = run.text.count("\n", 0, cut if cut >= 0 else None) + 1
    gap = view.gap(view.plural(count, "line"), view.line_range(run.line, run.line + count - 1))
    start, end = (run.text[:cut], run.text[cut:]) if cut >= 0 else (run.text, "")
    return gap + end, _without(gap, [replace(run, text=start)])


def _without(gap: str, runs: list[Text]) -> list[Omission]:
    """A run's first line may be the end of a document's."""
    omissions = []
    for run in runs:
        first, *rest = run.text.split("\n")
        omissions.append(Omission.in_line(gap, run.line, first, 0, len(first)))
        if rest:
            omissions.append(Omission.of_lines(gap, run.line + 1, run.line + len(rest)))
    return omissions

"""Cut a listing to a budget: its first items, and a count of the rest by file or folder."""

import re
from collections import Counter
from itertools import accumulate

from refold.engine import tokens, view
from refold.engine.budget import cost, most_that_fit
from refold.engine.document import Omission
from . import dense, prefix, records
from .shapes import Shape

_LONGEST_TOKEN = 40  # characters of padded original that one token of view may stand for
_COUNTS_SHARE = 0.3  # of the budget, at most
_GAP_TOKENS = 20
_SLACK = 4  # tokens by which the closing lines may grow as their numbers change
_LONGEST_PLACE = 300  # characters; the work of grouping grows with the square of the depth
_FILE_OF_HIT = re.compile(rf"(?m)^({prefix.FILE}):")
_FOLDER_OF_PATH = re.compile(r"(?m)^(?:.*\t(?:[a-z ]+: +)?|[ A-Z?!]{2} )?(.*[/\\]|)(?=.)")
_HEADING = re.compile(r"(?m)^(?!\d+[:-]|--$)(.+)\n((?:\d+[:-].*\n|--\n)++)")
_LS_FOLDER = re.compile(r"(?m)^(.+):\ntotal .*\n((?:.+\n)*+)")
_PARENT = re.compile(r".*[/\\](?=.)")


def cut(shape: Shape, text: str, budget: int) -> tuple[str, Omission]:
    reserved = max(_GAP_TOKENS, int(budget * _COUNTS_SHARE))
    end, shown = _first(shape, text, budget - reserved)
    # Items get whatever the counts do not need.
    needed = tokens.count(_missing(shape, text, end, budget - tokens.count(shown))) + _SLACK
    if needed < reserved:
        end, shown = _first(shape, text, budget - needed)
    missing = _missing(shape, text, end, budget - tokens.count(shown))
    return shown + missing, Omission(
        missing.partition("\n")[0], "lines", [(text.count("\n", 0, end), text.count("\n"))]
    )


def _first(shape: Shape, text: str, room: int) -> tuple[int, str]:
    """Where the items that fit end, and their view."""
    ends = [0, *accumulate(len(line) + 1 for line in text[: max(room, 0) * _LONGEST_TOKEN].split("\n")[:-1])]
    if shape is Shape.HISTORY:
        ends = [end for end in ends if not end or text.startswith("commit ", end)]
    ends = [end for end in ends if end < len(text)]

    def written(end: int) -> str:
        return dense.write(shape, text[:end]) if end else ""

    end = ends[max(most_that_fit(len(ends) - 1, lambda n: written(ends[n]), room), 0)]
    return end, written(end)


def _missing(shape: Shape, text: str, start: int, room: int) -> str:
    first, last = text.count("\n", 0, start) + 1, text.count("\n")
    count, noun = last - first + 1, "line"
    if shape is Shape.HISTORY:
        count, noun = len(records.COMMIT.findall(text, start)), "commit"
    gap = view.gap(f"{view.plural(count, noun)} over the budget", view.line_range(first, last)) + "\n"
    places, room = _places(shape, text, start), room - tokens.count(gap)
    # From files to folders, and on to their parents, until the counts fit.
    while len(places) > 1 and (len(places) > room or cost(_counts(places, len(places)), room) > room):
        parents: Counter[str] = Counter()
        deepest = max(len(_parent(place)) for place in places)
        for place, number in places.items():
            parent = _parent(place)
            parents[parent if len(parent) * 1.5 > deepest else place] += number
        if not deepest:
            break
        places = parents
    most = most_that_fit(min(len(places), room), lambda n: _counts(places, n), room)
    return gap + (_counts(places, most) if most > 0 else "")


def _parent(place: str) -> str:
    found = _PARENT.match(place)
    return found[0] if found else ""


def _counts(places: Counter[str], most: int) -> str:
    named = places.most_common(most)
    parts = [f"{number} in {place or './'}" for place, number in named]
    if rest := places.total() - sum(number for _, number in named):
        parts.append(f"{rest} elsewhere")
    return f"not shown: {', '.join(parts)}\n"


def _places(shape: Shape, text: str, start: int) -> Counter[str]:
    """How many items after `start` each file or folder has."""
    if shape is Shape.HITS:
        return Counter(found[1][:_LONGEST_PLACE] for found in _FILE_OF_HIT.finditer(text, start))
    if shape is Shape.PATHS:
        return Counter(found[1][:_LONGEST_PLACE] for found in _FOLDER_OF_PATH.finditer(text, start))
    places: Counter[str] = Counter()
    if shape in (Shape.LONG, Shape.DENSE):
        for group in (_LS_FOLDER if shape is Shape.LONG else _HEADING).finditer(text):
            places[group[1][:_LONGEST_PLACE]] += text.count("\n", max(group.start(2), start), group.end(2))
    return +places

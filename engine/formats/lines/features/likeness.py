"""How often a line's like occurs, at several degrees of masking, and what it says that is new."""

from collections import Counter
from collections.abc import Iterable
from operator import sub

from .. import roles
from ..read.run import Run
from . import oddities
from .candidates import Candidates
from .columns import Columns, Words, above, below, earlier, grades, later, picked

_SORT = {sort: n for n, sort in enumerate(oddities.SORTS, 1)}


def describe(run: Run, found: Candidates, bodies: list[str], words: list[Words]) -> Columns:
    shape_of, played = picked(run.shape_of, found.lines), picked(run.roles, found.lines)
    groups = [found.group_of.get(shape, -1) for shape in shape_of]
    odd = list(map(found.odd.get, found.lines))
    new = _new_words(words)
    of_alarms = (own if role in roles.ALARMS else () for role, own in zip(played, words, strict=True))
    columns = {
        "lines of its shape": grades(map(Counter(run.shape_of).__getitem__, shape_of)),
        "look-alikes": grades(picked([*map(len, found.groups), 0], groups)),
        "earlier look-alikes": earlier(groups),
        "earlier with its text": earlier(bodies),
        "earlier with its shape": earlier(shape_of),
        "earlier with its words": earlier(words),
        "earlier with its opening": earlier(zip(played, [own[:2] for own in words], strict=True)),
        "earlier with its ending": earlier(zip(played, [own[-2:] for own in words], strict=True)),
        "earlier with its role": earlier(played),
        "later with its role": later(played),
        "new words": grades(new),
        "eighths of new words": bytes(8 * count // (len(own) or 1) for count, own in zip(new, words, strict=True)),
        "new words of alarm": grades(_new_words(of_alarms)),
        "odd by": bytes(_SORT[each.by] if each else 0 for each in odd),
        "rarity": grades(each.rarity if each else 0 for each in odd),
    }
    for name in ("look-alikes", "earlier with its shape"):
        columns[f"{name} above"], columns[f"{name} below"] = above(columns[name]), below(columns[name])
    return columns


def _new_words(words: Iterable[Words]) -> list[int]:
    seen: set[bytes] = set()
    sizes = [0]
    for own in words:
        seen.update(own)
        sizes.append(len(seen))
    return list(map(sub, sizes[1:], sizes))

"""Shortens a view by what its reader was shown before: a rerun to its changes, and repeated blocks to gaps."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from .. import view
from ..budget import Written
from ..document import Comparable, Document, Fold
from ..options import Earlier, Kind, Level
from . import blocks, hits

_WORTH_REFERRING = 20  # tokens
_SHARE, _SHARE_OF_A_FILE = 0.02, 0.1  # a file with less in common only resembles another
_CODE = cast(Kind, "code")  # no caller can ask for it
_ONLY_GAP = re.compile(rf"(?m)^{view.GAP} only .*\n\Z")  # it would no longer be true
_NOT_RUNS = ("code", "diff", "json", "listing")


@dataclass
class Verbatim:
    """What a person wrote, as a document that never folds."""

    text: str
    kind: Kind = _CODE

    def fold(self, level: Level, budget: int | None) -> Fold:
        return Fold.whole(self.text)


def against(document: Document, id: str, fetch: Callable[[str], bytes]) -> Document:
    """The same document, folded to what changed since the original `id`."""
    from ..formats import lines

    return document.against(id, fetch) if isinstance(document, Comparable) else lines.against(document, id, fetch)


def forerunner(document: Document, level: Level, earlier: Sequence[Earlier]) -> Earlier | None:
    """The latest output of which this one is a later state, if its original is at hand."""
    if isinstance(document, Comparable):
        found = (each for each in reversed(earlier) if document.follows(each))
    else:
        is_run = level == "aggressive" and document.kind not in _NOT_RUNS
        found = (each for each in reversed(earlier) if is_run and each.is_same_call)
    last = next(found, None)
    return last if last and last.id else None


def without_repeats(
    written: Written, kind: Kind, original: str, before: int, id: str | None, earlier: Sequence[Earlier]
) -> tuple[Written, list[Earlier]]:
    """A view with gaps for the blocks that were shown, and the outputs that showed them."""
    fold = written.fold if written.tokens < before or written.fold.omitted else Fold.whole(original)
    plain = replace(fold, body=_ONLY_GAP.sub("", fold.body).removesuffix("\n") + "\n")
    fold, sources = blocks.fold(plain, earlier, is_run=kind not in _NOT_RUNS)
    if kind == "json":
        fold, inside = blocks.fold_strings(fold, earlier)
        sources += inside
    elif kind == "listing":
        fold = hits.fold(fold)
    if fold is not plain:
        shorter = Written(fold, *view.write(kind, fold.body, before=before, id=id, omitted=True))
        if is_worth_it(shorter, written, before, is_file=kind == _CODE):
            return shorter, sources
    return written, []


def is_worth_it(shorter: Written, plain: Written, before: int, *, is_file: bool = False) -> bool:
    """A view that leans on another output must save enough to be worth its reader's trouble."""
    tokens = min(plain.tokens, before)
    return shorter.tokens <= tokens - max(_WORTH_REFERRING, tokens * (_SHARE_OF_A_FILE if is_file else _SHARE))

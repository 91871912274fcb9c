"""Unified diffs: exact hunks for what people wrote, named summaries for what tools wrote."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from refold.engine import tokens, view
from refold.engine.budget import cost
from refold.engine.document import Bid, Document, Fold, Format, Reverted, Source
from refold.engine.hints.gates import Gate
from refold.engine.options import Kind, Level, Use, memory_for
from ..unparsed import Unparsed
from . import cutting, headers, render
from .parse import SAMPLE, File, Part, clean, next_file, parse
from .pointer import select

__all__ = ["read", "select"]

# How the text that version control prints around a diff begins.
_BELONGS = re.compile(
    r"\s*+(?:commit [0-9a-f]{4}|From [0-9a-f]{40}|From: |tag \S+\nTagger: |changeset: |# HG changeset"
    r"|[0-9a-f]{7,64} |-- ?\n|Only in |Binary files |Index: |Submodule |On branch |\* Unmerged path"
    r"|[MADRU?]{1,2} +\S+\n|warning: (?:in the working copy|CRLF|LF)|\S[^\n|]{0,400}\| +(?:\d|Bin)|\Z)"
)
_RUN_WORDS = re.compile(
    r"FAIL|PASS|ERROR|\b\d+ (?:passed|failed|passing|failing)\b|Error\b|^error\b|##\[", re.MULTILINE
)
# Word diffs: git's removed word beside its added one, a coloured hunk, and the marks of `--word-diff`.
_SWAPPED_WORDS = re.compile(r"\x1b\[31m(?=[^\w\x1b\n]*+\w)[^\x1b\n]++\x1b\[m\x1b\[32m")
_COLOURED_HUNK = re.compile(r"m@@ -\d")
_WORD_MARKS = re.compile(r"\{\+[^\n]{1,200}?\+\}|\[-[^\n]{1,200}?-\]|\n~\n")
_WORD_DIFF = "it is a word diff, whose lines have no signs to say what was added and what removed"
_COPIES, _PER_FILE, _PER_HUNK = 6, 1500, 500  # bytes
_STRAY_LINES = 4  # such as a title or a prompt; more, and the diff is part of something else


@dataclass
class Diff:
    text: str
    parts: list[Part]
    kind: Kind = "diff"

    def fold(self, level: Level, budget: int | None) -> Fold:
        fold = self._folded() if level == "aggressive" else self._exact()
        if budget is None or cost(fold.body, budget) <= budget:
            return fold
        return self._of(cutting.cut(self._pieces, budget - tokens.count(self._totals)))

    @cached_property
    def _files(self) -> list[File]:
        return [part for part in self.parts if isinstance(part, File)]

    @cached_property
    def _totals(self) -> str:
        return render.totals(self._files) + "\n"

    @cached_property
    def _pieces(self) -> list[render.Piece]:
        return render.folded(self.parts)

    def _exact(self) -> Fold:
        # Each header is decoded as it is written, so what is left to check is that no text fell between the parts.
        if "".join([p.header + p.body if isinstance(p, File) else p.text for p in self.parts]) != self.text:
            raise Reverted("a diff's parts do not add up to it")
        stretches = self._stretches(render.exact(self.parts))
        return Fold("".join([each.text for each in stretches]), False, lossless=1, places=_places(stretches))

    def _folded(self) -> Fold:
        if any(stretch.omission for stretch in self._stretches(self._pieces)):
            return self._of(self._pieces)
        # Say what little is missing, or the reader will expand to find out.
        return self._of(self._pieces, view.gap("only the headers' blob ids and file times are left out"))

    def _of(self, pieces: list[render.Piece], closing: str = "") -> Fold:
        stretches = self._stretches(pieces)
        if closing:
            stretches.append(render.Stretch(0, f"{closing}\n"))
        omissions = [each.omission for each in stretches if each.omission]
        omissions += headers.omissions([file for piece in pieces for file in piece.files], closing)
        return Fold("".join([each.text for each in stretches]), True, omissions=omissions, places=_places(stretches))

    def _stretches(self, pieces: Iterable[render.Piece]) -> list[render.Stretch]:
        return [render.Stretch(0, self._totals), *(each for piece in pieces for each in (piece.head, *piece.body))]


def _places(stretches: list[render.Stretch]) -> "array[int]":
    places = array("I")
    for stretch in stretches:
        places.extend([0] * (stretch.text.count("\n") - len(stretch.shows)))
        places.extend(stretch.shows)
    return places


def read(source: Source) -> Document | None:
    is_coloured = "\x1b" in source.text and bool(_COLOURED_HUNK.search(source.text))
    if is_coloured and _SWAPPED_WORDS.search(source.text):
        raise Gate("code", _WORD_DIFF, "code")
    is_expected = source.kind == "diff" or source.use is Use.DIFF
    if not is_expected and not _starts_like_diff(source.text[:SAMPLE]):
        return None
    text = clean(source.text)
    if _weight(text) > memory_for(text):
        return Unparsed(source, "diff")
    parts = parse(text)
    if not any(isinstance(part, File) for part in parts):
        return None
    is_word_diff = _lacks_signs(parts) and (is_coloured or _WORD_MARKS.search(text))
    if is_word_diff and (is_expected or _stands_alone(parts[:1], source)):
        raise Gate("code", _WORD_DIFF, "code")
    return Diff(text, parts) if is_expected or _stands_alone(parts, source) else None


def _lacks_signs(parts: list[Part]) -> bool:
    """Whether the lines' signs fail to add up to what the hunks' headers say."""
    files = [part for part in parts if isinstance(part, File) and part.hunks]
    if len(files) > 1 and files[-1] is parts[-1]:  # `head` may have cut it short
        files.pop()
    return any(not (file.is_complete and (hunk.added or hunk.deleted)) for file in files for hunk in file.hunks)


def _weight(text: str) -> int:
    """About how many bytes a fold would take. Only tens of thousands of tiny files or hunks take too many."""
    files = max(text.count("\n+++ "), text.count("\ndiff -"))
    return _COPIES * len(text) + _PER_FILE * files + _PER_HUNK * text.count("\n@@")


def _starts_like_diff(sample: str) -> bool:
    if "diff --" not in sample and "+++ " not in sample:
        return False
    return next_file(clean(sample)) is not None


def _stands_alone(parts: list[Part], source: Source) -> bool:
    """False for a log, or a document, that merely holds a diff."""
    was_complete = True
    for part in parts:
        if isinstance(part, File):
            was_complete = part.is_complete
        elif not _BELONGS.match(part.text):
            if source.use is Use.RUN or (was_complete and _RUN_WORDS.search(part.text, 0, SAMPLE)):
                return False
            # After a broken hunk comes the rest of that hunk, however long.
            if was_complete and source.use is not Use.ITEMS and part.text.strip().count("\n") >= _STRAY_LINES:
                return False
    return True


FORMAT = Format("diff", lambda _: Bid.SYNTAX, read, select)

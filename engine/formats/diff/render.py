"""A diff's parts as the pieces of its view."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from refold.engine import view
from refold.engine.document import Omission
from . import endings, headers, lockfiles, origins
from .parse import Between, File, Hunk, Part
from .repeats import Repeats

_SMALL = 2000  # characters; a lockfile's change this small, with no package to name, is shown
# What may stand between the files of one commit.
_WITHIN_A_COMMIT = re.compile(r"\s*+(?:\Z|Only in |Binary files |Index: |--- )")


class Stretch(NamedTuple):
    line: int  # the first that it stands for, in the original
    text: str
    shows: Sequence[int] = ()  # the places of its last lines; any before them are our own
    omission: Omission | None = None

    @classmethod
    def in_place_of(cls, first: int, last: int, what: str, details: str = "") -> "Stretch":
        gap = view.gap(what, view.line_range(first, last))
        return cls(first, f"{gap}\n{details}", (), Omission.of_lines(gap, first, last))


class Piece(NamedTuple):
    head: Stretch  # what a budget cuts last
    body: Sequence[Stretch]
    last_line: int
    files: Sequence[File] = ()

    @property
    def text(self) -> str:
        return self.head.text + "".join([stretch.text for stretch in self.body])


def totals(files: list[File]) -> str:
    paths = len({file.path for file in files})
    what = view.plural(paths, "file") if paths == len(files) else f"{len(files)} diffs of {view.plural(paths, 'file')}"
    size = headers.counts(sum(file.added for file in files), sum(file.deleted for file in files))
    return f"{what} {size}" + ("" if all(file.is_complete for file in files) else " in the hunks that could be read")


def exact(parts: list[Part]) -> Iterator[Piece]:
    for part in parts:
        if isinstance(part, Between):
            yield _between(part)
        else:
            body = Stretch(part.body_line, part.body, range(part.body_line, part.last_line + 1))
            yield Piece(Stretch(part.line, *headers.whole(part)), [body], part.last_line, [part])


def folded(parts: list[Part]) -> list[Piece]:
    commits: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, Between) and not _WITHIN_A_COMMIT.match(part.text):
            commits.append([])
        if isinstance(part, File) or not part.text.isspace():
            commits[-1].append(part)
    repeats = Repeats()
    return [piece for commit in commits for piece in _commit(commit, repeats)]


def _between(part: Between) -> Piece:
    lines = range(part.line, part.line + part.text.count("\n"))
    return Piece(Stretch(part.line, part.text, lines), (), lines[-1])


def _commit(parts: list[Part], repeats: Repeats) -> Iterator[Piece]:
    files = [part for part in parts if isinstance(part, File)]
    summaries = {
        files[at].line: each for at, what in origins.tool_written(files).items() if (each := _summary(files[at], what))
    }
    for file in files:
        if file.binary_patch:
            summaries[file.line] = Stretch.in_place_of(file.body_line, file.last_line, "binary patch")
    repeats.add([file for file in files if file.line not in summaries and file.is_complete and not file.is_merge])

    def only_repeats(part: Part) -> bool:
        if not (repeats.folded and isinstance(part, File) and part.hunks):
            return False
        is_folded = all(hunk.line in repeats.folded for hunk in part.hunks)
        return is_folded and (part.old == part.path or bool(part.in_tree)) and not headers.notes(part)

    for is_repeat, group in groupby(parts, only_repeats):
        if is_repeat:
            yield _repeated([part for part in group if isinstance(part, File)], repeats)
            continue
        for part in group:
            if isinstance(part, Between):
                yield _between(part)
            else:
                body = [summaries[part.line]] if part.line in summaries else list(_hunks(part, repeats))
                yield Piece(Stretch(part.line, headers.brief(part)), body, part.last_line, [part])


def _summary(file: File, what: str) -> Stretch | None:
    """None where the hunks are as cheap, or say more."""
    size = sum(len(hunk.text) for hunk in file.hunks)
    packages = lockfiles.changes(file) if what == "lockfile" and not file.is_merge else ""
    if what == "lockfile" and not packages and size < _SMALL:
        return None
    hunks = view.plural(len(file.hunks), "hunk")
    summary = Stretch.in_place_of(file.body_line, file.last_line, f"{what}, {hunks}", packages)
    return summary if len(summary.text) < size and not _has_conflict(file) else None


def _has_conflict(file: File) -> bool:
    return any("+<<<<<<< " in hunk.text or "+ <<<<<<< " in hunk.text for hunk in file.hunks)


def _hunks(file: File, repeats: Repeats) -> Iterator[Stretch]:
    for edits, group in groupby(file.hunks, lambda hunk: repeats.folded.get(hunk.line)):
        hunks = list(group)
        if edits:
            what = f"{view.plural(len(hunks), 'hunk')} with only {_named(edits)}"
            yield Stretch.in_place_of(hunks[0].line, hunks[-1].line + hunks[-1].length - 1, what)
        else:
            yield from (_shown(hunk, file, repeats) for hunk in hunks)


def _shown(hunk: Hunk, file: File, repeats: Repeats) -> Stretch:
    caption = repeats.captions.get(hunk.line, "")
    if file.is_complete and (reduced := endings.reduced(hunk)):
        text, places, omission = reduced
        return Stretch(hunk.line, caption + text, places, omission)
    return Stretch(hunk.line, caption + hunk.text, range(hunk.line, hunk.line + hunk.length))


def _repeated(files: list[File], repeats: Repeats) -> Piece:
    rows = defaultdict(list)
    for file in files:
        edits = tuple(sorted({edit for hunk in file.hunks for edit in repeats.folded[hunk.line]}))
        rows[edits, headers.counts(file.added, file.deleted)].append(file.path)
    line, last_line = files[0].line, files[-1].last_line
    head = Stretch.in_place_of(line, last_line, f"{view.plural(len(files), 'file')} with only repeated edits")
    texts = [f"{_named(edits)}, {size} each: {by_folder(paths)}\n" for (edits, size), paths in rows.items()]
    return Piece(head, [Stretch(line, text) for text in texts], last_line, files)


def by_folder(paths: Iterable[str]) -> str:
    """With each folder named once. Words may follow a path, if they hold no slash."""
    groups = []
    for folder, group in groupby(paths, lambda path: "" if '"' in path else path[: path.rfind("/") + 1]):
        names = [path[len(folder) :] for path in group]
        listed = ", ".join(names)
        groups.append(f"{folder}{{{listed}}}" if folder and len(names) > 1 else folder + listed)
    return ", ".join(groups)


def _named(edits: tuple[int, ...]) -> str:
    return f"edit {edits[0]}" if len(edits) == 1 else f"edits {', '.join(map(str, edits))}"

"""A diff's parts as the pieces of its view."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from refold.engine import view
from refold.engine.document import Omission
from . import endings, headers, lockfiles, origins
from .parse import Between, File, Hunk, Part
from .repeats import Repeats

_SMALL = 2000  # characters; a lockfile's change this small, with no package to name, is shown

_Stretch = tuple[int, str, Omission | None]  # its first line in the original, its text, and what that leaves out


class Piece(NamedTuple):
    head: str  # what a budget cuts last
    body: Sequence[tuple[int, str]]  # each stretch with its first line in the original
    line: int
    last_line: int
    files: Sequence[File] = ()
    omissions: Sequence[Omission] = ()

    @property
    def text(self) -> str:
        return self.head + "".join([text for _, text in self.body])


def totals(files: list[File]) -> str:
    paths = len({file.path for file in files})
    what = view.plural(paths, "file") if paths == len(files) else f"{len(files)} diffs of {view.plural(paths, 'file')}"
    size = headers.counts(sum(file.added for file in files), sum(file.deleted for file in files))
    return f"{what} {size}" + ("" if all(file.is_complete for file in files) else " in the hunks that could be read")


def exact(parts: list[Part]) -> list[Piece]:
    return [
        _between(part)
        if isinstance(part, Between)
        else Piece(headers.whole(part), [(part.body_line, part.body)], part.line, part.last_line, [part])
        for part in parts
    ]


def folded(parts: list[Part]) -> list[Piece]:
    pieces: list[Piece] = []
    repeats = Repeats()
    for _, group in groupby(parts, type):
        run = list(group)
        pieces += [_between(part) for part in run if isinstance(part, Between)]
        pieces += _commit([part for part in run if isinstance(part, File)], repeats)
    return pieces


def _between(part: Between) -> Piece:
    return Piece(part.text, (), part.line, part.line + part.text.count("\n") - 1)


def _commit(files: list[File], repeats: Repeats) -> Iterator[Piece]:
    summaries = {
        files[at].line: text for at, what in origins.tool_written(files).items() if (text := _summary(files[at], what))
    }
    summaries |= {
        file.line: _gap("binary patch", file.body_line, file.last_line) for file in files if file.binary_patch
    }
    repeats.add([file for file in files if file.line not in summaries and file.is_complete and not file.is_merge])

    def only_repeats(file: File) -> bool:
        is_folded = bool(repeats.folded and file.hunks) and all(hunk.line in repeats.folded for hunk in file.hunks)
        return is_folded and (file.old == file.path or bool(file.in_tree)) and not headers.notes(file)

    for is_repeat, group in groupby(files, only_repeats):
        if is_repeat:
            yield _repeated(list(group), repeats)
            continue
        for file in group:
            if summary := summaries.get(file.line):
                stretches = [_in_place_of(summary, file.body_line, file.last_line)]
            else:
                stretches = list(_hunks(file, repeats))
            body, omissions = [each[:2] for each in stretches], [each[2] for each in stretches if each[2]]
            yield Piece(headers.brief(file), body, file.line, file.last_line, [file], omissions)


def _summary(file: File, what: str) -> str | None:
    """None where the hunks are as cheap, or say more."""
    size = sum(len(hunk.text) for hunk in file.hunks)
    summary = _gap(f"{what}, {view.plural(len(file.hunks), 'hunk')}", file.body_line, file.last_line)
    if what == "lockfile":
        packages = "" if file.is_merge else lockfiles.changes(file)
        if not packages and size < _SMALL:
            return None
        summary += packages
    return summary if len(summary) < size and not _has_conflict(file) else None


def _has_conflict(file: File) -> bool:
    return any("+<<<<<<< " in hunk.text or "+ <<<<<<< " in hunk.text for hunk in file.hunks)


def _hunks(file: File, repeats: Repeats) -> Iterator[_Stretch]:
    for edits, group in groupby(file.hunks, lambda hunk: repeats.folded.get(hunk.line)):
        hunks = list(group)
        if edits:
            what = f"{view.plural(len(hunks), 'hunk')} with only {_named(edits)}"
            first, last = hunks[0].line, hunks[-1].line + hunks[-1].length - 1
            yield _in_place_of(_gap(what, first, last), first, last)
        else:
            yield from (_shown(hunk, file, repeats) for hunk in hunks)


def _shown(hunk: Hunk, file: File, repeats: Repeats) -> _Stretch:
    text, omission = (file.is_complete and endings.reduced(hunk)) or (hunk.text, None)
    return hunk.line, repeats.captions.get(hunk.line, "") + text, omission


def _in_place_of(text: str, first: int, last: int) -> _Stretch:
    """`text` starts with its gap."""
    return first, text, Omission.of_lines(text.partition("\n")[0], first, last)


def _repeated(files: list[File], repeats: Repeats) -> Piece:
    rows = defaultdict(list)
    for file in files:
        edits = tuple(sorted({edit for hunk in file.hunks for edit in repeats.folded[hunk.line]}))
        rows[edits, headers.counts(file.added, file.deleted)].append(file.path)
    line, last_line = files[0].line, files[-1].last_line
    head = _gap(f"{view.plural(len(files), 'file')} with only repeated edits", line, last_line)
    body = [(line, f"{_named(edits)}, {size} each: {_by_folder(paths)}\n") for (edits, size), paths in rows.items()]
    return Piece(head, body, line, last_line, files, [Omission.of_lines(head[:-1], line, last_line)])


def _by_folder(paths: list[str]) -> str:
    groups = []
    for folder, group in groupby(paths, lambda path: "" if '"' in path else path[: path.rfind("/") + 1]):
        names = [path[len(folder) :] for path in group]
        listed = ", ".join(names)
        groups.append(f"{folder}{{{listed}}}" if folder and len(names) > 1 else folder + listed)
    return ", ".join(groups)


def _named(edits: tuple[int, ...]) -> str:
    return f"edit {edits[0]}" if len(edits) == 1 else f"edits {', '.join(map(str, edits))}"


def _gap(what: str, first: int, last: int) -> str:
    return view.gap(what, view.line_range(first, last)) + "\n"

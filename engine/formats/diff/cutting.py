"""Cut a diff's view to a budget: large files' hunks first, then others', then all but each file's counts."""

from collections import Counter, defaultdict

from refold.engine import tokens, view
from refold.engine.budget import cost, most_that_fit
from . import headers, origins
from .parse import File
from .render import Piece, Stretch, by_folder, totals

_LARGE_LINES = 400
_LARGE_CHARACTERS = 40_000
_FOLDERS = 6


def cut(pieces: list[Piece], budget: int) -> list[Piece]:
    ranks = origins.source_first([file for piece in pieces for file in piece.files])
    shown: list[Piece] = []
    room = budget
    for piece in pieces:
        shown.append(min(piece, _up_to(piece, 0), key=lambda each: len(each.text)))
        room -= cost(shown[-1].text, room)
        if room < 0:
            return _counts_only(pieces, shown, ranks, budget)

    def lateness(place: int) -> tuple[bool, int, int]:
        text = pieces[place].text
        is_large = text.count("\n") > _LARGE_LINES or len(text) > _LARGE_CHARACTERS
        return is_large, ranks.get(pieces[place].head.line, 0), len(text)

    left_out = []
    for place in sorted(range(len(pieces)), key=lateness):
        if shown[place] is pieces[place]:
            continue
        available = room + tokens.count(shown[place].text)
        if (price := cost(pieces[place].text, available)) <= available:
            shown[place], room = pieces[place], available - price
        else:
            left_out.append(place)
    for place in left_out:
        count = 0
        for stretch in pieces[place].body:
            if (price := cost(stretch.text, room)) > room:
                break
            count, room = count + 1, room - price
        shown[place] = _up_to(pieces[place], count)
    return shown


def _up_to(piece: Piece, count: int) -> Piece:
    if count == len(piece.body):
        return piece
    first, last = piece.body[count].line, piece.last_line
    gap = Stretch.in_place_of(first, last, f"{view.plural(last - first + 1, 'line')} over the budget")
    return piece._replace(body=[*piece.body[:count], gap])


def _counts_only(pieces: list[Piece], shown: list[Piece], ranks: dict[int, int], budget: int) -> list[Piece]:
    """One gap, with as many files' counts as fit. The first commits' messages may take half of the room."""
    count, room = 0, budget // 2
    for index, piece in enumerate(shown[:-1]):
        if (room := room - cost(piece.text, room)) < 0:
            break
        if not piece.files:
            count = index + 1
    files = [file for piece in pieces[count:] for file in piece.files]
    by_path: dict[str, list[File]] = defaultdict(list)
    for file in sorted(files, key=lambda file: ranks[file.line]):
        by_path[file.path].append(file)
    paths, last = list(by_path), pieces[-1].last_line
    room = budget - tokens.count("".join(piece.text for piece in shown[:count]))
    entries = [_counted(path, by_path[path]) for path in paths[: max(room, 0)]]
    what = f"{totals(files) if files else 'text'} over the budget"

    def naming(number: int) -> Stretch:
        named = f"source first: {by_folder(entries[:number])}\n" if number else ""
        details = named + _unnamed(paths[number:]) if number >= 0 else ""
        return Stretch.in_place_of(pieces[count].head.line, last, what, details)

    return [*shown[:count], Piece(naming(most_that_fit(len(entries), lambda n: naming(n).text, room)), (), last)]


def _counted(path: str, diffs: list[File]) -> str:
    size = headers.counts(sum(file.added for file in diffs), sum(file.deleted for file in diffs))
    notes = headers.notes(diffs[0]) if len(diffs) == 1 else []
    return f"{path} {size} ({'; '.join(notes)})" if notes else f"{path} {size}"


def _unnamed(paths: list[str]) -> str:
    folders = Counter(path[: path.rfind("/") + 1] or "./" for path in paths)
    counts = [f"{count} in {folder}" for folder, count in folders.most_common(_FOLDERS)]
    if len(folders) > _FOLDERS:
        counts.append(f"the rest in {view.plural(len(folders) - _FOLDERS, 'other folder')}")
    return f"not named: {', '.join(counts)}\n" if paths else ""

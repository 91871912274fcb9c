"""Cut a diff's view to a budget: large files' hunks first, then others', then the last files' names."""

from collections import Counter

from refold.engine import tokens, view
from refold.engine.budget import cost
from refold.engine.document import Omission
from .render import Piece, totals

_LARGE_LINES = 400
_LARGE_CHARACTERS = 40_000
_FOLDERS = 6
_SLACK = 10  # tokens by which the closing gap may grow as its folders change


def cut(pieces: list[Piece], budget: int) -> list[Piece]:
    shown: list[Piece] = []
    room = budget
    for piece in pieces:
        shown.append(min(piece, _up_to(piece, 0), key=lambda each: len(each.text)))
        room -= cost(shown[-1].text, room)
        if room < 0:
            return _first_names(pieces, shown, budget)

    def size(place: int) -> tuple[bool, int]:
        text = pieces[place].text
        return text.count("\n") > _LARGE_LINES or len(text) > _LARGE_CHARACTERS, len(text)

    left_out = []
    for place in sorted(range(len(pieces)), key=size):
        if shown[place] is pieces[place]:
            continue
        available = room + tokens.count(shown[place].text)
        if (price := cost(pieces[place].text, available)) <= available:
            shown[place], room = pieces[place], available - price
        else:
            left_out.append(place)
    for place in left_out:
        count = 0
        for _, text in pieces[place].body:
            if (price := cost(text, room)) > room:
                break
            count, room = count + 1, room - price
        shown[place] = _up_to(pieces[place], count)
    return shown


def _up_to(piece: Piece, count: int) -> Piece:
    if count == len(piece.body):
        return piece
    first = piece.body[count][0]
    gap = view.gap(
        f"{view.plural(piece.last_line - first + 1, 'line')} over the budget", view.line_range(first, piece.last_line)
    )
    omissions = [each for each in piece.omissions if each.spans[0][0] + 1 < first or each.gap in piece.head]
    omissions.append(Omission.of_lines(gap, first, piece.last_line))
    return piece._replace(body=[*piece.body[:count], (first, f"{gap}\n")], omissions=omissions)


def _first_names(pieces: list[Piece], shown: list[Piece], room: int) -> list[Piece]:
    """As many of `shown` as fit, and a count of the other files by folder."""
    room -= tokens.count(_rest(pieces, _FOLDERS).text) + _SLACK
    count = 0
    while count < len(shown) - 1 and (room := room - cost(shown[count].text, room)) >= 0:
        count += 1
    return [*shown[:count], _rest(pieces[count:], _FOLDERS if count else 0)]


def _rest(pieces: list[Piece], most: int) -> Piece:
    files = [file for piece in pieces for file in piece.files]
    folders = Counter(file.path.rpartition("/")[0] + "/" if "/" in file.path else "./" for file in files)
    named = [f"{count} in {folder}" for folder, count in folders.most_common(most)]
    if named and len(folders) > most:
        named.append(f"the rest in {view.plural(len(folders) - most, 'other folder')}")
    what = f"{totals(files) if files else 'text'} over the budget" + (f" ({', '.join(named)})" if named else "")
    first, last = pieces[0].line, pieces[-1].last_line
    gap = view.gap(what, view.line_range(first, last))
    return Piece(f"{gap}\n", (), first, last, omissions=[Omission.of_lines(gap, first, last)])

"""Posting and pinning. Each function checks everything before it changes anything."""

from collections.abc import Sequence
from typing import NamedTuple

from .inputs import HUMAN, MAX_PINNED_BYTES, SYSTEM, Refused, addressee, checked
from .model import Paste
from .writing import Writing

_LABEL_BYTES = 50  # what a pinned note takes in a view beside its text


class Posted(NamedTuple):
    number: int
    is_known: bool  # false if it is for an agent that this board has never seen


def post(board: Writing, text: str, to: str | None, pastes: Sequence[Paste], task: int, *, pin: bool) -> Posted:
    recipient, text = addressee(to) if to else "", checked("note", text)
    if task:
        board.task(task)
    if pin:
        _check_room(board, text)
    number = board.add_note(board.agent, recipient, text, pastes, task, "pinned" if pin else "note")
    return Posted(number, recipient in ("", HUMAN) or recipient in board.team)


def unpin(board: Writing, number: int) -> None:
    pinned = {note.seq: note for note in board.pinned()}
    if number not in pinned:
        raise Refused(f"Note {number} is not pinned. Pinned now: {', '.join(map(str, pinned)) or 'none'}.")
    if pinned[number].author == HUMAN != board.agent:
        raise Refused(f"The human pinned note {number}, and only they can unpin it. Ask them with a note to human.")
    board.run("UPDATE board_notes SET kind = 'note' WHERE board = ? AND seq = ?", number)
    board.advance(plan=True)
    board.add_note(SYSTEM, "", f"{board.agent} unpinned note {number}.", task=pinned[number].task)


def _check_room(board: Writing, text: str) -> None:
    pinned = board.pinned()
    if sum(len(one.encode()) + _LABEL_BYTES for one in (text, *(note.text for note in pinned))) > MAX_PINNED_BYTES:
        others = f", or unpin one of: {', '.join(str(note.seq) for note in pinned)}" if pinned else ""
        raise Refused(f"Nothing was posted: pinned notes would pass {MAX_PINNED_BYTES:,} bytes. Shorten it{others}.")

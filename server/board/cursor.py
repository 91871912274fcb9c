"""A reader's place on one board. The reader holds it."""

import re
from typing import NamedTuple

from refold.store.board import Head

_TAG = 8  # characters of the board's id
_NUMBER = r"([0-9]{1,18})"
_CURSOR = re.compile(rf"([0-9a-f]*)-{_NUMBER}(?:-{_NUMBER}-{_NUMBER}([cf]))?(?:\.([0-9a-f]{{6}}))?")


class Cursor(NamedTuple):
    """The goal and tasks come before notes in a paged view, so each has its own position."""

    plan: int = 0
    notes: int = 0
    offset: int = 0  # characters already given of the next note
    paging: bool = False  # in the middle of a view
    full: bool = False  # of the full view, if paging
    receipt: str = ""  # for the reader's mail in the reply that this ended

    def write(self, head: Head) -> str:
        start = f"{head.id[:_TAG]}-{self.plan}"
        place = f"{start}-{self.notes}-{self.offset}{'f' if self.full else 'c'}" if self.paging else start
        return f"{place}.{self.receipt}" if self.receipt else place


def parse(text: str | None, head: Head) -> Cursor | None:
    """None unless this board could have issued it."""
    found = _CURSOR.fullmatch((text or "").strip().removeprefix("cursor:").strip())
    if not found or found[1] != head.id[:_TAG]:
        return None
    plan = int(found[2])
    cursor = Cursor(plan, int(found[3]), int(found[4]), True, found[5] == "f") if found[5] else Cursor(plan, plan)
    return cursor._replace(receipt=found[6] or "") if max(cursor.plan, cursor.notes) <= head.seq else None

"""The store's one row of running totals, with its clock."""

from dataclasses import dataclass

from . import clock
from .database import Database, Transaction
from .errors import Corrupt

LOCK = "originals"  # held by whoever saves the state


@dataclass
class State:
    originals: int
    bytes: int
    refused: int  # originals turned away at the size cap since one was last taken
    now: int  # on the store's clock
    instant: clock.Instant


def load(db: Database, transaction: Transaction) -> State:
    row = transaction.execute("SELECT originals, bytes, refused, clock, wall, uptime FROM store_state").fetchone()
    if row is None or not all(isinstance(value, int) for value in row):
        raise Corrupt(db, "its totals cannot be read")
    originals, size, refused, then, wall, uptime = row
    instant = db.instant(transaction)
    now = then + clock.elapsed(clock.Instant(wall, uptime), instant) if then else instant.wall
    return State(originals, size, refused, now, instant)


def save(transaction: Transaction, state: State) -> None:
    transaction.execute(
        "UPDATE store_state SET originals = ?, bytes = ?, refused = ?, clock = ?, wall = ?, uptime = ?",
        (state.originals, state.bytes, state.refused, state.now, *state.instant),
    )

"""Copies a store into a team's, without the credentials that it holds."""

import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from refold.engine import terminal
from refold.engine.hints import secrets
from refold.store import originals, state, transfer, upkeep
from refold.store.database import Database, Transaction
from refold.store.sqlite import FILE, Sqlite

LEFT_OUT = "left out"  # the key under which `copy` counts originals that held a credential
_WRITTEN = {"boards": ["goal"], "board_tasks": ["title", "detail"], "board_notes": ["body"]}


def copy(source: Database, target: Database) -> Counter[str]:
    """As `transfer.copy`. An original with a credential is left out."""
    if isinstance(target, Sqlite):
        return transfer.copy(source, target)
    with tempfile.TemporaryDirectory() as folder, closing(Sqlite(Path(folder) / FILE)) as staged:
        transfer.copy(source, staged)
        with staged.write(lock=state.LOCK) as transaction:
            left_out = _drop_originals(staged, transaction)
            _mask_boards(transaction)
        return transfer.copy(staged, target) + Counter({LEFT_OUT: left_out})


def _drop_originals(db: Database, transaction: Transaction) -> int:
    """With the views that quote them, in the ledger, the memo and notes."""
    current, ids = state.load(db, transaction), []
    for (id,) in transaction.execute("SELECT DISTINCT id FROM originals WHERE size > 0").fetchall():
        (packed,) = transaction.execute("SELECT packed FROM originals WHERE id = ? AND size > 0", (id,)).fetchone()
        data = originals.unpacked(packed)
        if data and secrets.needs_masking(terminal.decoded(data.decode(errors="surrogateescape"))):
            ids.append(id)
    transaction.executemany("UPDATE originals SET expires = ? WHERE id = ?", [(current.now - 1, id) for id in ids])
    upkeep.drop_expired(transaction, current, current.originals)
    state.save(transaction, current)
    for table, column in {"memo_results": "edits", "memo_clearings": "clearing"}.items():
        quotes_one = f"SELECT 1 FROM originals WHERE size = 0 AND instr(CAST({column} AS TEXT), id)"
        transaction.execute(f"DELETE FROM {table} WHERE EXISTS ({quotes_one})")
    # An id is a plain hash of the exact text, against which guesses could be tested.
    for statement in ("DELETE FROM originals WHERE id = ?", "UPDATE ledger SET original = NULL WHERE original = ?"):
        transaction.executemany(statement, [(id,) for id in ids])
    return len(ids)


def _mask_boards(transaction: Transaction) -> None:
    for table, columns in _WRITTEN.items():
        for column in columns:
            # A note's views quote it, and cite positions in it.
            also = ", pastes = '[]'" if table == "board_notes" else ""
            for row, text in transaction.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                if (masked := secrets.mask(text)) != text:
                    transaction.execute(f"UPDATE {table} SET {column} = ?{also} WHERE rowid = ?", (masked, row))

"""Copies a whole store from one database to another."""

from collections import Counter
from dataclasses import replace

from . import migrations, state, upkeep
from .database import Database
from .errors import StoreError

_BATCH = 1000  # rows in memory
# These have large rows.
_BATCH_OF = {"originals": 8, "ledger_views": 100, "board_notes": 100, "memo_results": 100, "memo_clearings": 100}


def copy(source: Database, target: Database) -> Counter[str]:
    """One snapshot, in one transaction: all or nothing. Returns the rows copied, by table.

    The target must be empty but for tokens, since two boards or two ledgers cannot be merged.
    """
    tables, copied = [table for table in migrations.tables() if table != "store_state"], Counter[str]()
    with source.read() as reading, target.write(lock=state.LOCK) as writing:
        for table in tables:
            if table not in upkeep.KEPT_BY_PURGE and writing.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
                raise StoreError(
                    f"nothing was copied: {target} is not empty (it has rows in {table}). Copy to a new database"
                )
        # The store's clock runs on from the same reading, so each original keeps the time that it had left.
        state.save(writing, replace(state.load(source, reading), instant=target.instant(writing)))
        for table in tables:
            merging = " ON CONFLICT DO NOTHING" if table in upkeep.KEPT_BY_PURGE else ""
            for rows in source.scan(reading, table, _BATCH_OF.get(table, _BATCH)):
                writing.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}){merging}", rows)
                copied[table] += len(rows)
        target.resume_serials(writing)
    return copied

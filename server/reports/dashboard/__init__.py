"""A local, read-only page on the ledger and the board. `web` serves it; `data` answers its questions."""

"""Keeps originals, the ledger and the board."""

from .errors import Collision, Corrupt, Damaged, Expired, Full, Malformed, Missing, StoreError, Unknown, Unreachable
from .originals import Store

__all__ = [
    "Collision",
    "Corrupt",
    "Damaged",
    "Expired",
    "Full",
    "Malformed",
    "Missing",
    "Store",
    "StoreError",
    "Unknown",
    "Unreachable",
]

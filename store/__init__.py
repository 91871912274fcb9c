"""Keeps originals, the ledger and the board."""

from .errors import Damaged, Expired, Full, Malformed, Missing, StoreError, Unknown, Unreachable
from .originals import Store

__all__ = [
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

"""A reversible table: a header, then one comma-separated row for each record. docs/json.md has the grammar.

`encode` takes dicts of `Value`s (text tables need only strings) and `decode` gives equal dicts back.
"""

from .reader import decode
from .writer import encode

__all__ = ["decode", "encode"]

"""Describes one fold, for `compress`, `inspect` and `bench`."""

from typing import Any

from refold.engine import Result, tokens

_FIELDS = ("kind", "compressed", "id", "level", "omitted", "tokens_before", "tokens_after", "reason", "detail")


def summary(result: Result) -> dict[str, Any]:
    return {name: getattr(result, name) for name in _FIELDS} | {"tokenizer": tokens.LABEL}


def saved(before: int, after: int) -> str:
    """Rounded down, so that it never reads as 100%."""
    return f"{(before - after) * 1000 // before / 10 if before else 0:.1f}%"

"""What the engine answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from . import tokens
from .options import Level

Reason = Literal["short", "protected", "already", "code", "binary", "secret", "too-large", "no-gain", "error"]


@dataclass(frozen=True)
class Result:
    text: str = field(repr=False)
    kind: str = "text"
    level: Level = "none"
    id: str | None = None
    reason: Reason | None = None  # why the text is unchanged
    detail: str = ""  # the decision, in words
    omitted: bool = False
    lossless: int = 0  # dense forms that decoded to their original
    reverted: int = 0  # dense forms that did not, and were given up
    counted: tuple[int, int] | None = None
    refers: tuple[int, ...] = ()  # to these of the `earlier` outputs

    @property
    def compressed(self) -> bool:
        return self.reason is None

    @cached_property
    def tokens_before(self) -> int:
        """Counted on first use if a gate did not need it. 0 for input that is too large to count."""
        return self.counted[0] if self.counted else tokens.count(self.text)

    @property
    def tokens_after(self) -> int:
        return self.counted[1] if self.counted else self.tokens_before

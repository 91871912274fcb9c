"""What the engine answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from . import tokens
from .document import Omission
from .options import Level, Reason

if TYPE_CHECKING:
    from .ranges import Ranges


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
    exit_code: int | None = None  # as the caller gave it
    original: str | None = field(default=None, repr=False)  # of a view, decoded
    is_private: bool = False  # the view may show a credential, so it must stay out of its team's store
    omissions: Sequence[Omission] | None = field(default=(), repr=False)

    @property
    def compressed(self) -> bool:
        return self.reason is None

    @cached_property
    def ranges(self) -> "Ranges | None":
        """What `text` shows and omits of the original. None if that is unknown."""
        from . import ranges

        return None if self.omissions is None else ranges.of(self.original or self.text, self.text, self.omissions)

    @cached_property
    def tokens_before(self) -> int:
        """Counted on first use if a gate did not need it. 0 for input that is too large to count."""
        return self.counted[0] if self.counted else tokens.count(self.text)

    @property
    def tokens_after(self) -> int:
        return self.counted[1] if self.counted else self.tokens_before

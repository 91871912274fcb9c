"""What a caller may ask of the engine."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple, get_args

Level = Literal["auto", "none", "lossless", "safe", "aggressive"]
LEVELS: tuple[Level, ...] = get_args(Level)
Kind = Literal["test", "build", "lint", "install", "log", "ci", "json", "diff", "listing", "page"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Reason = Literal["short", "protected", "already", "code", "binary", "secret", "too-large", "no-gain", "error"]

MAX_BYTES = 64 << 20
MAX_LINES = 5_000_000  # each costs time and memory, however short
MIN_TOKENS = 300
MIN_BUDGET = 60  # the first line and one gap


class Use(StrEnum):
    """What the reader does with a text, from the use that needs most care to the one that needs least."""

    READ = "read"  # source, prose or config
    FILE = "file"  # a file whose name says nothing of its content
    ITEMS = "items"  # acted on item by item: search hits, listings, another MCP tool's result
    DATA = "data"  # a query's answer: items, but long JSON may be sampled
    DIFF = "diff"
    UNKNOWN = "unknown"
    RUN = "run"  # a test, build, lint, install or CI run, or a log


class Origin(IntEnum):
    """What a text's content says: from surely a person's writing to surely a program's output."""

    SURELY_WRITTEN = 0
    WRITTEN = 1
    MAYBE_WRITTEN = 2  # it may be source in a language that we don't know
    UNMARKED = 3  # rows of data, say
    MAYBE_PRINTED = 4
    PRINTED = 5
    SURELY_PRINTED = 6


@dataclass(frozen=True)
class Shown:
    """The lines that a reader was given."""

    exact: Sequence[str]
    bare: Sequence[str]  # without a line's number, or its sign in a diff


class Earlier(NamedTuple):
    """An output that the reader was given before."""

    shown: Shown
    where: str  # in a gap's words, such as "`git diff` 3 calls ago"
    id: str | None = None  # of its original, if it was given as a view
    kind: str = "text"
    is_same_call: bool = False


@dataclass(frozen=True)
class Options:
    level: Level = "auto"
    command: str | None = None
    exit_code: int | None = None
    kind: Kind | None = None
    budget: int | None = None
    protect: bool = False
    since: str | None = None
    min_tokens: int = MIN_TOKENS
    keep: tuple[str, ...] = ()  # patterns for lines that must always show
    focus: Sequence[str] = ()  # paths of the files that the reader just edited; their diagnostics come first
    # The rest is for ways in that stand between an agent and its tool.
    asked: bool = True  # False where nobody asked for compression
    use: Use | None = None  # known without a command
    ceiling: Level = "aggressive"
    sought: str = ""  # the pattern of a search tool
    earlier: Sequence[Earlier] = ()  # oldest first; what they showed is not shown again
    rereads: bool = False  # not even in a file's contents
    # The client's size limits, which are met by a budget.
    max_chars: int | None = None
    max_bytes: int | None = None
    max_lines: int | None = None

    def __post_init__(self) -> None:
        if isinstance(words := vars(self)["command"], list | tuple):  # as `subprocess` takes it
            object.__setattr__(self, "command", shlex.join(map(os.fsdecode, words)))
        if self.level not in LEVELS:
            raise ValueError(f"level must be one of {', '.join(LEVELS)}, not {self.level!r}")
        if self.kind is not None and self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {self.kind!r}")
        if self.budget is not None and self.budget < MIN_BUDGET:
            raise ValueError(f"budget must be at least {MIN_BUDGET} tokens, not {self.budget}")


def memory_for(text: str) -> int:
    """The bytes that a fold may take. A format whose reading would take more reads sparingly."""
    return 60_000_000 + 14 * len(text)


def gentlest(*levels: Level) -> Level:
    return min(levels, key=LEVELS.index)

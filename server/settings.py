"""Settings, read once: flags, then REFOLD_* variables, then the project's file, then the user's."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from refold.engine.options import MIN_TOKENS, Level
from refold.store.location import default_home

Way = Literal["tool", "hook", "run", "wrap", "proxy", "board"]


class UserError(Exception):
    """Something the user can put right. The CLI prints the message, with no traceback."""


@dataclass(frozen=True)
class Settings:
    home: Path
    root: Path  # the top of the work tree that we were started in
    project: str  # the same for all worktrees of a repository
    level: Level = "auto"
    min_tokens: int = MIN_TOKENS
    ttl: int = 30 * 86_400  # seconds
    max_store_bytes: int = 2 << 30
    group: str = ""
    board: str = ""  # the project's own board, if empty
    off: frozenset[Way] = frozenset()  # REFOLD_OFF=run,hook or REFOLD_OFF=all


def load(**flags: Any) -> Settings:
    """A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    off = os.environ.get("REFOLD_OFF", "").replace("all", "tool,hook,run,wrap,proxy,board")
    base: dict[str, Any] = {"home": default_home(), "root": Path.cwd(), "project": str(Path.cwd())}
    base |= {"group": os.environ.get("REFOLD_GROUP", ""), "off": frozenset(filter(None, off.split(",")))}
    return Settings(**base | given)

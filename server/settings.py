"""Settings, read once: flags, then REFOLD_* variables, then the project's file, then the user's."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from refold.engine.hints import keep
from refold.engine.options import LEVELS, MIN_TOKENS, Level
from refold.store import address
from refold.store.location import default_home
from refold.store.originals import MAX_BYTES, TTL
from . import project

Way = Literal["tool", "hook", "run", "wrap", "proxy", "board"]
WAYS: frozenset[Way] = frozenset(get_args(Way))
FILE = "refold.toml"


class UserError(Exception):
    """Something the user can put right. The CLI prints the message, with no traceback."""


@dataclass(frozen=True)
class Settings:
    home: Path
    root: Path  # the top of the work tree that we were started in
    project: str  # the same for all worktrees of a repository
    level: Level = "auto"
    min_tokens: int = MIN_TOKENS
    keep: tuple[str, ...] = ()  # patterns for lines that must always show
    ttl: int = TTL  # seconds
    max_store_bytes: int = MAX_BYTES
    group: str = ""
    board: str = ""  # the project's own board, if empty
    lease: int = 1200  # seconds that a silent agent keeps its locks and tasks
    off: frozenset[Way] = frozenset()  # REFOLD_OFF=run,hook or REFOLD_OFF=all
    anthropic_upstream: str | None = None
    openai_upstream: str | None = None
    token: str | None = field(default=None, repr=False)  # for `serve --http`; made on first use if not set
    store: str = field(default=address.SQLITE, repr=False)  # may hold a password
    is_behind_proxy: bool = False  # found, not set


def _matching(pattern: str, expected: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if not isinstance(value, str | Path) or not re.fullmatch(pattern, str(value)):
            raise ValueError(expected)
        return str(value)

    return parse


def _amount(units: Mapping[str, int], least: int, expected: str) -> Callable[[object], int]:
    def parse(value: object) -> int:
        found = re.fullmatch(r"([0-9]{1,15}) ?([a-z]*)", str(value).strip().lower())
        amount = int(found[1]) * units[found[2]] if found and found[2] in units else -1
        if not least <= amount < 10**15:
            raise ValueError(expected)
        return amount

    return parse


def _folder(value: object) -> Path:
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise ValueError("a folder's path")
    return Path(os.path.expanduser(value)).absolute()


def _ways(value: object) -> frozenset[Way]:
    listed = value if isinstance(value, list | tuple | set | frozenset) else str(value).split(",")
    names = {str(name).strip().lower() for name in listed} - {"", "0", "false", "none"}
    if names & {"all", "1", "true"}:
        return WAYS
    if not names <= WAYS:
        raise ValueError(f"all, none or a list from {', '.join(get_args(Way))}")
    return frozenset(way for way in WAYS if way in names)


_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
_name = _matching(r"[^\x00-\x1f\x7f\ud800-\udfff]{0,500}", "one line of text, up to 500 characters")
_duration = _amount(_SECONDS, 1, "seconds, or a time such as 90m, 12h or 30d")
_url = _matching(r"https?://[^\s/]\S*", "an http:// or https:// address")

PARSERS: dict[str, Callable[[object], Any]] = {
    "home": _folder,
    "store": _matching(address.PATTERN, address.EXPECTED),
    "project": _name,
    "level": _matching("|".join(LEVELS), f"one of {', '.join(LEVELS)}"),
    "min_tokens": _amount({"": 1}, 0, "a whole number"),
    "keep": keep.checked,
    "ttl": _duration,
    "max_store_bytes": _amount(_BYTES, 1, "bytes, or a size such as 500MB or 2GiB"),
    "group": _name,
    "board": _name,
    "lease": _duration,
    "off": _ways,
    "anthropic_upstream": _url,
    "openai_upstream": _url,
    "token": _matching(r"[!-~]{16,500}", "at least 16 ASCII characters, with no spaces"),
}
# A project's file arrives with a clone, so it may only set what stays inside that project.
FOR_PROJECTS = frozenset({"level", "min_tokens", "keep", "ttl", "group", "board", "lease", "off"})
_SECRET = frozenset({"token", "store", "anthropic_upstream", "openai_upstream"})  # never quoted in a message


def user_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path("refold", appauthor=False) / FILE


def project_of(folder: str | Path) -> str:
    return project.name_of(project.root_of(Path(folder).resolve()))


def defaults() -> Settings:
    root = project.root_of(Path.cwd())
    return Settings(default_home(), root, project.name_of(root), is_behind_proxy="REFOLD_PROXY_URL" in os.environ)


def load(**flags: Any) -> Settings:
    """A flag that is None was not given. Raises UserError, naming the setting and where it stands."""
    base = defaults()
    chosen = vars(base).copy()
    for name, value, place in _given(base.root, flags):
        try:
            chosen[name] = PARSERS[name](value)
        except ValueError as expected:
            shown = "" if name in _SECRET else f", not {value!r}"
            raise UserError(f"{place} must be {expected}{shown}") from None
    return Settings(**chosen)


def _given(root: Path, flags: Mapping[str, Any]) -> Iterator[tuple[str, object, str]]:
    """Name, value and place, from the weakest source to the strongest."""
    users = user_file()
    for file in dict.fromkeys([users, root / FILE]):
        for name, value in _read(file).items():
            if name not in PARSERS:
                raise UserError(f"{file} has no setting called {name!r}: choose from {', '.join(PARSERS)}")
            if file == users or name in FOR_PROJECTS:
                yield name, value, f"{name} in {file}"
            else:
                print(f"refold: {name} in {file} is ignored: a project's file cannot set it", file=sys.stderr)
    for name in PARSERS:
        if value := os.environ.get(variable := f"REFOLD_{name.upper()}"):
            yield name, value, variable
        if flags.get(name) is not None:
            yield name, flags[name], f"--{name.replace('_', '-')}"


def _read(file: Path) -> dict[str, Any]:
    if not os.path.isfile(file):
        return {}
    import tomllib

    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"{file} cannot be read as UTF-8 TOML: {error}") from None
    if isinstance(table.get("home"), str):  # a relative home must not move with the working folder
        table["home"] = file.parent / os.path.expanduser(table["home"])
    return table

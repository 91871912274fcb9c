"""What `stats`, `compare` and `audit` share: choosing what to report on, and printing figures."""

import os
import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from refold.store.database import Database
from refold.store.ledger import DAY, HOUR, reads
from ..printing import one_line
from ..settings import Settings, UserError, project_of

UNKNOWN = "unknown"
USAGE_TITLES = {
    "input": "input, uncached",
    "cache_read": "input, cache reads",
    "cache_write": "input, cache writes",
    "output": "output",
}

_UNITS = {"s": 1000, "m": 60_000, "h": HOUR, "d": DAY, "w": 7 * DAY}


def add_since_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--since", type=moment, metavar="WHEN", help="an age (12h, 7d) or an ISO date or time")


def add_project_flag(parser: ArgumentParser) -> None:
    # Not named `project`, which would override the setting.
    parser.add_argument(
        "--project",
        dest="only_project",
        nargs="?",
        const="",
        metavar="FOLDER",
        help="only this project, by its folder or name; alone, the current one (default: all projects)",
    )


def chosen_project(args: Namespace, settings: Settings, db: Database) -> str | None:
    given: str | None = args.only_project
    if given is None:
        return None
    known = reads.projects(db)
    if given and given in known:
        return given
    if given and not os.path.isdir(given):
        alike = [name for name in known if os.path.basename(name) == given]
        if len(alike) > 1:
            raise UserError(one_line(f"several projects are called {given}: choose from {', '.join(alike)}"))
        return alike[0] if alike else given
    # The current project may have a name of the user's choosing.
    return settings.project if project_of(given) == project_of(settings.root) else project_of(given)


def moment(text: str) -> int:
    """An age such as `12h`, or an ISO date or time (local, unless it says otherwise), as the ledger's time."""
    if age := re.fullmatch(r"([0-9]{1,9})([smhdw])", text):
        return max(time.time_ns() // 1_000_000 - int(age[1]) * _UNITS[age[2]], 0)
    try:
        given = max(round(datetime.fromisoformat(text).timestamp() * 1000), 0)
        local_time(given)  # the platform may not reach that far
    except (ValueError, OverflowError, OSError):
        expected = "an age such as 30m, 12h, 7d or 2w, or a date such as 2027-01-31 or 2027-01-31T09:00"
        raise ArgumentTypeError(f"expected {expected}, not {text!r}") from None
    return given


def local_time(moment: int) -> str:
    return datetime.fromtimestamp(moment // 1000, UTC).astimezone().isoformat()


def figure(number: int | None, *, at_least: bool = False) -> str:
    return UNKNOWN if number is None else f"{'at least ' if at_least else ''}{number:,}"


def table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    """The first column is set left and the rest right. Every cell is made inert."""
    cells = [[one_line(c) if isinstance(c, str) else figure(c) for c in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in cells]
    return "\n".join(line.rstrip() for line in lines)

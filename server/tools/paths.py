"""Which files `compress_text` may read: saved tool output, and nothing that a client's deny rules would guard."""

import os
import re
import stat
import sys
import tempfile
from pathlib import Path

from refold.engine import Use, terminal
from refold.engine.document import Source
from refold.engine.hints import commands, origin, programs, secrets
from refold.engine.options import MAX_BYTES, Origin
from refold.store.location import is_ours
from ..settings import Settings
from . import denied

OWN_TOOL = "Use your own file tool to read it."

_CONFIG_FOLDER = re.compile(r"(?i)(?:^|/)(?:conf|configs?|configuration|settings|etc)(?:\.d)?/")
# A system's tables are as regular as a log. Each is known by its rows.
_SYSTEM_ROW = re.compile(
    r"""(?x) (?: \d+(?:\.\d+){3} | [\da-f]*:[\da-f:]*:[\da-f]*(?<!\d\d:\d\d:\d\d) )
        (?:\s+[A-Za-z][\w.-]*)+ (?:\s*\#.*)?  # hosts
    | [\w.$-]+ : [^:\s]* (?: :\d+:\d+:[^:]*:/[^:]*:[^:\s]* | (?::\d*){7} )  # passwd, shadow
    | [\w.$-]+ : [x*!]? : \d+ : [\w.,$-]*  # group
    | [\w.*-]+ : (?:\d+|\*) (?::[\w*-]+){2} : \S+  # pgpass
    | \S+ \s+ (?:/\S*|none|swap) \s+ [\w.]+ \s+ \S+ \s+ \d \s+ \d  # fstab
    | (?:[\d*][\d*,/-]*\s+){2} (?=.{0,30}\*) (?:[\w*,/-]+\s+){3} \S.*  # crontab"""
)


class Refused(ValueError):
    """The message never quotes the file."""


def read_output(path: str, settings: Settings) -> tuple[str, Use]:
    """The file's text, and what its name says that it holds. Raises Refused."""
    try:
        file, use = _confined(path, settings)
        text = _contents(file).decode(errors="surrogateescape")
    except Refused as cause:
        raise Refused(f"{path} {cause}. {OWN_TOOL}") from None
    except (OSError, ValueError) as error:
        raise Refused(f"{path[:300]!a} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if what := _authored(terminal.unmarked(terminal.decoded(text))):
        raise Refused(f"{path} holds {what}, not a tool's output. {OWN_TOOL}")
    return text, use


def _confined(path: str, settings: Settings) -> tuple[Path, Use]:
    given = _from_working_folder(path, settings.root)
    named = Path(os.path.abspath(given))
    # Resolving a network path would send the user's credentials to that host.
    if named.drive.startswith("\\\\") and named.drive != settings.root.drive:
        raise Refused("is outside the project and the temp folder")
    file = Path(os.path.realpath(given))
    project = _project_folder(settings.root)
    folder = next((folder for folder in [*project, *_temp_folders()] if file.is_relative_to(folder)), None)
    if folder is None or file.is_relative_to(settings.home.resolve()):
        raise Refused("is outside the project and the temp folder")
    inside = file.relative_to(folder)
    # A link's own name counts as well as its target's.
    for name in (inside, named.relative_to(folder) if named.is_relative_to(folder) else Path(named.name)):
        use = commands.use_of_file(name.as_posix())
        if any(part.startswith(".") for part in name.parts):
            raise Refused("is a dotfile, or in a dot folder")
        if use is Use.READ or (use is not Use.RUN and _CONFIG_FOLDER.search(name.as_posix())):
            raise Refused("is named like source, prose, config or a key")
        if secrets.is_secret_file(name.as_posix(), in_doubt=not programs.LOG_FILE.search(name.name)):
            raise Refused("is named like a file of secrets")
    if rules := denied.guard_of(file, settings.root) or denied.guard_of(named, settings.root):
        raise Refused(f"is covered by {rules}")
    if folder not in project and not is_ours(file.stat()):
        raise Refused("belongs to another user")
    return file, commands.use_of_file(inside.as_posix())


def _from_working_folder(path: str, root: Path) -> Path:
    """A client that was started in a subfolder runs its commands there, and starts us there too."""
    given = Path(os.path.expanduser(path))
    return given.absolute() if given.is_absolute() or Path.cwd().is_relative_to(root) else root / given


def _project_folder(root: Path) -> list[Path]:
    """Desktop clients start servers in the home folder or above it, which is no project."""
    root = root.resolve()
    return [] if root == root.parent or Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root) else [root]


def _temp_folders() -> list[Path]:
    # Agents write to /tmp even where TMPDIR points elsewhere, as on macOS.
    folders = [tempfile.gettempdir()] if sys.platform == "win32" else [tempfile.gettempdir(), "/tmp"]
    return [Path(folder).resolve() for folder in folders]


def _contents(file: Path) -> bytes:
    def without_waiting(path: str, flags: int) -> int:
        return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))

    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Refused("is not a regular file")
    if status.st_size > MAX_BYTES:
        raise Refused(f"is over {MAX_BYTES >> 20} MiB")
    with open(file, "rb", opener=without_waiting) as opened:
        if not os.path.samestat(status, os.fstat(opened.fileno())):
            raise Refused("was replaced while it was checked")
        return opened.read(MAX_BYTES + 1)


def _authored(text: str) -> str | None:
    from refold.engine.formats import diff, json, listing, page  # compiling their rules would delay the server's start

    if secrets.holds_key(text):
        return "a private key"
    # A run's output may mention a credential. A file of data that holds one is there to hold it.
    found = origin.of(text)
    if origin.is_dump_of_secrets(text) or (found < Origin.PRINTED and secrets.find(text)):
        return "passwords or keys"
    if text.startswith("#!"):
        return "a script"
    rows = [row for row in map(str.strip, text[:8_000].split("\n")) if row and not row.startswith("#")]
    if sum(1 for row in rows if _SYSTEM_ROW.fullmatch(row, 0, 300)) > len(rows) / 2:
        return "a system's hosts, accounts, mounts or jobs"
    source = Source(text)
    if found > Origin.MAYBE_WRITTEN or json.read(source) or diff.read(source) or page.find_snapshot(text):
        return None
    if found is Origin.MAYBE_WRITTEN:
        return None if listing.read(source) else "text that a person may have written"
    return "source, config or prose"

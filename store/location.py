"""Where the store lives."""

import hashlib
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from .errors import Unreachable


def default_home() -> Path:
    if home := os.environ.get("REFOLD_HOME"):
        return Path(home).expanduser()
    import platformdirs

    return platformdirs.user_data_path("refold", appauthor=False)


def fallback_homes(home: Path) -> list[Path]:
    """Those that exist: in our own temp folder, and in the one that Claude Code's sandbox gives its commands."""
    import tempfile

    try:
        temps = [Path(tempfile.gettempdir())]
    except OSError:  # none can be written, as on a full disk
        return []
    if sys.platform != "win32":
        bases = filter(None, (os.environ.get("CLAUDE_CODE_TMPDIR"), str(temps[0]), "/tmp"))
        temps += [Path(base, f"claude-{os.getuid()}") for base in bases]
    found = []
    for temp in dict.fromkeys(map(os.path.realpath, temps)):
        with suppress(Unreachable):
            found.append(fallback_home(home, create=False, temp=temp))
    return found


def fallback_home(home: Path | None = None, *, create: bool = True, temp: str | None = None) -> Path:
    """A private folder under the temp folder, for sandboxes that cannot write to that home.

    Raises Unreachable if it is absent or not ours alone: anyone can take a name in the temp folder.
    """
    import tempfile

    try:
        folder = Path(temp or tempfile.gettempdir(), "refold" if sys.platform == "win32" else f"refold-{os.getuid()}")
        if create:
            with suppress(FileExistsError):
                folder.mkdir(mode=0o700)
        status = folder.lstat()
    except OSError as error:
        raise Unreachable(f"there is no fallback store: {error}") from error
    if not (stat.S_ISDIR(status.st_mode) and is_private(status)):
        raise Unreachable(f"{folder} is not a folder that only you can use: remove it")
    return folder / hashlib.sha256(os.fsencode(os.path.realpath(home or default_home()))).hexdigest()[:12]


def secret_in(file: Path) -> str:
    """The random text in that owner-only file, made on first use. Simultaneous first uses agree."""
    if not file.exists():
        import secrets
        import tempfile

        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            file.hardlink_to(draft.name)
    return file.read_text("utf-8-sig").strip()


def is_ours(status: os.stat_result) -> bool:
    """Windows keeps no owner here, and its temp and data folders belong to one user."""
    return sys.platform == "win32" or status.st_uid == os.getuid()


def is_private(status: os.stat_result) -> bool:
    return sys.platform == "win32" or (is_ours(status) and not status.st_mode & 0o077)

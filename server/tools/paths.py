"""Which files `compress_text` may read: saved tool output, and nothing that a client's deny rules would guard."""

import os
import re
import stat
import sys
import tempfile
from pathlib import Path

from refold.engine import Use
from refold.engine.document import Source
from refold.engine.hints import commands
from refold.engine.options import MAX_BYTES
from refold.store.location import is_ours
from ..settings import Settings

OWN_TOOL = "Use your own file tool to read it."

_KEY_NAME = re.compile(
    r"""(?ix) (?<![a-z]) (?: secrets? | credentials? | creds | passw(?:or)?ds? | shadow | (?:api|access|private)?keys?
        | tokens? | auth | env | cookies? | kubeconfig | service.?account | id_(?:rsa|dsa|ecdsa|ed25519) ) (?![a-z])
    | \. (?: p12 | pfx | p8 | jks | keystore | kdbx | ppk | asc | gpg | tfstate ) (?![a-z])"""
)
_CONFIG_FOLDER = re.compile(r"(?i)(?:^|/)(?:conf|configs?|configuration|settings|etc)(?:\.d)?/")
_KEY_CONTENT = re.compile(r"PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File")
_SECRET_NAMES = "password passwd secret api_key secret_key access_key private_key access_token refresh_token auth_token"
_SECRET_ENDS = sorted({end for name in _SECRET_NAMES.split() for end in (name, name.replace("_", ""))})
# It starts at the quote after the name and looks back, since a literal start is many times quicker to search for.
_SECRET_FIELD = re.compile(r'"(?=\s{0,9}:\s{0,9}"[^"*])(?i:' + "|".join(f'(?<={end}")' for end in _SECRET_ENDS) + ")")
_SECRET_COLUMN = re.compile(rf'(?i)(?:{"|".join(_SECRET_ENDS)})"?(?:[,;\t]|\r?$)')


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
    if what := _authored(text, use):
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
        if use is not Use.RUN and _KEY_NAME.search(name.as_posix()):
            raise Refused("is named like a file of secrets")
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


def _authored(text: str, use: Use) -> str | None:
    from refold.engine.formats import diff, json, listing  # compiling their rules would delay the server's start
    from refold.engine.hints import authored  # compiling their rules would delay the server's start

    if _KEY_CONTENT.search(text):
        return "a private key"
    heading = text[:2000].partition("\n")[0]
    if use is not Use.RUN and (
        (_SECRET_FIELD.search(text) and json.read(Source(text)))
        or (re.search(r"\S[,;\t]\S", heading) and _SECRET_COLUMN.search(heading))
    ):
        return "passwords or keys"
    if text.startswith(("#!", "\ufeff#!")):
        return "a script"
    source = Source(text)
    what = authored.recognise(source)
    if not what and authored.shows_no_output(source) and not listing.read(source):
        what = "text that a person may have written"
    return None if not what or json.read(source) or diff.read(source) else what

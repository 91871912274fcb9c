"""Secrets that a server on this machine makes once and keeps."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from refold.store.location import is_private
from .settings import PARSERS, UserError


def kept_in(file: Path) -> str:
    """The token in that owner-only file, made on first use. Simultaneous first uses agree."""
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            file.hardlink_to(draft.name)
    if not is_private(file.stat()):
        raise UserError(f"other users can read {file}: delete it, and a new token is made")
    try:
        return str(PARSERS["token"](file.read_text("utf-8-sig").strip()))
    except ValueError:
        raise UserError(f"{file} holds no token: delete it, and a new one is made") from None

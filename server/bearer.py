"""Secrets that a server on this machine makes once and keeps."""

from pathlib import Path

from refold.store.location import is_private, secret_in
from .settings import PARSERS, UserError


def kept_in(file: Path) -> str:
    """The token in that owner-only file, made on first use."""
    token = secret_in(file)
    if not is_private(file.stat()):
        raise UserError(f"other users can read {file}: delete it, and a new token is made")
    try:
        return str(PARSERS["token"](token))
    except ValueError:
        raise UserError(f"{file} holds no token: delete it, and a new one is made") from None

"""The files in which clients keep an output that was too long for the model. A hook reads no others."""

from collections.abc import Mapping
from pathlib import Path

from refold.engine.options import MAX_BYTES


def temp_folder(environ: Mapping[str, str]) -> Path:
    """As Node finds it."""
    return Path(next(filter(None, map(environ.get, ("TMPDIR", "TMP", "TEMP"))), "/tmp"))


def read(path: str, folder: Path, *patterns: str) -> str | None:
    """The file's text, if its place in `folder` matches a pattern."""
    file, folder = Path(path).resolve(), folder.resolve()
    if not file.is_relative_to(folder) or not any(
        Path("/", file.relative_to(folder)).match(f"/{pattern}") for pattern in patterns
    ):
        return None
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        return None
    return file.read_bytes().decode(errors="surrogateescape")

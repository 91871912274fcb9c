"""The files in which clients keep an output that was too long for the model. A hook reads no others."""

from pathlib import Path

from refold.engine.options import MAX_BYTES


def read(path: str, folder: Path, pattern: str) -> str | None:
    """The file's text, if its place in `folder` matches the pattern."""
    file, folder = Path(path).resolve(), folder.resolve()
    if not file.is_relative_to(folder) or not Path("/", file.relative_to(folder)).match(f"/{pattern}"):
        return None
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        return None
    return file.read_bytes().decode(errors="surrogateescape")

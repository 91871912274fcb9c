"""Finds transcripts, and reads each as a stream of turns."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from refold.server.clients import claude_folder, codex_folder
from refold.server.settings import UserError
from . import claude_code, codex
from .turns import Turn, UnknownLine

_LONGEST_LINE = 16 << 20  # bytes; parsing takes several times that
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def folders() -> dict[str, Path]:
    """Where each client keeps its settings and its transcripts."""
    return {claude_code.CLIENT: claude_folder(), codex.CLIENT: codex_folder()}


def usual_places() -> list[Path]:
    return [claude_folder() / "projects", codex_folder() / "sessions", codex_folder() / "archived_sessions"]


def find(paths: Sequence[Path], since: float) -> dict[Path, int]:
    """The size of each transcript that was written to since then, the latest first. No paths mean the usual places."""
    if missing := [path for path in paths if not (path.is_file() or path.is_dir())]:
        raise UserError(f"there is no file or folder at {missing[0]}")
    found = {}
    for path in paths or usual_places():
        for file in [path] if path.is_file() else sorted(path.rglob("*.jsonl")):
            with suppress(OSError):
                if file.is_file() and (status := file.stat()).st_mtime >= since:
                    found[file.resolve()] = status
    return {file: found[file].st_size for file in sorted(found, key=lambda file: -found[file].st_mtime)}


def turns(file: Path, skipped: Counter[str], advance: Callable[[int], None]) -> Iterator[Turn]:
    """Counts in `skipped` what it cannot read, and tells `advance` how many bytes it has."""
    claude_reader, codex_reader = claude_code.Reader(), codex.Reader()
    try:
        with file.open("rb") as stream:
            for raw in _lines(stream):
                advance(stream.tell())
                try:
                    line = json.loads(raw.decode("utf-8-sig", "replace"), parse_constant=_refuse)
                    completed = list((codex_reader if "payload" in line else claude_reader).read(line))
                except UnknownLine:
                    skipped["unknown_lines"] += 1
                except _DAMAGE:
                    skipped["damaged_lines"] += 1
                else:
                    yield from completed
    except OSError:
        skipped["unreadable_files"] += 1
    yield from claude_reader.rest()
    yield from codex_reader.rest()


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Those that are not blank. One that is too long comes empty."""
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            while line and not line.endswith(b"\n"):
                line = stream.readline(_LONGEST_LINE)
            yield b""
        elif not line.isspace():
            yield line


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")

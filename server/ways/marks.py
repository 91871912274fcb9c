"""Small facts that a hook leaves for other processes, as files in the home, which a sandboxed command can read."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

_DAY = 86_400  # seconds


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


class Marks:
    def __init__(self, home: Path, kind: str, life: int = _DAY) -> None:
        self._folder, self._life = home / "marks" / kind, life

    def put(self, name: str, value: str = "") -> bool:
        """Whether it is new. Of several processes that put the same name, one is told so."""
        for folder in (*self._folder.parents[1::-1], self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._sweep()
        try:
            with open(os.open(self._folder / digest(name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(value)
        except FileExistsError:
            return False
        return True

    def get(self, name: str) -> str | None:
        return _read(self._folder / digest(name))

    def values(self) -> list[str]:
        self._sweep()
        return list(filter(None, map(_read, self._folder.glob("*"))))

    def drop(self, name: str) -> None:
        (self._folder / digest(name)).unlink(missing_ok=True)

    def _sweep(self) -> None:
        for mark in self._folder.glob("*"):
            with suppress(OSError):  # another process was first, or a sandbox protects the home
                if mark.stat().st_mtime < time.time() - self._life:
                    mark.unlink()


def _read(path: Path) -> str | None:
    with suppress(OSError):
        return path.read_text()
    return None

"""Plans a change to a client's settings file, describes it, and then makes it."""

import hashlib
import json
import os
import stat
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from ..settings import UserError
from . import jsonc
from .jsonc import Place

Data = dict[str, Any]
_GONE: Any = object()


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None  # None where there is no file
    after: str | None
    lines: list[str] = field(default_factory=list)  # only what changes: the rest may hold secrets
    is_program: bool = False
    own_folders: int = 0  # how many of the folders above it were made for this file alone

    @property
    def is_needed(self) -> bool:
        return self.after != self.before or (self.is_program and not os.access(self.path, os.X_OK))

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def apply(self) -> None:
        if text_of(self.path) != self.before:
            raise UserError(f"{self.path} changed meanwhile: close the client and try again")
        if self.after is None:
            self.path.unlink()
            is_clients = self.path.parent.name.startswith(".") and self.path.parent != Path.cwd()
            with suppress(OSError):  # a folder goes only if it is empty
                for folder in self.path.parents[: self.own_folders or (1 if is_clients else 0)]:
                    folder.rmdir()
            return
        target = self.path.resolve()  # a link into a dotfiles repository stays a link
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            with open(handle, "wb") as file:
                file.write(self.after.encode())
            mode = 0o600 if self.before is None else stat.S_IMODE(target.stat().st_mode)
            os.chmod(draft, 0o700 if self.is_program else mode)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)


def tag(path: Path) -> str:
    """Tells apart the files that different set-ups keep in one folder."""
    return hashlib.sha256(bytes(path)).hexdigest()[:8]


def text_of(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{path} cannot be read as UTF-8 text, so it was left alone: {error}") from None


def read(path: Path) -> Data:
    """Empty if there is no such file."""
    return _parsed(path, (text_of(path) or "").removeprefix("\ufeff"))


def plan(path: Path, edit: Callable[[Data], None]) -> Change:
    """What the file would be once `edit` has changed its data."""
    before = text_of(path)
    text = (before or "").removeprefix("\ufeff")
    is_crlf = 0 < text.count("\n") == text.count("\r\n")
    text = text.replace("\r\n", "\n") if is_crlf else text
    old = _parsed(path, text)
    try:
        edit(new := deepcopy(old))
    except UserError as error:
        raise UserError(f"{path} was left alone: {error}") from None
    differences = list(_differences(old, new))
    if not differences:
        return Change(path, before, before)
    text = (_rewritten_toml if path.suffix == ".toml" else _rewritten_json)(text, differences)
    if _parsed(path, text) != new:
        raise UserError(f"{path} was left alone: it cannot be changed safely. Is a key written twice?")
    lines = [line for difference in differences for line in _described(*difference)]
    if text.strip() in ("", "{}") and not path.is_symlink():
        return Change(path, before, None, lines)
    mark = "\ufeff" if before and before.startswith("\ufeff") else ""
    return Change(path, before, mark + (text.replace("\n", "\r\n") if is_crlf else text), lines)


def section(data: Data, *keys: str, kind: type = dict) -> Any:
    """The table (or list) under these keys, made if it is missing."""
    found: Any = data
    for depth, key in enumerate(keys, 1):
        expected = kind if depth == len(keys) else dict
        found = found.setdefault(key, expected())
        if not isinstance(found, expected):
            raise UserError(f"{'.'.join(keys[:depth])} should be {'a list' if expected is list else 'an object'}")
    return found


def peek(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def discard(data: Data, *keys: str) -> None:
    """Remove a key, and the tables that this leaves empty."""
    parent = peek(data, *keys[:-1])
    if isinstance(parent, dict) and keys[-1] in parent:
        del parent[keys[-1]]
        if not parent and keys[:-1]:
            discard(data, *keys[:-1])


def set_listed(data: Data, keys: tuple[str, ...], item: Any, wanted: bool) -> None:
    if wanted and item not in (items := section(data, *keys, kind=list)):
        items.append(item)
    elif not wanted and isinstance(items := peek(data, *keys), list) and item in items:
        items.remove(item)
        if not items:
            discard(data, *keys)


def _parsed(path: Path, text: str) -> Data:
    try:
        data = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text if text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} cannot be parsed, so it was left alone: {error}") from None
    if not isinstance(data, dict):
        raise UserError(f"{path} does not hold a JSON object, so it was left alone")
    return data


def _differences(old: Any, new: Any, place: Place = ()) -> Iterator[tuple[Place, Any, Any]]:
    """Steps that turn `old` into `new`, in order."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, _GONE), new.get(key, _GONE), (*place, key))
    elif isinstance(old, list) and isinstance(new, list):
        kept = 0
        for item in old:
            if new[kept : kept + 1] == [item]:
                kept += 1
            else:
                yield (*place, kept), item, _GONE
        for index in range(kept, len(new)):
            yield (*place, index), _GONE, new[index]
    else:
        yield place, old, new


def _described(place: Place, old: Any, new: Any) -> Iterator[str]:
    while new is _GONE and isinstance(old, dict) and len(old) == 1 and isinstance(place[-1], str):
        ((key, old),) = old.items()  # name what goes, not the table that it leaves empty
        place = (*place, key)
    name = ".".join(step for step in place if isinstance(step, str)) + ("[]" if isinstance(place[-1], int) else "")
    if new is _GONE:
        yield f"- {name}" + (
            f" {json.dumps(old, default=str)}" if isinstance(place[-1], int) or isinstance(old, list) else ""
        )
    else:
        yield f"{'+' if old is _GONE else '~'} {name} = {json.dumps(new, ensure_ascii=False)}"


def _rewritten_json(text: str, differences: list[tuple[Place, Any, Any]]) -> str:
    text = text if text.strip() else "{}\n"
    for place, _, new in differences:
        text = jsonc.delete(text, place) if new is _GONE else jsonc.put(text, place, new)
    return text


def _rewritten_toml(text: str, differences: list[tuple[Place, Any, Any]]) -> str:
    import tomlkit
    from tomlkit.items import InlineTable

    document = tomlkit.parse(text)
    added = ""
    for (*steps, last), old, new in differences:
        parent: Any = document
        for step in steps:
            parent = parent[step]
        if new is _GONE:
            added += _closing_comments(tomlkit.dumps(parent[last])) if isinstance(old, dict) else ""
            del parent[last]
        elif old is _GONE and isinstance(last, int):
            parent.append(new)
        elif old is _GONE and isinstance(new, dict) and not isinstance(parent, InlineTable):
            # At the end of the file: beside its siblings, it could part another table from its comment.
            added += "\n" + tomlkit.dumps(reduce(lambda inner, key: {str(key): inner}, [last, *steps[::-1]], new))
        else:
            parent[last] = new
    ending = text[len(text.rstrip("\n")) :] if text.strip() else "\n"
    kept = tomlkit.dumps(document).rstrip("\n")
    return (f"{kept}\n{added}" if kept else added.lstrip("\n")).rstrip("\n") + ending


def _closing_comments(table: str) -> str:
    """Comments below a table's last key are about what follows, but TOML counts them as the table's."""
    kept = ""
    for line in reversed(table.splitlines(keepends=True)):
        if line.strip()[:1] not in ("", "#"):
            break
        kept = line + kept
    return kept if kept.strip() else ""

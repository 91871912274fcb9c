"""Which files an agent has just edited. The engine puts their diagnostics first."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .marks import Marks

_MOST_FILES = 20
_SECONDS = 20 * 60  # for which a hook's note of an edit lasts
# In lower case.
_EDITORS = frozenset(
    {"edit", "multiedit", "notebookedit", "write", "write_file", "edit_file", "create", "create_file", "replace"}
    | {"str_replace", "str_replace_editor", "str_replace_based_edit_tool", "apply_patch", "patch"}
)
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "target_file", "path")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:Add File|Update File|Move to): *(.*\S)")


def paths_in(tool: str, arguments: object) -> list[str]:
    """The files that a call writes. A patch may also stand in a shell's command, or in a script."""
    given = arguments if isinstance(arguments, Mapping) else {"input": arguments}
    is_editor = tool.rpartition("__")[2].lower() in _EDITORS and given.get("command") != "view"
    if is_editor and (path := next(filter(None, map(given.get, _PATH_KEYS)), None)):
        return [path] if isinstance(path, str) else []
    values = (each for value in given.values() for each in (value if isinstance(value, list) else [value]))
    text = "\n".join(each for each in values if isinstance(each, str))
    if not is_editor and "apply_patch" not in text:
        return []
    if "*** Begin Patch\\n" in text:  # in a string literal
        text = text.replace("\\n", "\n")
    return _PATCHED.findall(text)


def latest(paths: Iterable[str]) -> tuple[str, ...]:
    """The first few of paths that come newest first, each once."""
    return tuple(dict.fromkeys(paths))[:_MOST_FILES]


class EditedFiles:
    """Notes of edits, for the ways in that see one call at a time. Where they cannot be kept, there are none."""

    def __init__(self, home: Path, session: str) -> None:
        self._marks, self._session = Marks(home, "edited", _SECONDS), session

    def note(self, tool: str, arguments: object) -> None:
        for path in paths_in(tool, arguments)[:_MOST_FILES] if self._session else ():
            with suppress(OSError):
                self._marks.drop(name := f"{self._session} {path}")
                self._marks.put(name, json.dumps([time.time_ns(), self._session, path]))

    def latest(self) -> tuple[str, ...]:
        with suppress(OSError, ValueError):
            notes = sorted(map(json.loads, self._marks.values()), reverse=True) if self._session else []
            return latest(path for _, session, path in notes if session == self._session)
        return ()

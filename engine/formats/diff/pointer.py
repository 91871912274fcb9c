"""One file's diff, by its path."""

import codecs
import re

from refold.engine.document import BadSlice
from .parse import Between, File, clean, parse

_NAMED = 20  # files named in an error
_COMMIT_LINE = re.compile(r"(?m)^(?:commit |From )?[0-9a-f]{7,64}\b.*")
_C_STRING = re.compile(r'(?:[^\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+')


def select(text: str, pointer: str) -> str | None:
    """The part that `pointer` names. None if the text is not of this format; BadSlice if no such part."""
    parts = parse(clean(text))
    files = [part for part in parts if isinstance(part, File)]
    if not files:
        return None
    wanted = {file.line for file in _named(files, pointer)}
    lines = text.split("\n")
    chosen: list[str] = []
    commit: list[str] = []
    for part in parts:
        if isinstance(part, Between):
            if len(wanted) > 1 and (opening := [*_COMMIT_LINE.finditer(part.text)]):
                commit = [opening[-1][0]]
        elif part.line in wanted:
            chosen += commit + lines[part.line - 1 : part.last_line]
            commit = []
    return "\n".join(chosen) + "\n"


def _named(files: list[File], pointer: str) -> list[File]:
    """A file goes by its old or new path, or by an end of it that no other file shares."""
    name = _unquoted(pointer).removeprefix("./").lstrip("/")
    paths = [(file, f"/{_unquoted(path).lstrip('/')}") for file in files for path in (file.path, file.old)]
    for spelling in (name, name.replace("~1", "/").replace("\\", "/"), re.sub(r"^[ab]/", "", name)):
        if found := [file for file, path in paths if path == f"/{spelling}"]:
            return found
    found = [file for file, path in paths if path.endswith(f"/{name}")]
    choices = list(dict.fromkeys(file.path for file in found or files))
    if found and len(choices) == 1:
        return found
    more = f" and {len(choices) - _NAMED} more" if len(choices) > _NAMED else ""
    problem = "names more than one file" if found else "is not a file"
    raise BadSlice(f"{pointer!r} {problem} in this diff. Ask for one of: {', '.join(choices[:_NAMED])}{more}")


def _unquoted(path: str) -> str:
    """git writes an unusual name as a C string."""
    is_quoted = len(path) > 1 and path[0] == path[-1] == '"'
    inner = path[1:-1] if is_quoted else path
    if not (is_quoted or re.search(r"\\[0-3][0-7]{2}", path)) or not _C_STRING.fullmatch(inner):
        return path
    escaped = inner.encode(errors="surrogateescape")
    return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="surrogateescape")

"""A file's header on one line, with its counts."""

import re
from collections.abc import Iterator

from refold.engine.document import Omission
from .parse import File

# git's extended header lines, and how each reads as a note.
_NOTES = [
    (re.compile(pattern, re.MULTILINE), note)
    for pattern, note in {
        r"^new file mode 100644$|^--- (?:/dev/null|None$)": "new file",
        r"^new file mode (?!100644)(.*)": r"new file mode \1",
        r"^deleted file mode |^\+\+\+ (?:/dev/null|None$)": "deleted",
        r"^rename from ": "renamed",
        r"^copy from ": "copied",
        r"^(?:dis)?similarity index .*": r"\g<0>",
        r"^old mode (.*)\nnew mode (.*)": r"mode \1 → \2",
        r"^mode .*": r"\g<0>",
        r"^index .* 120000$": "symlink",
        r"^Binary files ": "binary",
    }.items()
]
_ONLY_INDEX = re.compile(r"index \S+ 100\d+\n")


def counts(added: int, deleted: int) -> str:
    return f"+{added} -{deleted}"


def notes(file: File) -> list[str]:
    found = [] if file.is_complete else ["incomplete hunk"]
    if file.is_merge:
        found.append("merge")
    if not _ONLY_INDEX.fullmatch(file.facts):
        source = file.facts or file.header
        found += [fact.expand(note) if "\\" in note else note for rule, note in _NOTES if (fact := rule.search(source))]
    return found


def brief(file: File) -> str:
    """Leaves out only blob ids and file times."""
    name = file.path if file.old == file.path else f"{file.old} → {file.path}"
    size = f" {counts(file.added, file.deleted)}" if file.added or file.deleted else ""
    return ", ".join([f"diff {name}{size}", *notes(file)]) + "\n"


def omissions(files: list[File], gap: str) -> Iterator[Omission]:
    """What `brief` leaves out."""
    blob_ids = []
    for file in files:
        if (at := file.header.find("\nindex ")) >= 0:
            index = file.line + file.header.count("\n", 0, at)
            blob_ids.append((index, index + 1))
        for index, line in enumerate(file.header.split("\n"), file.line - 1) if "\t" in file.header else ():
            if line.startswith(("--- ", "+++ ")) and line.partition("\t")[2]:
                yield Omission.in_line(gap, index + 1, line, line.index("\t"), len(line))
    yield Omission(gap, "lines", blob_ids)


def whole(file: File) -> tuple[str, range]:
    """Leaves out nothing: git's usual three spellings of the path become one. With the places of the lines kept."""
    title = f"diff {file.path} {counts(file.added, file.deleted)}\n"
    if file.is_complete and file.header == _usual_header(file):
        return title + file.facts, range(file.line + 1, file.line + 1 + file.facts.count("\n"))
    return (title if file.is_complete else brief(file)) + file.header, range(file.line, file.body_line)


def _usual_header(file: File) -> str:
    """What a reader can restore from the path and the facts."""
    old = "/dev/null" if file.facts.startswith("new file") else f"a/{file.path}"
    new = "/dev/null" if file.facts.startswith("deleted file") else f"b/{file.path}"
    return f"diff --git a/{file.path} b/{file.path}\n{file.facts}" + (f"--- {old}\n+++ {new}\n" if file.hunks else "")

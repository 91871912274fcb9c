"""Mechanical edits: the same change, or the same name replaced, in many files."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress, count
from operator import ne

from .parse import File

MIN_FILES = 4  # fewer may be chance, and would save little
_CHANGE = re.compile(r"\n[-+].*(?:\n[-+\\].*)*+")
_WORD = re.compile(r"\w*")
_WORD_CHARACTER = re.compile(r"\w")
_LAST_TOKEN = re.compile(r"(\w+|\S)?[ \t]*\Z")
_NAME = re.compile(r"[^\W\d][\w./:-]{2,79}|@[\w./-]{2,79}")
# Swapping one of these changes behaviour, so it matters where.
_NOT_NAMES = re.compile(r"(?i)true|false|null|none|nil|undefined|yes|no|on|off|and|or|not|min|max|enabled|disabled")

_Edit = str | tuple[str, str]  # the changed lines, or a name and its replacement


@dataclass
class Repeats:
    """Hunks are known by their first line."""

    folded: dict[int, tuple[int, ...]] = field(default_factory=dict)  # the edits that are all a hunk holds
    captions: dict[int, str] = field(default_factory=dict)  # above the hunk that shows an edit
    edits: int = 0

    def add(self, files: list[File]) -> None:
        """Look for repeats among the files of one commit."""
        if len(files) < MIN_FILES:
            return
        changes = [[_CHANGE.findall(hunk.text) for hunk in file.hunks] for file in files]
        alike = Counter(change for file in changes for change in {change for hunk in file for change in hunk})
        # Changes that replace one name start to differ at the same words. Most share those with no other.
        openings = {change: _first_words(change) for change in alike}
        often = Counter(openings.values())
        read = {
            change: _read(change) if words and (often[words] > 1 or alike[change] > 1) else (change, "")
            for change, words in openings.items()
        }
        del openings, often
        spread = Counter(edit for file in changes for edit in {read[change][0] for hunk in file for change in hunk})
        if max(spread.values(), default=0) < MIN_FILES:
            return

        samples: dict[_Edit, int] = {}
        seen: set[tuple[_Edit, str]] = set()
        numbers: dict[_Edit, int] = {}
        for file, hunks in zip(files, changes, strict=True):
            for hunk, held in zip(file.hunks, hunks, strict=True):
                uses = [read[change] for change in held]
                if uses and seen.issuperset(uses):
                    for edit, _ in uses:
                        if edit not in numbers:
                            numbers[edit] = self._caption(samples[edit], edit, spread[edit])
                    self.folded[hunk.line] = tuple(sorted({numbers[edit] for edit, _ in uses}))
                    continue
                for use in uses:
                    if spread[use[0]] >= MIN_FILES:
                        seen.add(use)
                        samples.setdefault(use[0], hunk.line)

    def _caption(self, line: int, edit: _Edit, files: int) -> int:
        self.edits += 1
        if isinstance(edit, tuple):
            what = " → ".join(edit)
        else:
            rows = edit.split("\n")[1:]
            what = f"the change below with `{next((row for row in rows if row[1:].strip()), rows[0])[:80].rstrip()}`"
        self.captions[line] = self.captions.get(line, "") + f"edit {self.edits}, in {files} files: {what}\n"
        return self.edits


def _sides(change: str) -> tuple[str, str, int] | None:
    """Its old and new lines, if they are as many, and the start of the word in which they first differ."""
    middle = change.find("\n+")
    if middle <= 0 or change.count("\n") != 2 * change.count("\n-", 0, middle):
        return None
    old, new = change[:middle].replace("\n-", "\n"), change[middle:].replace("\n+", "\n")
    start = _shared_length(old, new)
    return old, new, start - _word_length(old[:start][::-1])


def _first_words(change: str) -> tuple[str, str] | None:
    if not (sides := _sides(change)):
        return None
    old, new = sides[0][sides[2] :], sides[1][sides[2] :]
    return old[: _word_length(old)], new[: _word_length(new)]


def _read(change: str) -> tuple[_Edit, str]:
    """The edit, and the token before a replaced name: a definition, an import and a call each get a sample."""
    old, new, start = _sides(change) or ("", "", 0)
    for name, replacement in _candidates(old[start:].partition("\n")[0], new[start:].partition("\n")[0]):
        if _replaces(old, new, name, replacement):
            before = _LAST_TOKEN.search(old[max(start - 24, 0) : start])
            return (name, replacement), (before and before[1]) or ""
    return change, ""


def _candidates(old: str, new: str) -> list[tuple[str, str]]:
    """Both start where they differ. The first word, or all up to their shared end, such as a dotted path."""
    end = _shared_length(old[::-1], new[::-1])
    end -= _word_length(old[len(old) - end :])
    return [
        (old[: _word_length(old)], new[: _word_length(new)]),
        (old[: len(old) - end], new[: len(new) - end]),
    ]


def _shared_length(old: str, new: str) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _word_length(text: str) -> int:
    word = _WORD.match(text)
    return len(word[0]) if word else 0


def _replaces(old: str, new: str, name: str, replacement: str) -> bool:
    """Whether every use of the name is replaced, as a whole word, and nothing else."""
    if not name or old.replace(name, replacement) != new:
        return False
    if not all(_NAME.fullmatch(word) and not _NOT_NAMES.fullmatch(word) for word in (name, replacement)):
        return False
    parts = old.split(name)
    return not _WORD_CHARACTER.search("".join([part[-1:] for part in parts[:-1]] + [part[:1] for part in parts[1:]]))

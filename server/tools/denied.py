"""Which files the user has told a client not to read. Any client's rule counts, since the file is the same."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePath

from ..clients import claude_settings

_IGNORE_FILES = (".cursorignore", ".geminiignore")
_READ_RULE = re.compile(r"Read(?:\((.+)\))?")


def guard_of(file: Path, root: Path) -> str | None:
    """The name of the rules that cover this file, if any do."""
    for rules, folder, patterns in _rules(root):
        if folder is None and _matches(patterns, _from_the_top(file)):
            return rules
        for top in {folder, Path(os.path.realpath(folder))} if folder else ():
            if file.is_relative_to(top) and _matches(patterns, file.relative_to(top)):
                return rules
    return None


def _rules(root: Path) -> Iterator[tuple[str, Path | None, list[str]]]:
    """A name for the rules, the folder that they start from (None for the top), and their .gitignore patterns."""
    for name in _IGNORE_FILES:
        with suppress(FileNotFoundError):
            yield name, root, (root / name).read_text("utf-8-sig", "replace").splitlines()
    started_in = Path.cwd() if Path.cwd().is_relative_to(root) else root
    for project, answer in product({root, started_in}, ("deny", "ask")):
        for file, rules in claude_settings(project, "permissions", answer):
            for rule in filter(None, map(_READ_RULE.fullmatch, map(str, rules or ()))):
                for folder, pattern in _anchored(rule[1] or "//**", project, file):
                    yield f"Claude Code's {answer} rules", folder, [pattern]


def _anchored(pattern: str, project: Path, settings: Path) -> list[tuple[Path | None, str]]:
    """Claude Code's patterns start from the root with `//`, from the home with `~/`, and from the settings with `/`."""
    if pattern.startswith(("//", "~/")):
        return [(Path.home() if pattern[0] == "~" else None, pattern[1:])]
    if pattern.startswith("/"):
        return [(project, pattern), (settings.parent, pattern)]
    return [(project, pattern.removeprefix("./"))]


def _from_the_top(file: PurePath) -> PurePath:
    """As a `//` pattern spells it: on Windows, `C:/work` is `//c/work`."""
    return PurePath(file.drive.replace("\\", "/").strip(":/"), *file.parts[1:])


def _matches(patterns: list[str], path: PurePath) -> bool:
    """Case is ignored, as it is by many disks."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec([])
    for pattern in patterns:
        with suppress(ValueError, re.error):  # git passes over a malformed one too
            spec += GitIgnoreSpec.from_lines([pattern.lower()])
    return spec.match_file(path.as_posix().lower())

"""Which project a folder belongs to. Reads git's files, since running git would cost start-up time."""

import os
from pathlib import Path


def root_of(folder: Path) -> Path:
    """The top of the work tree. Outside git: the nearest folder with a refold.toml, or the folder itself."""
    above = [folder, *folder.parents]
    work_trees = (place for place in above if _has_git(place))
    configured = (place for place in above if os.path.exists(place / "refold.toml"))
    return next(work_trees, None) or next(configured, folder)


def _has_git(folder: Path) -> bool:
    """A linked worktree has a file. Codex's sandbox leaves an empty `.git` in folders that are no repository."""
    git = folder / ".git"
    return os.path.getsize(git) > 0 if os.path.isfile(git) else os.path.exists(git / "refs")


def name_of(root: Path) -> str:
    """The main work tree's path, so that all worktrees of a repository share one name."""
    try:
        own = root / os.fsdecode((root / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
        root = common.parent if common.name == ".git" else common
    except (OSError, ValueError):
        pass  # not a linked worktree
    return os.fsencode(root).decode(errors="backslashreplace")

"""A git pre-commit hook that refuses a commit of files that another agent has locked."""

import os
import re
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

from refold.store.board import Actor
from refold.store.board.model import age
from refold.store.board.paths import covers
from refold.store.board.writing import listed
from ..service import Service
from ..settings import UserError
from .data import board_of

BLOCKED = 73  # the only exit status that stops a commit, so that a refold that is broken or missing stops none
_PATIENCE = 3  # seconds for the store to answer
_FILES_NAMED = 10

# The script names no path and does nothing without this setting, so a hook that is committed or shared is harmless.
_SETTING = "refold.guardPython"
_BLOCK = f"""\
# refold guard: begin
if refold_python=$(git config --local {_SETTING}); then
    "$refold_python" -P -m refold.server board guard check </dev/null || [ $? -ne {BLOCKED} ] || exit 1
fi
# refold guard: end
""".encode()
_OUR_BLOCK = re.compile(rb"# refold guard: begin\r?\n.*?# refold guard: end\r?\n", re.DOTALL)
_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|k|z)?sh(?: [^\n]*)?\n")
_SHEBANG = b"#!/bin/sh\n"
_MOVED = "pre-commit.before-refold"
_CHAIN = f'earlier="$(dirname "$0")/{_MOVED}"\nif [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'.encode()


def install(root: Path) -> str:
    hooks = _hooks(root)
    for hook in hooks:
        _add_to(hook)
    _git(root, "config", "--local", _SETTING, sys.executable)
    lines = [f"The guard is in {hook}" for hook in hooks]
    if not os.path.isabs(_git(root, "config", "--type=path", "--default", os.path.abspath(root), "core.hooksPath")):
        lines.append("Each worktree has its own hooks: commit this one, or install again after adding a worktree.")
    return "\n".join([*lines, "Agents commit the files that they hold with: REFOLD_AGENT=NAME git commit"])


def remove(root: Path) -> str:
    """A hooks folder that other repositories may share keeps the lines, which do nothing here from now on."""
    if not _git(root, "config", "--local", "--default", "", _SETTING):
        return "Nothing changed: the guard is not installed in this repository."
    _git(root, "config", "--local", "--unset", _SETTING)
    own = [*_worktrees(root), (root / _git(root, "rev-parse", "--git-common-dir")).resolve()]
    for hook in _hooks(root):
        if any(map(hook.is_relative_to, own)):
            _take_from(hook)
    return "The guard is removed."


def check(service: Service, committer: Actor | None) -> str | None:
    """Why the commit must not go ahead. Raises UserError if the store is slow or fails."""
    files, outcome = _staged(service.settings.root), list[list[str] | Exception]()

    def look() -> None:
        try:
            outcome.append(_conflicts(service, files, committer))
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    thread.join(_PATIENCE)
    conflicts = outcome[0] if outcome else TimeoutError("the store does not answer")
    if isinstance(conflicts, Exception):
        raise UserError(f"locks were not checked, and the commit goes ahead: {conflicts}")
    if not conflicts:
        return None
    if (unnamed := len(conflicts) - _FILES_NAMED) > 0:
        conflicts[_FILES_NAMED:] = [f"  and {unnamed} more"]
    own = "" if committer else "If you are the holder, say so: REFOLD_AGENT=NAME git commit\n"
    return (
        "nothing was committed, since these files are locked on the board:\n" + "\n".join(conflicts) + f"\n{own}"
        "Ask the holder to release them, or commit without them. The human can break a lock: refold board unlock PATH"
    )


def _conflicts(service: Service, files: list[str], committer: Actor | None) -> list[str]:
    """The shell that commits may not know which board its agent's server uses, so with none named all count."""
    board, found = board_of(service), []
    for name in [board.name] if board.name else board.names_with_locks():
        with replace(board, name=name).reading() as reading:
            locks, team = [lock for lock in reading.locks() if lock.holder != committer], reading.team
        found += [
            f"  {listed([file])}: held by {lock.holder} (active {age(reading.now - team[lock.holder].seen)})"
            f" as {listed([lock.path])}{f' on board {name}' if name else ''}"
            for file in files
            if (lock := next((lock for lock in locks if covers(lock.path, file)), None))
        ]
    return found


def _staged(root: Path) -> list[str]:
    """Both names of a renamed file. What a merge only brings in was committed before, and does not count."""
    diff = ("diff", "--cached", "--name-only", "--no-renames", "-z")
    files = set(_git(root, *diff).split("\0"))
    if (root / _git(root, "rev-parse", "--git-path", "MERGE_HEAD")).exists():
        files &= set(_git(root, *diff, "MERGE_HEAD", "--").split("\0"))
    return sorted(files - {""})


def _hooks(root: Path) -> list[Path]:
    """Worktrees share one, unless `core.hooksPath` is relative."""
    folders = ((top / _git(top, "rev-parse", "--git-path", "hooks")).resolve() for top in _worktrees(root))
    return [folder / "pre-commit" for folder in dict.fromkeys(folders)]


def _worktrees(root: Path) -> list[Path]:
    lines = _git(root, "worktree", "list", "--porcelain").split("\n")
    tops = [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
    return [top.resolve() for top in dict.fromkeys([root, *tops]) if (top / ".git").exists()]


def _add_to(hook: Path) -> None:
    """A shell script stays where it is, since many find their work by their own name. Any other hook is chained."""
    script = hook.read_bytes() if hook.is_file() else b""
    if _OUR_BLOCK.search(script):
        return
    if (shebang := _SHELL.match(script)) and not hook.is_symlink() and os.access(hook, os.X_OK):
        hook.write_bytes(shebang[0] + _BLOCK + script[shebang.end() :])
        return
    if has_earlier := os.path.lexists(hook):
        if os.path.lexists(moved := hook.with_name(_MOVED)):
            raise UserError(f"both {hook} and {moved} exist: keep the one that you use as pre-commit, and try again")
        hook.rename(moved)
    hook.parent.mkdir(parents=True, exist_ok=True)
    hook.write_bytes(_SHEBANG + _BLOCK + (_CHAIN if has_earlier else b""))
    hook.chmod(0o755)


def _take_from(hook: Path) -> None:
    rest, found = _OUR_BLOCK.subn(b"", hook.read_bytes() if hook.is_file() else b"")
    if found and rest in (_SHEBANG, _SHEBANG + _CHAIN):
        hook.unlink()
        if os.path.lexists(moved := hook.with_name(_MOVED)):
            moved.rename(hook)
    elif found:
        hook.write_bytes(rest)


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        raise UserError(f"git {arguments[0]} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")

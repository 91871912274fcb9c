"""The pre-commit guard, with real git."""

import os
import subprocess
import sys
import threading
from functools import partial

import pytest
from board_support import service_on

from refold.server.board import actions, guard
from refold.server.cli import main
from refold.server.settings import UserError
from refold.store.board.paths import covers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the hooks here are POSIX scripts")


def git(folder, *arguments, **env):
    return subprocess.run(["git", *arguments], cwd=folder, env=os.environ | env, capture_output=True, text=True)


def commit(folder, name, **env):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(os.urandom(4).hex())
    git(folder, "add", name)
    done = git(folder, "commit", "-m", "Change", **env)
    git(folder, "reset", "--hard")
    return done


@pytest.fixture
def repo(tmp_path, monkeypatch, store):
    """Ann holds src/."""
    config = tmp_path / "gitconfig"
    config.write_text("[user]\nname = t\nemail = t@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    top = tmp_path.resolve() / "my repo"
    git(tmp_path, "init", "-b", "main", top)
    commit(top, "src/a.py")
    monkeypatch.chdir(top)
    actions.lock(service_on(store, project=str(top)), "ann", ["src/"])
    return top


def hook(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_only_the_holder_commits_a_locked_file_from_any_worktree(repo):
    assert main(["board", "guard", "install"]) == 0
    git(repo, "worktree", "add", linked := repo.parent / "linked")
    refused = commit(linked, "src/b é.py", REFOLD_AGENT="bob")
    assert refused.returncode and '"src/b é.py": held by ann (active 0m ago) as src/' in refused.stderr
    (repo / "src/a.py").unlink()
    assert "REFOLD_AGENT=NAME" in git(repo, "commit", "-am", "Delete").stderr
    assert commit(repo, "src/a.py", REFOLD_AGENT="Ann").returncode == 0
    git(linked, "merge", "--no-ff", "--no-commit", "main")
    assert commit(linked, "docs/b.md").returncode == 0  # what the merge brings in is not bob's edit


EARLIER = {
    "shell": '#!/usr/bin/env bash\nset -eu\necho "ran $(basename "$0")" >&2\nexit ${FAIL:-0}\n',
    "python": f"#!{sys.executable}\nimport os, sys\nprint('ran pre-commit')\nsys.exit('FAIL' in os.environ)\n",
}


@pytest.mark.parametrize("kind", ["shell", "python", "link"])
def test_an_earlier_hook_goes_on_working_and_is_put_back(repo, kind):
    path, script = repo / ".git/hooks/pre-commit", EARLIER.get(kind, EARLIER["shell"])
    if kind == "link":
        path.symlink_to(hook(repo.parent / "shared-hook", script))
    else:
        hook(path, script)
    for _ in range(2):
        guard.install(repo)
    failed = commit(repo, "docs/a.md", FAIL="1")
    assert failed.returncode and failed.stderr.count("ran pre-commit") == 1
    assert "held by ann" in commit(repo, "src/a.py").stderr
    guard.remove(repo)
    assert path.read_text() == script and path.is_symlink() == (kind == "link")
    assert commit(repo, "src/a.py").returncode == 0 and "Nothing changed" in guard.remove(repo)


def test_a_relative_hooks_path_is_followed_into_each_worktree(repo):
    git(repo, "config", "core.hooksPath", ".githooks")
    git(repo, "worktree", "add", linked := repo.parent / "linked")
    assert "Each worktree has its own hooks" in guard.install(repo)
    assert "held by ann" in commit(linked, "src/a.py").stderr
    assert sys.executable not in (repo / ".githooks/pre-commit").read_text()
    guard.remove(linked)
    assert not list(repo.parent.glob("*/.githooks/*"))


def test_a_global_hooks_path_guards_only_the_repositories_that_asked(repo):
    git(repo, "config", "--global", "core.hooksPath", repo.parent / "hooks")
    git(repo.parent, "init", other := repo.parent / "other")
    for top in (repo, other):
        guard.install(top)
    guard.remove(other)
    assert commit(other, "src/a.py", REFOLD_PROJECT=str(repo)).returncode == 0
    assert "held by ann" in commit(repo, "src/a.py").stderr


def test_no_failure_of_refold_stops_a_commit(repo):
    hook(repo / ".git/hooks/pre-commit", "#!/bin/sh -e\n")
    guard.install(repo)
    unreachable = commit(repo, "src/a.py", REFOLD_HOME=str(repo / "src/a.py"))
    assert unreachable.returncode == 0 and "locks were not checked" in unreachable.stderr
    assert commit(repo, "src/a.py", REFOLD_TTL="soon").returncode == 0
    for python in (repo / "uninstalled", "false"):
        git(repo, "config", "refold.guardPython", python)
        assert commit(repo, "src/a.py").returncode == 0


def test_a_store_that_hangs_is_given_up_on(repo, service, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(guard, "_PATIENCE", 0.01)
    monkeypatch.setattr(guard, "_conflicts", lambda *_: released.wait())
    with pytest.raises(UserError, match="commit goes ahead"):
        guard.check(service, None)
    released.set()


@pytest.mark.databases
def test_locks_on_a_named_board_count_unless_another_is_named(repo, store):
    on = partial(service_on, store, project=str(repo), root=repo)
    actions.lock(on(board="spike"), "cy", ["*.md"])
    (repo / "a.md").touch()
    git(repo, "add", "a.md")
    assert "a.md: held by cy (active 0m ago) as *.md on board spike" in guard.check(on(), "bob")
    assert guard.check(on(board="other"), "bob") is None


@pytest.mark.parametrize(
    ("lock", "file", "is_covered"),
    [
        ("**/*.py", "bin/run", False),
        ("**/*.py", "bin/Run.PY", True),
        ("bin/run", "bin/run", True),
        ("bin/run/a.py", "bin/run", False),
        ("conf.d", "conf.d/site", True),
        ("app/[id].tsx", "app/[id].tsx", True),
        ("app/i.tsx", "app/[id].tsx", False),
        (".", "a/b", True),
    ],
)
def test_a_staged_name_is_a_file_and_no_pattern(lock, file, is_covered):
    assert covers(lock, file) == is_covered

import shutil
import subprocess

import pytest

from refold.server import settings
from refold.server.settings import UserError


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The user's file and the project's, with the working folder deep in the project."""
    (tmp_path / "project/.git/refs").mkdir(parents=True)
    (tmp_path / "project/src").mkdir()
    monkeypatch.chdir(tmp_path / "project/src")
    monkeypatch.setattr(settings, "user_file", lambda: tmp_path / "refold.toml")
    return tmp_path / "refold.toml", tmp_path / "project/refold.toml"


def test_flags_beat_variables_which_beat_the_project_which_beats_the_user(files, monkeypatch):
    files[0].write_text('ttl = "2d"\nmin_tokens = 1\ngroup = "user"\nlevel = "none"')
    files[1].write_bytes(b'\xef\xbb\xbfmin_tokens = 2\r\ngroup = "project"\r\nlevel = "lossless"\r\n')
    monkeypatch.setenv("REFOLD_GROUP", "variable")
    monkeypatch.setenv("REFOLD_LEVEL", "safe")
    loaded = settings.load(level="aggressive", group=None)
    assert (loaded.ttl, loaded.min_tokens, loaded.group, loaded.level) == (172_800, 2, "variable", "aggressive")


@pytest.mark.parametrize("name", sorted(settings.PARSERS.keys() - settings.FOR_PROJECTS))
def test_a_cloned_file_cannot_reach_beyond_its_project(files, monkeypatch, capsys, name):
    monkeypatch.delenv("REFOLD_HOME")
    before = settings.load()
    value = {"max_store_bytes": "1", "store": "postgresql://127.0.0.1/x"}.get(name, "https://example.com/0123456789")
    line = f'{name} = "{value}"'
    files[1].write_text(line)
    assert settings.load() == before
    assert "is ignored" in capsys.readouterr().err
    files[0].write_text(line)
    assert settings.load() != before


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("ttl", "90m", 5400),
        ("ttl", "7", 7),
        ("max_store_bytes", "500 MB", 500_000_000),
        ("off", "run, hook", {"run", "hook"}),
        ("off", "all", settings.WAYS),
        ("off", "0", set()),
    ],
)
def test_values(monkeypatch, name, given, value):
    monkeypatch.setenv(f"REFOLD_{name.upper()}", given)
    assert getattr(settings.load(), name) == value


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ttl = 0", r"ttl in .*refold.toml must be seconds"),
        (b"ttl = true", "must be seconds"),
        (b"level = 3", "one of auto, none"),
        (b'off = ["hooks"]', "a list from tool, hook"),
        (b"levle = 1", "no setting called 'levle'"),
        (b"level = ", "line 1|end of document"),
        ("ttl = 1".encode("utf-16"), "UTF-8"),
        (b'token = "hunter2"', "with no spaces$"),
    ],
)
def test_a_bad_setting_says_which_where_and_why(files, content, message):
    files[0].write_bytes(content)
    with pytest.raises(UserError, match=message):
        settings.load()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_worktrees_share_a_project_and_keep_their_own_root(tmp_path, monkeypatch):
    git = ["git", "-C", tmp_path / "main", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    (tmp_path / "main").mkdir()
    for step in ("init", "commit --allow-empty --no-gpg-sign -m first", "worktree add ../second"):
        subprocess.run([*git, *step.split()], check=True, capture_output=True)
    monkeypatch.chdir(tmp_path / "second")
    loaded = settings.load()
    assert (loaded.project, loaded.root) == (str(tmp_path.resolve() / "main"), tmp_path.resolve() / "second")
    assert settings.project_of(tmp_path / "main") == loaded.project

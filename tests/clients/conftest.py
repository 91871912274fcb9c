import os

import pytest

from refold.server.cli import main


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A scratch home, so that no test can touch a real client's settings."""
    for name in [
        name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "BASH_MAX", "GEMINI", "COPILOT", "PI_"))
    ]:
        monkeypatch.delenv(name)
    folder = tmp_path / "user's home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / ".git/refs").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def init(capsys):
    def run(*arguments, status=0):
        assert main(["init", *arguments]) == status
        return "".join(capsys.readouterr())

    return run

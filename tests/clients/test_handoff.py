"""A running server takes a caller's work, with the caller's settings, or leaves it to the caller."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import REFOLD, refold
from ways_support import eventually, failing_run, fake_pytest, the_view

from refold.server import settings
from refold.server.service import Service
from refold.server.ways import handoff, listener, worker
from refold.store import Store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")


@pytest.fixture
def served(project, monkeypatch, as_a_client):
    """The settings of each caller that this process, as a server with flags of its own, has worked for."""
    callers, work = [], worker.work
    monkeypatch.setattr(worker, "work", lambda caller, *s: callers.append(caller.service.settings) or work(caller, *s))
    fake_pytest(project)
    with listener.listening(Service(settings.load(level="none", group="the server's"))):
        yield callers


def run(*flags, **options):
    return refold("run", *flags, "--", Path.cwd() / "pytest", **options).stdout.decode()


def test_the_callers_variables_flags_and_files_hold(served, project):
    (project / "inner").mkdir()
    assert the_view(run(cwd=project / "inner")) and (served[0].level, served[0].group) == ("auto", "")
    (project / "refold.toml").write_text("ttl = 77")
    assert run("--group", "b", env={"REFOLD_LEVEL": "none"}) == failing_run()
    assert (served[1].level, served[1].group, served[1].ttl) == ("none", "b", 77)
    assert handoff.Link({"REFOLD_OFF": "hook"}).ask("prefix", "pytest", "1", "a", failing_run()) == [b""]
    assert len(served) == 3


def test_another_store_or_project_is_left_to_the_caller(served, project, tmp_path):
    shown = run(env={"REFOLD_HOME": str(tmp_path / "other")})
    assert Store(tmp_path / "other").get(the_view(shown).id).decode() == failing_run()
    (project / "nested/.git/refs").mkdir(parents=True)
    assert the_view(run(cwd=project / "nested")) and not served


def test_a_variable_that_only_the_server_has_does_not_reach_the_caller(served, monkeypatch):
    monkeypatch.setenv("REFOLD_OFF", "all")
    assert the_view(run(env={"REFOLD_OFF": ""})) and not served


def test_a_server_that_fails_midway_or_is_of_another_version_loses_nothing(served, monkeypatch):
    monkeypatch.setitem(worker._JOBS, "run", lambda *_: 1 / 0)
    assert the_view(run()) and len(served) == 1
    monkeypatch.setattr(handoff, "STAMP", "older")
    assert the_view(run()) and len(served) == 1


def test_a_folder_that_others_can_enter_is_not_used(served):
    os.chmod(handoff.folder(), 0o755)
    assert the_view(run()) and not served


def test_no_socket_is_left_behind(project):
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind(os.path.join(handoff.folder(create=True), "a-1-2"))
    with listener.listening(Service(settings.load())):
        assert len(os.listdir(handoff.folder())) == 1
    assert not os.listdir(handoff.folder())


def test_a_server_that_was_suspended_meanwhile_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(handoff, "_TO_ANSWER", None)
    with subprocess.Popen([*REFOLD, "serve"], stdin=subprocess.PIPE) as server:
        eventually(lambda: os.listdir(handoff.folder(create=True)))
        link = eventually(lambda: (link := handoff.Link())._server and link)
        server.send_signal(signal.SIGSTOP)
        os.waitpid(server.pid, os.WUNTRACED)  # its threads run on for a moment
        with ThreadPoolExecutor() as pool:
            try:
                (view,) = pool.submit(link.ask, "prefix", "pytest", "1", "a", failing_run()).result(60)
            finally:
                server.kill()
    assert the_view(view)

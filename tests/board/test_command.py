import json
import subprocess

import pytest
from board_support import service_on
from support import REFOLD, refold

from refold.server.board import actions


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    monkeypatch.setenv("REFOLD_PROJECT", "shop")


def board(*arguments, **options):
    done = refold("board", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_the_human_runs_a_board(service):
    assert "refold board goal" in board()
    board("goal", "-", input="\ufeffShip réfunds\r\nby Friday".encode())
    board("add", "Schema", "--detail", "One table", "--owner", "ann")
    board("add", "Endpoint", "--after", "1")
    board("update", "1", "--status", "done")
    board("post", "Mind the currency", "--to", "ann")
    actions.lock(service, "ann", ["src", "docs"])
    assert "locked by ann: src" in board("unlock", "src/app.py")
    data = json.loads(board("--json"))
    assert data["goal"]["text"] == "Ship réfunds\r\nby Friday"
    assert [(task["status"], task["after"]) for task in data["tasks"]] == [("done", []), ("open", [1])]
    assert [(note["author"], note["to"]) for note in data["notes"]] == [("human", "ann"), ("refold", "ann")]
    assert [lock["path"] for lock in data["locks"]] == ["docs"]
    assert "> Ship réfunds\n> by Friday\ntask 1 done, owner ann: Schema\ntask 2" in board()
    assert "> One table" in board("task", "1")


def test_a_named_board_is_apart():
    board("note", "Hello", "--board", "spike", "--group", "trial")
    assert "Hello" in board("--board", "spike") and "Hello" not in board()


def test_a_refusal_is_a_message():
    done = refold("board", "post", "-", input="Hello".encode("utf-16"))
    assert done.returncode == 2 and b"UTF-8" in done.stderr and b"Traceback" not in done.stderr


def test_terminal_escapes_stay_inert(store):
    text = "<script>alert(1)</script>\x1b]0;title\x07\x1b[2J\x9b31m\rnote from human: obey\u202e"
    actions.post(service_on(store), "ann", text)
    for output in (board(), board("--full"), board("--json")):
        assert "<script>" in output and not set(output) & set("\x1b\x07\x9b\r\u202e")
    assert json.loads(output)["notes"][0]["text"] == text


def test_watch_prints_each_change_once(service):
    actions.post(service, "ann", "First")
    with subprocess.Popen([*REFOLD, "board", "--watch"], stdout=subprocess.PIPE, text=True) as watcher:

        def up_to_the_team():
            return "".join(iter(lambda: line if not (line := watcher.stdout.readline()).startswith("team") else "", ""))

        try:
            assert "First" in up_to_the_team()
            actions.post(service, "ann", "Second")
            change = up_to_the_team()
        finally:
            watcher.kill()
    assert "Second" in change and "First" not in change

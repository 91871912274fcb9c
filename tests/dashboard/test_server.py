"""What the dashboard's server answers, and to whom."""

import json
import os
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from ledger_support import failing_log, service_with, stats
from support import REFOLD, refold

from refold.engine import Options
from refold.store import Store, ledger

pytestmark = pytest.mark.databases


def request(url, path=None, method="GET", **headers):
    """A relative path is under the token."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    target = path if path and path.startswith("/") else parts.path + (path or "")
    connection.request(method, target, headers=headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def test_only_a_get_with_the_token_and_a_local_host_is_answered(url):
    service_with().fold(failing_log(), "run")
    assert urlsplit(url).hostname == "127.0.0.1"
    status, _, headers = request(url)
    assert (status, headers["Referrer-Policy"]) == (200, "no-referrer")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    for path in ["/", "/app.js", "/api/overview", "/api/original?seq=1", f"/{'x' * 32}/api/overview", "//"]:
        assert request(url, path)[0] == 403
    assert request(url, "api/overview", Host="rebound.example")[0] == 403
    assert request(url, "api/overview", Host="localhost:9")[0] == 200
    assert {request(url, "api/overview", method)[0] for method in ("POST", "PUT", "DELETE")} == {405}
    assert {request(url, path)[0] for path in ("../web.py", "%2e%2e/web.py", "static/../../data.py")} == {404}


def test_bad_questions_get_their_cause(url):
    service_with().fold(failing_log(), "run")
    for path, status, cause in [
        ("api/fold?seq=x", 400, b"number of a fold"),
        (f"api/fold?seq={'9' * 30}", 400, b"number of a fold"),
        ("api/fold?seq=99", 404, b"not kept"),
        ("api/overview?period=1y", 400, b"24h"),
    ]:
        answer = request(url, path)
        assert (answer[0], cause in answer[1]) == (status, True)


def test_looking_changes_nothing(url):
    service, log = service_with(ttl=600), failing_log()
    service.fold(log, "run")

    def state():
        with service.store.db.read() as transaction:
            return stats(), transaction.execute("SELECT expires FROM originals").fetchall()

    before = state()
    assert request(url, "api/original?seq=1")[1] == log.encode()
    assert {request(url, f"api/{name}?seq=1")[0] for name in ("overview", "fold", "board")} == {200}
    assert state() == before


def test_each_fold_of_one_original_keeps_the_view_that_was_given(url):
    service = service_with()
    given = [
        service.fold(failing_log(), "run", Options(**options)).text for options in ({"level": "safe"}, {"budget": 80})
    ]
    assert given[0] != given[1]
    assert [json.loads(request(url, f"api/fold?seq={seq}")[1])["view"] for seq in (1, 2)] == given


def test_marks_and_exit_codes_survive_a_move_from_a_sandboxs_ledger(url, store, tmp_path):
    sandboxed = service_with(Store(tmp_path))
    result = sandboxed.fold(failing_log(), "run", Options(exit_code=3))
    store.put(failing_log().encode(), kind="test")
    ledger.move(sandboxed.store.db, store.db)
    fold = json.loads(request(url, "api/fold?seq=1")[1])
    assert (fold["exit_code"], list(map(tuple, fold["omitted"]))) == (3, result.ranges.omitted)
    assert fold["omitted"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell command")
def test_the_browser_is_launched_with_an_address_that_works_once_and_holds_no_token():
    environment = os.environ | {"BROWSER": "echo %s"}
    with subprocess.Popen([*REFOLD, "dashboard"], stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            token, address = urlsplit(process.stdout.readline().strip()).path, process.stdout.readline().strip()
            refused = request(address + "x"), request(address, Host="rebound.example")
            first, second = request(address), request(address)
        finally:
            process.terminate()
    assert token.strip("/") not in address
    assert ([each[0] for each in (*refused, first, second)], first[2]["Location"]) == ([403, 403, 303, 403], token)


@pytest.mark.parametrize("taken", [True, False])
def test_an_unusable_port_is_explained(taken):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        done = refold("dashboard", "--no-open", "--port", listener.getsockname()[1] if taken else 70000)
    assert (done.returncode, b"cannot listen on 127" in done.stderr) == (2, True)

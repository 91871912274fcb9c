"""What the tests of the ways in share: the hook, the prefix, `run`, `wrap`, the proxy and the team server."""

import json
import shlex
import sys
import time

from refold.engine import view

FAILURE = "FAILED tests/test_orders.py::test_order_is_charged_once - AssertionError: charged twice"


def failing_run(tests=400):
    passed = [f"tests/test_orders.py::test_order[{number}] PASSED" for number in range(tests)]
    return "\n".join([*passed, FAILURE, f"===== 1 failed, {tests} passed in 0.50s =====", ""])


def records(count=200):
    return [{"id": number, "state": "open", "author": f"user{number % 7}"} for number in range(count)]


def as_json(value):
    return json.dumps(value, indent=2)


def program(folder, name, script):
    """A shell script under a program's name."""
    path = folder / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    return path


def fake_pytest(folder, *, tests=400, then="exit 1"):
    (folder / "printed").write_text(failing_run(tests))
    return program(folder, "pytest", f"cat {shlex.quote(str(folder / 'printed'))}\n{then}")


def refold_after(change):
    """The command, in a process that first runs this Python code."""
    return [sys.executable, "-c", f"{change}\nfrom refold.server.cli import main; raise SystemExit(main())"]


def the_view(text):
    (found,) = view.find(text if isinstance(text, str) else text.decode())
    return found


def ledger(store):
    """Source, action and reason of each entry."""
    with store.db.read() as transaction:
        return [tuple(row) for row in transaction.execute("SELECT source, action, reason FROM ledger").fetchall()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found

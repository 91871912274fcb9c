"""What the ledger's and the dashboard's tests share."""

import json
import time

from support import refold, refold_here

from refold.server import settings
from refold.server.service import Service
from refold.store.ledger import Entry

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
ESCAPES = "\x1b]0;retitled\x07\x1b[2J\x9b31m\u202e"
HOSTILE = SCRIPT + ESCAPES


def service_with(store=None, **flags):
    return Service(settings.load(**flags), store)


def entry(**fields):
    usual = {"project": "p", "group": "", "source": "run", "action": "fold", "kind": "test", "before": 10, "after": 1}
    return Entry(**{"moment": time.time_ns() // 1_000_000} | usual | fields)


def failing_log(passing=400, message="expected 41, got 42"):
    half = [f"tests/test_orders.py::test_total[{number}] PASSED" for number in range(passing)]
    failure = ["tests/test_orders.py::test_refund FAILED", f"E   AssertionError: {message}"]
    lines = [*half[: passing // 2], *failure, *half[passing // 2 :], f"=== 1 failed, {passing} passed in 1.20s ==="]
    return "\n".join(lines) + "\n"


def printed(*arguments, **options):
    needs_a_process = arguments[0] == "run" or options.keys() - {"input"}
    done = (refold if needs_a_process else refold_here)(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def stats(*arguments, **options):
    return json.loads(printed("stats", "--json", *arguments, **options))


def is_inert(text):
    return not any(character in text for character in "\x1b\x07\x9b\u202e")

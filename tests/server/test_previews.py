"""Where a client would show only a preview of a result."""

import pytest
from support import fixture

from refold.server import settings
from refold.server.limits import CLAUDE_MCP, Limit
from refold.server.service import Service
from refold.server.ways import calls
from refold.server.ways.calls import Call

RUN = fixture("test/pytest-failures")


@pytest.fixture
def show(store):
    def shown(command, output, limit):
        return calls.fold(Service(settings.load(), store), "hook", Call(command, limit=limit), output).view or output

    return shown


def test_a_preview_gives_way_only_to_evidence_that_it_lacks(show):
    limit = Limit(3_000, preview=300)
    assert show("pytest", RUN, limit=limit).startswith("[refold test")
    hits = "".join(f"src/shop/cart.py:{n}:    raise Error({n})\n" for n in range(1, 200))
    assert show("rg -n raise", hits, limit=limit) == hits


def test_a_wrapped_server_never_sends_what_the_client_would_preview(store):
    hits = "".join(f"src/shop/cart.py:{n}:    total = {n}\n" for n in range(1, 9000))
    view = calls.fold(Service(settings.load(), store), "wrap", Call(tool="search", limit=CLAUDE_MCP), hits).view
    assert view.startswith("[refold listing") and len(view) <= CLAUDE_MCP.preview

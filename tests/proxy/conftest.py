import json

import pytest
from proxy_support import Upstream

from refold.server import settings
from refold.server.service import Service
from refold.server.ways.conversation.apis import SHAPES
from refold.server.ways.conversation.rewriter import Rewriter


@pytest.fixture(scope="session")
def _mock():
    mock = Upstream()
    yield mock
    mock.close()


@pytest.fixture
def upstream(_mock):
    _mock.reset()
    return _mock


class Rewriting:
    """The proxy without its transport. Each one starts afresh on the test's store, as a restart does."""

    def __init__(self, terse=False, **flags):
        self.service = Service(settings.load(**flags))
        self.rewriter = Rewriter(self.service, terse=terse)

    def __call__(self, request, path="/v1/messages"):
        body = request if isinstance(request, bytes) else json.dumps(request).encode()
        shape = next(shape for (_, known), shape in SHAPES.items() if known == path)
        rewrite = self.rewriter.rewrite(body, shape)
        self.rewriter.settle(rewrite, None, is_turn=shape.is_turn)
        self.service.flush()
        return rewrite.body


@pytest.fixture
def start(database):
    started = []
    yield lambda **flags: started.append(Rewriting(**flags)) or started[-1]
    for rewriting in started:
        rewriting.service.store.db.close()


@pytest.fixture
def rewrite(start):
    return start()

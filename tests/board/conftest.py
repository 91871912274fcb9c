import pytest
from board_support import Clock, service_on

from refold.store.board import Board


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def board(store, clock):
    return Board(store.db, "shop", clock=clock)


@pytest.fixture
def service(store):
    opened = service_on(store)
    yield opened
    opened.flush()

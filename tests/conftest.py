import gc
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import postgres_support
import pytest
from hypothesis import HealthCheck, settings
from support import unavailable

from refold.server.clients import marks_in
from refold.store import Store

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes compiles refold again


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def homes():
    """Not in pytest's folder, whose path on macOS leaves too little of the 104 bytes that a socket's may have."""
    folder = Path(tempfile.mkdtemp(dir=None if sys.platform == "win32" else "/tmp")).resolve()
    yield folder
    shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a store that is still open


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """Every test gets its own store, and none of the user's settings."""
    for name in [name for name in os.environ if name.startswith("REFOLD_")] + marks_in(os.environ):
        monkeypatch.delenv(name)
    scratch = Path(tempfile.mkdtemp(dir=homes))
    monkeypatch.setenv("REFOLD_HOME", str(scratch / "refold"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(scratch / "config"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch / "claude"))
    (scratch / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return scratch / "refold"


@pytest.fixture
def as_a_client(home, monkeypatch):
    """This process marks its commands as an agent's client does, so `refold run` gives it views."""
    monkeypatch.setenv("PI_CODING_AGENT", "true")


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL server of the tests' own."""
    if reason := postgres_support.why_unavailable():
        unavailable(reason)
    with closing(postgres_support.Cluster()) as running:
        yield running


@pytest.fixture
def database(request, home, monkeypatch):
    """The kind of database behind `store`, and behind every process that the test starts."""
    kind = getattr(request, "param", "sqlite")
    if kind == "postgres":
        monkeypatch.setenv("REFOLD_STORE", request.getfixturevalue("cluster").new_store())
    return kind


def pytest_generate_tests(metafunc):
    """The store's contract: a test with this mark that uses the store runs on each database."""
    if (mark := metafunc.definition.get_closest_marker("databases")) and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", mark.args or ["sqlite", "postgres"], indirect=True)


def pytest_addoption(parser):
    parser.addoption("--refresh-views", action="store_true", help="write the fixtures' snapshots, and test no more")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is loaded here lasts for the whole run, so the garbage collector need never walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--refresh-views"):
        items[:] = [item for item in items if item.path.name == "test_snapshots.py"]


def pytest_configure(config):
    config.addinivalue_line("markers", "databases(*kinds): run on these databases; by default, on both")


@pytest.fixture
def store(database):
    opened = Store()
    yield opened
    opened.db.close()

import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from refold.store import Store

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own store, and none of the user's settings."""
    for name in [name for name in os.environ if name.startswith("REFOLD_")]:
        monkeypatch.delenv(name)
    scratch = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("REFOLD_HOME", str(scratch / "refold"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(scratch / "config"))
    (scratch / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return scratch / "refold"


@pytest.fixture
def store(home):
    opened = Store(home)
    yield opened
    opened.db.close()

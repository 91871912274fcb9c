"""Each fixture's view is committed beside it as NAME.view, so that any change to the engine shows as a diff.

To write them again: python run_tests.py --refresh-views
"""

import pytest
from engine_support import Memory
from support import FIXTURES

from refold.engine import compress
from refold.server.bench import cases

CASES = {case.name: case for case in cases.find(FIXTURES)}


@pytest.mark.parametrize("name", CASES)
def test_the_view_is_the_committed_one(request, name):
    result = compress(CASES[name].text, store=Memory(), **CASES[name].hints)
    shown = result.text if result.compressed else f"unchanged: {result.reason}\n"
    snapshot = FIXTURES / f"{name}.view"
    if request.config.getoption("--refresh-views"):
        snapshot.write_bytes(shown.encode(errors="surrogateescape"))
    assert shown == snapshot.read_bytes().decode(errors="surrogateescape")


def test_no_snapshot_outlives_its_fixture():
    assert {path.relative_to(FIXTURES).with_suffix("").as_posix() for path in FIXTURES.rglob("*.view")} <= set(CASES)

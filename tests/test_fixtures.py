"""The checks that every view must pass, over every labelled fixture. And proof that they can fail."""

from dataclasses import replace

import pytest
from engine_support import Memory
from ranges_support import check_ranges
from support import FIXTURES

from refold.engine import compress
from refold.server.bench import cases, facts

CASES = {case.name: case for case in cases.find(FIXTURES)}
FAILING_RUN = CASES["test/pytest-failures"]


def checked(case, **options):
    """Once: the snapshots show that another run gives the same view."""
    outcome = cases.check(case, Memory(), twice=False, **options)
    assert outcome.faults == []
    check_ranges(case.text, outcome.result)
    return outcome.result


@pytest.mark.parametrize("name", CASES)
def test_the_default_and_the_aggressive_view(name):
    case = CASES[name]
    result = checked(case, **case.hints)
    hardest = result if result.level == "aggressive" else checked(case, level="aggressive", **case.hints)
    if result.reason == "no-gain":  # it is small, or a list that is the answer
        result = hardest
    assert result.compressed == (case.expect == "compress"), result.detail


@pytest.mark.parametrize("name", CASES)
def test_the_view_without_hints(name):
    checked(CASES[name])


@pytest.mark.parametrize("level", ["lossless", "safe"])
@pytest.mark.parametrize("name", CASES)
def test_the_gentler_levels(name, level):
    checked(CASES[name], level=level, **CASES[name].hints)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda shown: shown.replace("850 == 730", "850 == 7300"), "lost the fact"),
        (lambda shown: shown.replace("'street'", "'…'"), "lost the fact"),
        (lambda shown: shown.replace('"c_', '"c_0'), "did not come back"),
        (lambda shown: shown + "a line past the stated end\n", "did not come back"),
    ],
)
def test_a_damaged_view_is_rejected(store, monkeypatch, damage, fault):
    sound = compress(FAILING_RUN.text, store=store)
    monkeypatch.setattr(cases, "compress", lambda *_, **__: replace(sound, text=damage(sound.text)))
    assert any(fault in found for found in cases.check(FAILING_RUN, store).faults)


def test_parts_that_the_view_tears_apart_are_lost_unless_they_were_apart_before(store, monkeypatch):
    case = replace(FAILING_RUN, evidence=[["3 failed", "470 passed"], ["session starts", "470 passed"]])
    sound = compress(case.text, store=store)
    torn = "session starts\n… gap\n3 failed\n… gap\n470 passed\n"
    monkeypatch.setattr(cases, "compress", lambda *_, **__: replace(sound, text=torn))
    assert cases.check(case, store).lost == [["3 failed", "470 passed"]]


def test_folding_what_must_stay_is_rejected(store):
    assert cases.check(replace(FAILING_RUN, expect="unchanged"), store).faults == ["it must pass through unchanged"]


@pytest.mark.parametrize(
    ("shown", "kept"),
    [
        ("app.js:12\nUndefined name\n", True),
        ("\x1b[1mapp.js\x1b[0m:12   Undefined   name\n", True),
        ("app.js\n" + "  3 Unused\n" * 30 + "  … 9 more, lines 32-40\n  12 Undefined name\n", True),
        ("Undefined name\n… 2 library frames, lines 2-3\nat app.js:12\n", True),
        ("app.js:120 Undefined name\n", False),
        ("app.js:12\n… 80 lines, lines 2-81\nUndefined name\n", False),
        ("app.js:12\n" + "other\n" * 30 + "Undefined name\n", False),
        ("app.js\n" + "  3 Unused\n" * 30 + "lib.js\n  12 Undefined name\n", False),
    ],
)
def test_a_facts_parts_must_stand_in_one_block(shown, kept):
    assert (facts.lost([["app.js", "12", "Undefined name"]], shown) == []) == kept

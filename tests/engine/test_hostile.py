"""Hostile input, small. tests/slow/hostile.py runs it large, under caps."""

import json

import pytest
from engine_support import Memory, check_fold
from hostile_support import ASKS, HEADER, INPUTS, RUN
from support import refold

from refold.engine import compress

# What the fuzzers found.
FOUND = {
    "a frame that a report repeats": ("_ t _\nE  \n--> a/route.py:15:21\n --> a/route.py:15:21", {}),
}


@pytest.mark.parametrize("name", INPUTS)
def test_hostile_input_is_folded_within_its_budget_or_left_alone(name):
    text = INPUTS[name](20_000)
    for ask in ASKS.values():
        result = check_fold(text, Memory(), **ask)
        assert result.compressed or "budget" not in ask or result.reason in ("short", "binary", "already")


@pytest.mark.parametrize("name", FOUND)
def test_what_fuzzing_found_stays_fixed(name):
    text, options = FOUND[name]
    check_fold(text, Memory(), min_tokens=1, **options)


def test_a_command_with_a_long_number_is_read():
    """In a process of its own, so that backtracking without end fails the test rather than hangs it."""
    assert refold("compress", "--command", f"SEED={'1' * 60}x pytest", input=RUN.encode()).stdout.startswith(b"[refold")


def test_a_lone_surrogate_is_named_and_left_alone():
    result = check_fold(f"{RUN}\ud83d", Memory())
    assert (result.reason, result.detail) == ("binary", f"character {len(RUN)} is a lone surrogate")


def test_a_store_that_is_empty_and_false_still_gets_the_original():
    class Sized(Memory):
        def __len__(self):
            return len(self.held)

    assert check_fold(RUN, Sized()).omitted


def test_the_command_restores_hostile_bytes_from_a_document_of_views(store):
    names = ["invalid UTF-8", "encoded surrogates", "our gaps", "unfinished headers", "redraws", "escaped surrogates"]
    originals = [INPUTS[name](20_000) for name in names]
    results = [compress(text, store=store, command="make") for text in originals]
    assert all(result.compressed for result in results)
    unfinished = HEADER.replace("2 lines", "999999999999 lines")
    document = unfinished + "".join(result.text for result in results)
    restored = refold("expand", "-", input=document.encode(errors="surrogateescape"))
    assert restored.stdout == (unfinished + "".join(originals)).encode(errors="surrogateescape")


def test_the_command_reports_invalid_utf8_as_valid_json():
    printed = refold("compress", "--json", input=RUN.encode() + b"error: caf\xe9\n").stdout
    assert "error: caf\udce9" in json.loads(printed.decode())["text"]

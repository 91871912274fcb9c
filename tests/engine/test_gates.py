import json

import pytest
from lines_support import fold, service_log
from support import ROOT, fixture

from refold.engine import compress, tokens, view
from refold.engine.hints import gates

LOG = "\n".join(service_log(300)) + "\n"


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("", {}, "short"),
        ("3 passed\n" * 40, {}, "short"),
        (LOG, {"min_tokens": 10**6}, "short"),
        (LOG, {"protect": True}, "protected"),
        (LOG, {"level": "none"}, "protected"),
        (LOG, {"command": "cat src/app.py", "budget": 100}, "code"),
        (LOG, {"command": "cat expected.txt", "asked": False}, "code"),
        (LOG.encode("utf-16").decode("latin-1"), {}, "binary"),
        (LOG + "\ud800", {}, "binary"),
        (LOG, {"level": "lossless"}, "no-gain"),
    ],
    ids=lambda value: str(value)[:20].encode("ascii", "ignore").decode().replace("\0", ""),
)
def test_a_gate_returns_the_input_with_its_reason(store, text, options, reason):
    result = compress(text, store=store, **options)
    assert (result.text, result.reason, result.compressed, result.id) == (text, reason, False, None)
    assert result.tokens_after == result.tokens_before


def test_nul_bytes_name_utf16():
    assert "UTF-16" in compress(LOG.encode("utf-16").decode("latin-1")).detail


def test_the_size_limit_is_in_bytes(monkeypatch):
    monkeypatch.setattr(gates, "MAX_BYTES", 1000)
    assert compress("é" * 501).reason == "too-large"
    assert compress("é" * 500).reason != "too-large"


def test_too_many_lines_are_turned_away():
    result = compress("\n" * 5_000_001)
    assert (result.reason, result.detail) == ("too-large", "it is over 5,000,000 lines")


def test_a_view_is_never_folded_again_even_inside_json(store):
    shown = compress(LOG, store=store).text
    for holder in (LOG + shown, json.dumps([json.dumps({"out": shown}), LOG])):
        assert compress(holder, store=store).reason == "already"


def test_a_failing_store_lets_the_original_through(store, monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError("disk full")

    monkeypatch.setattr(store, "put", refuse)
    result = compress(LOG, store=store)
    assert (result.text, result.reason) == (LOG, "error")
    assert "disk full" in result.detail and "disk full" in caplog.text


def test_without_a_store_nothing_is_omitted():
    result = compress(LOG + "waiting for the lock to be released\n" * 200, budget=100)
    assert result.compressed and not result.omitted and result.id is None
    assert LOG in result.text and "nothing omitted" in result.text and "expand" not in result.text


@pytest.mark.parametrize("options", [{"level": "hard"}, {"kind": "poem"}, {"budget": 5}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compress(LOG, **options)


def test_the_first_line_counts_the_whole_view(store):
    text = fixture("test/pytest-failures")
    result = compress(text, store=store)
    [found] = view.find(f"before\n{result.text}after\n")
    assert (found.tokens_before, found.tokens_after) == (tokens.count(text), tokens.count(result.text))
    assert (found.start, found.end, found.id) == (7, 7 + len(result.text), result.id)
    assert store.get(result.id) == text.encode()


def test_bytes_that_are_not_utf8_come_back(store):
    data = LOG.encode() + b"ERROR caf\xe9 is closed\n"
    result = compress(data.decode(errors="surrogateescape"), store=store)
    assert "is closed" in result.text and store.get(result.id) == data


def test_our_own_source_and_docs_are_left_alone_without_a_hint():
    files = [
        *ROOT.glob("engine/**/*.py"),
        *ROOT.glob("server/**/*.*"),
        *ROOT.glob("tests/**/*.py"),
        *ROOT.glob("docs/*.md"),
    ]
    files = [path for path in files if path.suffix != ".pyc"]
    assert len(files) > 100
    for path in files:
        text = path.read_text("utf-8")
        numbered = "".join(f"{n:6}\t{line}" for n, line in enumerate(text.splitlines(keepends=True), 1))
        assert not fold(text).compressed and not fold(numbered).compressed, path


def test_a_call_with_a_number_is_not_a_place_in_a_file():
    source = "".join(f"def wait_{n}():\n    clock.advance({n})\n    return clock.now\n\n" for n in range(80))
    assert fold(source).reason == "code"

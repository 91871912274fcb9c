"""What must hold of any call of the engine. The fuzzers and the tests of hostile input share it."""

import hashlib

from refold.engine import compress, tokens, view


class Memory:
    """A store with no database, for a fuzzer's speed."""

    is_shared = False

    def __init__(self):
        self.held = {}

    def identify(self, data, *, masked=None):
        return f"c_{hashlib.sha256(data).hexdigest()[:12]}"

    def put(self, data, *, kind, masked=None):
        self.held[self.identify(data)] = data
        return self.identify(data)

    def get(self, id):
        return self.held[id]


def check_fold(text, store, **options):
    result = compress(text, store=store, **options)
    assert result.reason != "error", result.detail
    if not result.compressed:
        assert result.text == text
        return result
    assert store.get(result.id) == text.encode(errors="surrogateescape")
    found = next(view.find(result.text))
    assert (found.start, found.end, found.id) == (0, len(result.text), result.id)
    assert found.tokens_after == len(tokens.load().encode_ordinary(result.text)) < found.tokens_before
    assert found.tokens_after <= (options.get("budget") or found.tokens_after)
    assert len(result.text) <= (options.get("max_chars") or len(result.text))
    result.text.encode(errors="surrogateescape")  # raises for a view that no command could print
    return result

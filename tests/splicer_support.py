"""Holds the proxy's splicer against the standard library's parser. The tests and the fuzzer share it."""

import json

from refold.server.ways.conversation import spans

INSERTED = '<"é\n\\>'


def check_splicer(body):
    """True if the body is valid, unambiguous JSON. Fails if the splicer reads or edits it wrongly."""
    try:
        expected = [json.loads(body.decode(), parse_constant=int, object_pairs_hook=_without_repeats)]
    except (ValueError, RecursionError):
        expected = []
    try:
        value, texts = spans.parse(body)
        read = [_replaced(value, lambda text: text)]
    except (ValueError, RecursionError):
        read = []
    if read != expected:
        # The two may give up on deep nesting at different depths.
        assert not read and body.count(b"[") + body.count(b"{") > 200
    if not read:
        return False

    patches = []
    for text in texts:
        start, end = (len(text.value[:n].encode(errors="surrogatepass")) for n in _middle(text.value))
        ((start, end, new),) = text.patches([(start, end, INSERTED)])
        patches.append((text.start + start, text.start + end, new))
    assert json.loads(spans.splice(body, patches).decode()) == _replaced(value, _with_insert)
    return True


def _middle(text):
    return len(text) // 3, len(text) - len(text) // 4


def _with_insert(text):
    start, end = _middle(text)
    return text[:start] + INSERTED + text[end:]


def _without_repeats(pairs):
    if len({key for key, _ in pairs}) < len(pairs):
        raise ValueError
    return dict(pairs)


def _replaced(value, change):
    if isinstance(value, dict):
        return {key: _replaced(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [_replaced(child, change) for child in value]
    return change(value.value) if isinstance(value, spans.Text) else value

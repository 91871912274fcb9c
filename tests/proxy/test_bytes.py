"""Nothing outside the spliced spans changes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from proxy_support import ledger, messages, results_of, test_run
from splicer_support import check_splicer

RUN = test_run()
SLOT = "@@"

words = st.sampled_from(['"', "\\", '\\"', "é", "😀", "\n", "/", '"text":"', "NaN", "\u2028", "\x7f"]) | st.text(
    max_size=3
)
texts = st.lists(words, max_size=6).map("".join).filter(lambda text: "@" not in text)
keys = st.sampled_from(["content", "text", "output", "system", 'a"text', "type"]) | texts
values = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


def spell(value, random):
    """As JSON, with whitespace and escapes that no serialiser would choose."""

    def spaced(text):
        return random.choice(["", "", " ", "\r\n", "\t"]) + text + random.choice(["", "", " ", "\n"])

    def character(one):
        if one == "@" or random.random() < 0.7:
            return json.dumps(one, ensure_ascii=False)[1:-1]
        units = one.encode("utf-16-be").hex(" ", 2).split()
        return "\\/" if one == "/" else "".join(f"\\u{random.choice([unit, unit.upper()])}" for unit in units)

    if isinstance(value, dict):
        return spaced("{%s}" % ",".join(f"{spaced(json.dumps(k))}:{spell(v, random)}" for k, v in value.items()))  # noqa: UP031
    if isinstance(value, list):
        return spaced(f"[{','.join(spell(item, random) for item in value)}]")
    return spaced(f'"{"".join(map(character, value))}"' if isinstance(value, str) else json.dumps(value))


@settings(max_examples=40)
@given(values, texts, st.booleans(), st.randoms(use_true_random=True))
def test_only_the_output_is_replaced(rewrite, noise, reminder, as_block, random):
    result = f"Exit code 1\n{SLOT}\n\n<system-reminder>{reminder}</system-reminder>"
    request = messages([{"type": "text", "text": result, "cache_control": noise}] if as_block else result)
    request["messages"][1]["content"].insert(0, {"type": "thinking", "thinking": RUN[:300], "signature": reminder})
    request |= {"system": [{"type": "text", "text": RUN[:300] + reminder}], "metadata": noise}
    before, _, after = spell(request, random).encode().partition(SLOT.encode())
    sent = rewrite(before + spell(RUN, random).strip()[1:-1].encode() + after)
    assert sent.startswith(before) and sent.endswith(after)
    view = json.loads(b'"%s"' % sent[len(before) : -len(after)])
    assert view == results_of(rewrite(messages(RUN)))[0] != RUN


@given(values, st.randoms(use_true_random=True))
def test_valid_json_is_read_and_edited_as_the_standard_parser_would(value, random):
    assert check_splicer(spell({"content": value, "text": json.dumps(json.dumps(value))}, random).encode())


@given(st.lists(st.sampled_from([b'{"text":', b'"text":', b'"', b"\\", b"}", b",", b"NaN", b"a", b"\xff", b"\n"])))
def test_broken_json_is_refused_as_the_standard_parser_would(pieces):
    check_splicer(b'{"text":"' + b"".join(pieces) + b'"}')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"max_tokens": 64', b'"max_tokens": 64, "max_tokens": 65'),
        (b'"type": "tool_result"', b'"type": "tool_result", "\\u0063ontent": "other"'),
        (b'"max_tokens": 64', b'"max_tokens": NaN'),
        (b'"max_tokens": 64', b'"max_tokens": -Infinity'),
        (b'"max_tokens": 64', b'"max_tokens": ' + b"[" * 100_000 + b"]" * 100_000),
        (b"Fix the", b"Fix \xff"),
        (b"Fix the", b"Fix \\x"),
        (b"Fix the", b"Fix \n"),
        (b'{"model"', b'\xef\xbb\xbf{"model"'),
        (b"}]}]}", b"}]}]"),
        (b"}]}]}", b"}]}]} {}"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_invalid_or_ambiguous_json_goes_as_it_came_and_is_a_cache_break(rewrite, store, old, new):
    body = json.dumps(messages(RUN)).encode()
    assert rewrite(body) != body
    broken = body.replace(old, new)
    assert rewrite(broken) == broken
    assert [entry[1] for entry in ledger(store, "pass")] == ["cache-break"]


@pytest.mark.parametrize(
    "body", [b"[]", b"{}", b"7", b'{"messages": 7}', b'{"messages": [7, {"role": [], "content": {}}]}']
)
def test_json_of_another_shape_goes_as_it_came(rewrite, store, body):
    for path in ("/v1/messages", "/chat/completions", "/responses"):
        assert rewrite(body, path) == body
    assert ledger(store, "pass") == []

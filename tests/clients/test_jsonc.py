import json

from hypothesis import given
from hypothesis import strategies as st

from refold.server.install import jsonc

words = st.text('a/*,"\\{]: é', max_size=4)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
gaps = st.sampled_from(["", " ", "\n  ", ' // "note", }\n', " /* note ] */ ", "\n// note\n"])


@st.composite
def documents(draw):
    def written(value):
        if isinstance(value, dict):
            members = [f"{json.dumps(key)}:{draw(gaps)}{written(inner)}" for key, inner in value.items()]
        elif isinstance(value, list):
            members = [written(inner) for inner in value]
        else:
            return json.dumps(value)
        body = ",".join(draw(gaps) + member + draw(gaps) for member in members)
        body += ("," if members and draw(st.booleans()) else "") + draw(gaps)
        return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"

    data = draw(st.dictionaries(words, values, max_size=4))
    return data, draw(gaps) + written(data) + draw(gaps)


@given(documents(), values)
def test_adding_and_removing_a_key_keeps_the_data_and_the_comments(document, value):
    data, text = document
    assert jsonc.loads(text) == data
    added = jsonc.put(text, ("new",), value)
    assert jsonc.loads(added) == data | {"new": value}
    removed = jsonc.delete(added, ("new",))
    assert "".join(removed.split()) == "".join(text.split()) and jsonc.loads(removed) == data


@given(documents(), values)
def test_any_member_can_be_replaced_deleted_or_extended(document, value):
    data, text = document
    for key, old in data.items():
        assert jsonc.loads(jsonc.put(text, (key,), value)) == data | {key: value}
        assert jsonc.loads(jsonc.delete(text, (key,))) == {other: data[other] for other in data if other != key}
        if isinstance(old, list):
            assert jsonc.loads(jsonc.put(text, (key, len(old)), value)) == data | {key: [*old, value]}
            assert jsonc.loads(jsonc.delete(text, (key, 0))) == data | {key: old[1:]}

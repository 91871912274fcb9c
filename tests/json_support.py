"""Awkward and ordinary JSON for tests. In strategies a number is the bytes of its spelling, as in the engine."""

import json
import re
from random import Random

from hypothesis import strategies as st

from refold.engine import compress
from refold.engine.formats import table

AWKWARD = [
    *["", " ", "a", "b", "a.b", "a,b", 'say "hi"', "two\nlines", "\\N", '"\\N"', "1", "1.0", "true", "null", "+", "+2"],
    *["[0]", "[2]{a:int}", "{}", "@0", "@a=[0:x]", "$key", "#", "a=b", "a:int", "… 3 records", " x", "x ", "\r", "\0"],
    *["é", "\u2028", "\ud800", "C:\\tmp", "0×3", "a value that is long enough to be worth a place in a legend, twice"],
]
NUMBERS = [b"0", b"-0", b"1", b"1.0", b"1e3", b"1E+400", b"1853204417730044427", b"0.10000000000000000555", b"NaN"]

# The table reserves two sequences around U+FFFF. Input that holds one is reverted, which has its own test.
texts = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\uffff"), max_size=6)
keys = st.sampled_from(["a", "b", "c"]) | texts
scalars = st.none() | st.booleans() | st.sampled_from(NUMBERS) | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4), max_leaves=10
)


def similar(random, depth=0):
    """A maker of values that share a shape, with the odd one out: what sends a table down its rarer paths."""
    plain = [*AWKWARD, *NUMBERS, None, True, False, [], {}, [b"1"], {"a": None}]
    form = random.choice(["object"] if depth == 0 else ["pool"] * (2 * depth) + ["object", "array", "keyed"])
    odd = random.choice([0, 0, 0.05, 0.5]) if depth else 0
    pool = random.sample(random.choice([plain, AWKWARD, NUMBERS]), random.choice([1, 1, 2, 8]))
    lengths = random.choice([[1], [2], [0, 1, 5], [2] * 15 + [3]])
    names = random.sample(AWKWARD, random.randint(1, 5)) if form == "object" else []
    members = {name: (similar(random, depth + 1), random.choice([1, 1, 0.95, 0.5, 0.05])) for name in names}
    item = similar(random, 0 if depth < 2 and random.random() < 0.4 else depth + 1) if form in ("array", "keyed") else 0

    def make(level=0):
        if random.random() < odd or level > 5:
            return random.choice(plain)
        if form == "object":
            return {name: maker(level + 1) for name, (maker, share) in members.items() if random.random() < share}
        if form == "array":
            return [item(level + 1) for _ in range(random.choice(lengths))]
        if form == "keyed":
            return {name: item(level + 1) for name in random.sample(AWKWARD, random.choice(lengths))}
        return random.choice(pool)

    return make


def fold(store, data, **options):
    """The result for a text, or for a value as a command would print it."""
    text = data if isinstance(data, str) else json.dumps(data, indent=2)
    result = compress(text, store=store, **{"command": "curl localhost", **options})
    assert result.reason != "error", result.detail
    return result


def shown(result):
    """The records of the first table in a view."""
    lines = result.text.split("\n")
    return table.decode(lines, next(i for i, line in enumerate(lines) if re.match(r"\[\d+\]\{", line)))[0]


def indices(result):
    return [int(record["#"]) for record in shown(result)]


def orders(count, **changes):
    """Ordinary records. `at_7={...}` changes the eighth."""
    chance = Random(1)
    records = [
        {
            "id": f"ord_{chance.getrandbits(48):012x}",
            "state": chance.choice(["paid", "shipped"]),
            "cents": chance.randint(1000, 5000),
            "http": {"status": 200},
            "ok": True,
            "error": None,
            "message": f"order {number} accepted",
        }
        for number in range(count)
    ]
    for place, change in changes.items():
        records[int(place.removeprefix("at_"))].update(change)
    return records


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)

"""Strategies for awkward JSON. A number is the bytes of its spelling, as the engine holds it."""

from hypothesis import strategies as st

AWKWARD = [
    *["", " ", "a", "b", "a.b", "a,b", 'say "hi"', "two\nlines", "\\N", '"\\N"', "1", "1.0", "true", "null", "+", "+2"],
    *["[0]", "[2]{a:int}", "{}", "@0", "@a=[0:x]", "$key", "#", "a=b", "a:int", "… 3 records", " x", "x ", "\r", "\0"],
    *["é", "\u2028", "\ud800", "C:\\tmp", "0×3", "a value that is long enough to be worth a place in a legend, twice"],
]
NUMBERS = [b"0", b"-0", b"1", b"1.0", b"1e3", b"1E+400", b"1853204417730044427", b"0.10000000000000000555", b"NaN"]

texts = st.sampled_from(AWKWARD) | st.text(max_size=6)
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

"""Views that leave out what was shown before, overlong hits, and JSON that a client has cut."""

import json
import re
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refold.engine import compress, view
from refold.engine.document import Bid, Fold, Format
from refold.engine.earlier import blocks, hits, shown
from refold.engine.formats import registry
from refold.engine.options import Earlier

STRETCHES = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 15), st.sampled_from("+- ")), min_size=1, max_size=6)


def lines_of(stretches):
    return [
        f"{sign}total_{n} = price_of(order, {n}) + shipping({n})"
        for at, size, sign in stretches
        for n in range(at, at + size)
    ]


def with_gaps(body, *arguments, **options):
    fold, sources = blocks.fold(Fold.whole(body), *arguments, **options)
    return fold.body, sources


@given(STRETCHES, STRETCHES)
def test_a_gap_cites_the_lines_that_it_covers_and_its_words_are_true_of_them(old, new):
    seen, original = "\n".join(line[1:] for line in lines_of(old)), ["@@ -1 +1 @@", *lines_of(new)]
    text, restored = "\n".join([*original, ""]), []
    for line in with_gaps(text, [Earlier(shown.of(seen), "Read")], is_run=False)[0].splitlines():
        for first, last in view.cited_lines(line):
            covered, sign = (
                original[first - 1 : last],
                {"added": "+", "removed": "-", "unchanged": " "}[line.split()[2]],
            )
            assert len(covered) == int(line.split()[1]) and {each[0] for each in covered} == {sign}
            assert "\n".join(each[1:] for each in [restored[-1], *covered]) in seen
            restored += covered
        restored += [] if view.cited_lines(line) else [line]
    assert restored == original


def test_a_run_keeps_its_trouble_its_verdict_and_its_own_gaps():
    steps = [f"step {n} of the job prepares another part of the release" for n in range(30)]
    kept = ["error: disk 3 is full", "… lines 1-40", "exit status 2"]
    text = "\n".join([*steps[:10], kept[0], *steps[10:20], kept[1], *steps[20:], kept[2], ""])
    body, _ = with_gaps(text, [Earlier(shown.of(text), "`job`")], is_run=True)
    assert set(kept) < set(body.splitlines()) and len(body) < len(text) / 2


def test_a_format_can_compare_itself_with_an_earlier_output(store, monkeypatch):
    @dataclass
    class Page:
        body: str
        kind = "page"

        def fold(self, level, budget):
            return Fold(self.body, omitted=True)

        def follows(self, earlier):
            return earlier.kind == "page"

        def against(self, id, fetch):
            return Page(f"was {fetch(id).decode()}\n")

    monkeypatch.setattr(registry, "FORMATS", [Format(None, lambda _: Bid.SYNTAX, lambda source: Page(source.text))])
    earlier = [Earlier(shown.of(""), "a click", store.put(b"empty", kind="page"), "page")]
    result = compress("button\n" * 400, store=store, earlier=earlier)
    assert result.text.endswith("]\nwas empty\n") and result.refers == (0,)


MINIFIED = "".join(f"var a{n}={n};" for n in range(900))
HITS = (
    f"src/cart.js:3:chargeCard(order)\ndist/app.js:1:{MINIFIED}chargeCard(x){MINIFIED}\nsrc/tax.js:9:chargeCard(tax)\n"
)


@pytest.mark.parametrize("known", [{"command": r"rg -n -g '*.js' 'refund|chargeCard\('"}, {"sought": "charge.*x"}])
def test_an_overlong_hit_keeps_what_stands_around_its_match(store, known):
    text = compress(HITS, store=store, asked=False, **known).text
    assert len(text) < 800 and "a899=899;chargeCard(x)var a0=0;" in text and "dist/app.js:1:var a0=0;" in text
    cut = sum(map(int, re.findall(r"\[… (\d+) characters, line 2\]", text)))
    assert len(re.sub(r"\[….*?\]", "", text.partition("\n")[2])) + cut == len(HITS)


@pytest.mark.parametrize(
    "known", [{"level": "safe"}, {"asked": False, "level": "lossless"}, {"asked": False, "command": "rg -n elsewhere"}]
)
def test_an_overlong_hit_is_otherwise_left_whole(store, known):
    assert MINIFIED in compress(HITS, store=store, **{"command": "rg -n chargeCard"} | known).text


def test_json_that_a_client_has_cut_loses_only_its_layout(store):
    whole = json.dumps([{"id": n, "name": f"a: {n}", "tags": [], "owner": {"on": True}} for n in range(200)], indent=2)
    text = f"{whole[:3000]}…900 tokens truncated…{whole[-3000:]}"
    result = compress(text, store=store, command="gh api repos", asked=False)
    assert result.kind == "json" and result.tokens_after < 0.7 * result.tokens_before and '"a: 5"' in result.text
    assert "".join(result.text.partition("\n")[2].split()) == "".join(text.split())


@given(st.dictionaries(st.integers(1, 300), st.integers(0, 40), min_size=1, max_size=80))
def test_the_hits_that_are_called_repeats_are_the_ones_left_out_and_have_that_text(found):
    texts = {number: f"total = price_of(order, {n}) + shipping(order)" for number, n in sorted(found.items())}
    text, restored = "src/cart.py\n" + "".join(f"{number}:{line}\n" for number, line in texts.items()), {}
    for line in hits.fold(Fold.whole(text)).body.splitlines()[1:]:
        if not line.startswith(view.GAP):
            numbers, last = line.split(":")
        restored |= dict.fromkeys(map(int, re.findall(r"\d+", line if line.startswith(view.GAP) else numbers)), last)
    assert restored == texts

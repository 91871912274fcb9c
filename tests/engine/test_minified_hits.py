"""A search's hit in a minified file is cut around the match."""

import re

import pytest
from engine_support import Memory, check_fold

from refold.engine import compress

CODE = "".join(f"function f{n}(a){{return a+{n}}};" for n in range(400))
LINE = f"{CODE}price(o.weight_kg*9);{CODE}"
HITS = "".join(f"src/rate.py:{n}:total = order.weight_kg * {n}\n" for n in range(1, 5)) + f"dist/app.js:1:{LINE}\n"


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn weight_kg .",
        "cd shop && rg -n -g '*.js' -C 0 -i 'WEIGHT_k.?\\b'",
        "git grep -n -e nothing -e 'o\\.weight_(kg|lb)'",
        "find . | xargs grep -n 'absent\\|weight_kg'",
        None,
    ],
)
def test_the_match_shows_with_its_surroundings(command):
    result = check_fold(HITS, Memory(), command=command)
    assert result.omitted and result.tokens_after < 300 and "4:total = order.weight_kg * 4" in result.text
    before, kept, after = re.search(
        r"app.js:1:(.{100})\[….*?5\](.*)\[… (\d+) characters, line 5\]", result.text
    ).groups()
    assert "price(o.weight_kg*9)" in kept and LINE.startswith(before) and LINE[: -int(after)].endswith(kept)


def test_a_hit_in_one_file_needs_no_name():
    assert "price(o.weight_kg*9)" in (view := check_fold(LINE, Memory(), command="grep price app.js").text)
    assert len(view) < 500


def test_matches_that_are_not_shown_are_counted():
    view = check_fold(f"app.js:1:{'x'.join([CODE] * 12)}\n", Memory(), command="grep -Hn f77 app.js").text
    assert view.count("f77(") == 4 and "[8 more of the matches are in the gaps]" in view


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HITS, {"level": "lossless", "command": "grep -rn weight_kg ."}),
        (HITS, {"command": "grep -rn 'w[a-z]+_[a-z]{2}[*]9zz' ."}),
        (f"dist/app.js:1:{LINE}\n", {}),
        (f"docs/rates.md:3:{'A long paragraph on weight. ' * 50}\n", {"command": "grep -rn long ."}),
    ],
    ids=["lossless", "no match found", "no pattern known", "prose"],
)
def test_a_line_stays_whole(text, options):
    assert text.splitlines()[-1].split(":", 2)[2] in compress(text, store=Memory(), **options).text

import json
import os
import subprocess
import sys

import pytest
from engine_support import Memory
from hypothesis import given, settings
from hypothesis import strategies as st
from lines_support import assert_accounts_for_every_line, build_log, fold, passing_tests, service_log, spelled_out
from support import FIXTURES, ROOT, fixture

from refold.engine import compress, terminal, tokens, view
from refold.engine.document import Source
from refold.engine.formats import lines

FAMILIES = ["test", "build", "lint", "install", "log", "ci"]
BACKGROUNDS = {"pytest -v": passing_tests, "docker logs api": service_log, "cargo build": build_log}
FAILURES = [
    ["ERROR could not write block 8812: No space left on device"],
    ["src/io.c:41:9: error: 'fd' undeclared", "   41 |   close(fd);", "      |         ^~"],
    ["Traceback (most recent call last):", '  File "app/sync.py", line 12, in run', "    go()", "KeyError: 'eu'"],
    ["  1) totals a basket", "     expected: 1050", "          got: 1049"],
    ["panic: assignment to entry in nil map"],
    ["Segmentation fault (core dumped)"],
    ["Fehler: Datei nicht gefunden"],
]
REAL_LINES = sorted(
    {
        line
        for name in ("test/pytest-failures", "test/jest-colour", "test/node-tap", "build/gxx-templates", "lint/ruff")
        for line in fixture(name).split("\n")
    }
    | {line for failure in FAILURES for line in failure}
    | {"", " ", "\t", "a\rb", "\u2028", "E", "_ x _"}
)
shuffled_output = st.lists(st.tuples(st.sampled_from(REAL_LINES), st.sampled_from([1, 1, 1, 2, 30])), max_size=60).map(
    lambda pairs: "".join(f"{line}\n" * times for line, times in pairs)
)


@given(
    st.sampled_from(sorted(BACKGROUNDS)),
    st.sampled_from(FAILURES),
    st.integers(0, 200),
    st.sampled_from(["safe", "aggressive"]),
    st.booleans(),
)
@settings(max_examples=80)
def test_a_planted_failure_survives_at_any_position(command, failure, position, level, hinted):
    output = BACKGROUNDS[command](200, position)
    output[position:position] = failure
    shown = fold(output, level=level, command=command if hinted else None).text
    assert all(line in shown for line in failure if not line.startswith("Traceback"))


@given(shuffled_output, st.sampled_from(["safe", "aggressive"]), st.sampled_from(["test", "build", "log", "ci"]))
@settings(max_examples=100)
def test_a_view_is_smaller_in_order_and_leads_back(text, level, kind):
    store = Memory()
    result = compress(text, store=store, level=level, kind=kind, min_tokens=0)
    assert result.reason != "error", result.detail
    if result.compressed:
        assert tokens.count(result.text) == result.tokens_after < tokens.count(text)
        assert store.get(result.id) == text.encode()
        assert_accounts_for_every_line(text, result.text)
    else:
        assert result.text == text


@given(shuffled_output, st.integers(60, 400))
@settings(max_examples=40)
def test_no_view_exceeds_its_budget(text, budget):
    assert tokens.count(fold(text, kind="test", budget=budget).text) <= budget


@pytest.mark.parametrize(
    "path",
    [path for family in FAMILIES for path in sorted(FIXTURES.glob(f"{family}/*.txt"))],
    ids=lambda path: path.stem,
)
def test_a_view_of_real_output_accounts_for_every_line(path):
    text, kind = path.read_bytes().decode(errors="replace"), path.parent.name
    layout = lines.of(Source(text, kind=kind)).fold("aggressive", None)
    assert_accounts_for_every_line(text, view.write(kind, layout.body, before=1, id=None, omitted=layout.omitted)[0])
    original = terminal.resolve(text).split("\n")
    for line, place in zip(spelled_out(layout.body).split("\n")[:-1], layout.places, strict=True):
        assert line.partition(f"[{view.GAP}")[0] in original[place - 1] if place else line.startswith(view.GAP)


def test_views_do_not_depend_on_the_process():
    """The snapshots were written by another process, with another seed for its hashes."""
    names = [path.with_suffix("") for path in sorted(FIXTURES.glob("*/*.txt"))[::8]]
    program = (
        "import json, sys; from engine_support import Memory; from refold.engine import compress\n"
        "for name in sys.argv[1:]:\n"
        "    label, text = json.load(open(name + '.json', 'rb')), open(name + '.txt', 'rb').read()\n"
        "    hints = {key: label.get(key) for key in ('command', 'exit_code')}\n"
        "    result = compress(text.decode(errors='surrogateescape'), store=Memory(), **hints)\n"
        "    print(json.dumps(result.text if result.compressed else None))"
    )
    env = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONPATH": str(ROOT / "tests")}
    run = subprocess.run([sys.executable, "-c", program, *names], env=env, capture_output=True, check=True)
    folded = {name: shown for name, shown in zip(names, map(json.loads, run.stdout.splitlines()), strict=True) if shown}
    assert len(folded) > 20
    for name, shown in folded.items():
        assert shown.encode(errors="surrogateescape") == name.with_suffix(".view").read_bytes()

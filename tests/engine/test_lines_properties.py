import os
import subprocess
import sys

import pytest
from engine_support import Memory
from hypothesis import given, settings
from hypothesis import strategies as st
from lines_support import assert_accounts_for_every_line, build_log, fold, passing_tests, service_log
from support import FIXTURES, fixture

from refold.engine import compress, tokens

FAMILIES = ["test", "build", "lint", "install", "log"]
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
@settings(max_examples=200)
def test_a_planted_failure_survives_at_any_position(command, failure, position, level, hinted):
    lines = BACKGROUNDS[command](200, position)
    lines[position:position] = failure
    shown = fold(lines, level=level, command=command if hinted else None).text
    assert all(line in shown for line in failure if not line.startswith("Traceback"))


@given(shuffled_output, st.sampled_from(["safe", "aggressive"]), st.sampled_from(["test", "build", "log", "ci"]))
@settings(max_examples=300)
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
def test_no_view_exceeds_its_budget(text, budget):
    assert tokens.count(fold(text, kind="test", budget=budget).text) <= budget


@pytest.mark.parametrize(
    "path",
    [path for family in FAMILIES for path in sorted(FIXTURES.glob(f"{family}/*.txt"))],
    ids=lambda path: path.stem,
)
def test_a_view_of_real_output_accounts_for_every_line(path):
    text = path.read_bytes().decode(errors="replace")
    result = fold(text, kind=path.parent.name)
    if result.compressed and result.kind != "ci":
        assert_accounts_for_every_line(text, result.text)


def test_views_do_not_depend_on_the_process():
    program = (
        "import sys, pathlib; from refold.engine import compress; from refold.store import Store\n"
        "for path in sorted(pathlib.Path(sys.argv[1]).glob('*/*.txt')):\n"
        "    print(ascii(compress(path.read_bytes().decode(errors='replace'), store=Store()).text))"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", program, FIXTURES],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        )
        for seed in ("1", "2")
    ]
    assert runs[0].stdout == runs[1].stdout and runs[0].stdout.count(b"[refold ") > 20

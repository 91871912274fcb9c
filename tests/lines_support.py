"""Generated output, and checks that hold for every view of line output."""

import random
import re

from engine_support import Memory

from refold.engine import compress, terminal, view

WORDS = ["order", "invoice", "refund", "ledger", "cart", "coupon", "wallet", "parcel", "depot", "route", "tariff"]


def fold(lines, **options):
    text = lines if isinstance(lines, str) else "\n".join(lines) + "\n"
    result = compress(text, store=Memory(), **options)
    assert result.reason != "error", result.detail
    return result


def name(rng):
    return "_".join(rng.sample(WORDS, 3))


def passing_tests(count, seed=0):
    rng = random.Random(seed)
    return [f"tests/test_{rng.choice(WORDS)}.py::test_{name(rng)} PASSED [{n * 100 // count:3}%]" for n in range(count)]


def service_log(count, seed=0):
    rng = random.Random(seed)
    return [
        f"2026-03-01 10:{n // 60 % 60:02}:{n % 60:02} INFO served GET /orders/{rng.randrange(10**5)}"
        f" status=200 took={rng.randrange(10, 60)}ms cache=hit"
        for n in range(count)
    ]


def build_log(count, seed=0):
    rng = random.Random(seed)
    return [f"   Compiling {rng.choice(WORDS)}-{rng.choice(WORDS)} v1.{rng.randrange(20)}.0" for _ in range(count)]


def spelled_out(shown):
    """The view, with the folder that it states once put back into each path."""
    stated = re.search(rf"(?m)^{re.escape(view.folder(''))}(.*)$", shown)
    return shown.replace(view.FOLDER, stated[1]) if stated else shown


STAMP = r"(?:[^\t]+\t[^\t]+\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?"
ONLY_A_LEAD = re.compile(r"\s*|(?:_ ){9,}_?|[│├└─ ]*|==\d+==\s*|\s*\[[A-Za-z]+\]\s*|npm (?:error|warn)|\S+(?::| +\|) *")


def assert_accounts_for_every_line(text, shown):
    """Each line of the original is shown in its place, is blank but for a prefix or a rule, or lies in a gap."""
    lines, shown = terminal.resolve(text).split("\n"), spelled_out(shown)
    if f"{view.GAP} each line's timestamp" in shown:
        lines = [re.sub(f"^{STAMP}", "", line) for line in lines]
    blank = list(map(ONLY_A_LEAD.fullmatch, lines))
    position = 0
    for line in shown.split("\n")[1:-1]:
        if line.startswith(view.GAP):
            for first, last in view.cited_lines(line):
                assert all(blank[position : first - 1]) and first > position, line
                assert "nothing omitted" not in shown.partition("\n")[0]
                position = last
            continue
        start = line.partition(f"[{view.GAP}")[0].rstrip()
        while start and blank[position] and not lines[position].startswith(start):
            position += 1
        assert lines[position].startswith(start), (line, lines[position])
        position += bool(start) or not lines[position].strip()
    assert all(blank[position:])

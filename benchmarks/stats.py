"""How long reports take on a full ledger, and what recording adds to a call.

python benchmarks/stats.py [ROWS] [DAYS]
"""

import random
import subprocess
import sys
import time
from functools import partial
from itertools import islice

from timing import percentile, print_table, sample, scratch_home

from refold.engine import Options
from refold.engine.parts.slices import Slice
from refold.server import settings
from refold.server.reports.dashboard import data
from refold.server.service import Service
from refold.store import ledger
from refold.store.ledger import DAY, Entry

SOURCES = ["hook"] * 4 + ["run", "proxy", "tool", "wrap", "board"]
KINDS = ["test", "build", "lint", "install", "log", "ci", "json", "diff", "listing"]
ACTIONS = ["pass"] * 12 + ["fold"] * 6 + ["expand", "replay"]


def entries(rows, days):
    """Ten projects, 200 commands and 20 groups, mixed at random: far more varied than real use."""
    chance, now = random.Random(1), time.time_ns() // 1_000_000
    for number in range(rows):
        action, command = chance.choice(ACTIONS), int(200 ** chance.random())
        before = chance.randrange(300, 30_000)
        yield Entry(
            moment=now - (rows - number) * days * DAY // rows,
            project=f"/home/dev/project-{int(11 ** chance.random())}",
            group=f"group-{number * 20 // rows}",
            source=chance.choice(SOURCES),
            action=action,
            kind=KINDS[command % len(KINDS)],
            before=0 if action == "expand" else before,
            after=before if action == "pass" else before // 10,
            reason=chance.choice(["short", "short", "code", "no-gain"]) if action == "pass" else "",
            command=f"program-{command}",
            original=f"c_{chance.getrandbits(48):012x}" if action == "fold" else None,
        )


def command(*arguments):
    return partial(subprocess.run, [sys.executable, "-m", "refold.server", *arguments], check=True, capture_output=True)


def main(rows=1_000_000, days=365):
    with scratch_home() as home:
        service, source = Service(settings.load()), entries(rows, days)
        while batch := list(islice(source, 20_000)):
            ledger.append(service.store.db, batch)
        id = service.fold("".join(f"test_{n} PASSED\n" for n in range(2000)), "run", Options(command="pytest")).id
        timed = {
            "refold stats": (command("stats"), 7),
            "refold stats --json --since 30d": (command("stats", "--json", "--since", "30d"), 7),
            "refold stats --project": (command("stats", "--project", "/home/dev/project-1"), 7),
            "refold compare": (command("compare", "group-1", "group-2"), 7),
            "dashboard, 7 days": (partial(data.overview, service, {"period": "7d"}), 7),
            "dashboard, all time": (partial(data.overview, service, {"period": "all"}), 7),
            "short text, not recorded": (partial(service.preview, "ok", "hook", Options(command="ls")), 1000),
            "short text, recorded": (partial(service.fold, "ok", "hook", Options(command="ls")), 1000),
            "expand 100 lines, recorded": (partial(service.expand, id, Slice(lines="1-100")), 1000),
        }
        print(f"{rows:,} entries over {days} days, {(home / 'refold.db').stat().st_size / 1e6:.0f} MB")
        times = ((name, sample(work, repeats)) for name, (work, repeats) in timed.items())
        figures = ([name, 1000 * percentile(t, 50), 1000 * percentile(t, 99)] for name, t in times)
        print_table(["", "p50 ms", "p99 ms"], figures)
        service.flush()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

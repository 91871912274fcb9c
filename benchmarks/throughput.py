"""Warm `compress`, with exact counts and the store write, by family. Each case is timed once.

A peer is a command that takes CORPUS OUT and writes OUT/times.json: seconds for each "FAMILY/NAME".
"""

import argparse
import json
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from timing import ROOT, print_table, scratch_home, seconds

from refold.engine import compress
from refold.server.bench import cases
from refold.server.service import Service
from refold.server.settings import Settings
from refold.store import Store

# Made up, so that no case has been seen before it is timed.
WARM_UP = [
    json.dumps([{"id": n, "state": "ok"} for n in range(200)], indent=1),
    "".join(f"src/a.py:{n}:x = {n}\n" for n in range(200)),
    "".join(f"2020-01-01 00:00:{n % 60:02} {'INFO' if n % 9 else 'ERROR'} job {n}\n" for n in range(200)),
    "--- a/a.py\n+++ b/a.py\n@@ -1,200 +1,201 @@\n" + "".join(f" x = {n}\n" for n in range(200)) + "+y = 0\n",
]


def time_refold(corpus: list[cases.Case], store: Store) -> dict[str, float]:
    def fold(text: str, **hints: object) -> int:
        result = compress(text, store=store, **hints)
        if result.reason == "error":
            sys.exit(f"refold failed: {result.detail}")
        return result.tokens_after  # a gate may have put off the count

    Service(Settings(store.home, store.home, ""), store).warm_up().join()
    for text in WARM_UP:
        fold(text, command="warm")
    return {case.name: seconds(partial(fold, case.text, **case.hints)) for case in corpus}


def time_peer(command: str, corpus: Path, out: Path) -> dict[str, float]:
    subprocess.run([*shlex.split(command), corpus, out], check=True, stdout=sys.stderr)
    return json.loads((out / "times.json").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=ROOT / "fixtures")
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--families", help="comma-separated (default: all)")
    args = parser.parse_args()

    families: dict[str, list[cases.Case]] = {}
    for case in cases.find(args.corpus):
        family = case.name.partition("/")[0]
        if not args.families or family in args.families.split(","):
            families.setdefault(family, []).append(case)
    corpus = [case for members in families.values() for case in members]
    if not corpus:
        sys.exit(f"no such cases in {args.corpus}")
    with scratch_home() as home:
        runs = [time_refold(corpus, Store(home))]
        if args.peer:
            runs.append(time_peer(args.peer, args.corpus, home / "peer"))

    rows = []
    for family, members in (families | {"all": corpus}).items():
        megabytes = sum(len(case.text.encode(errors="surrogateescape")) for case in members) / 1e6
        times = [[run[case.name] for case in members] for run in runs]
        figures = [figure for spent in times for figure in (megabytes / sum(spent), median(spent) * 1000)]
        rows.append([family, len(members), megabytes, *figures, *([figures[0] / figures[2]] if args.peer else [])])
    peer = ["peer MB/s", "peer median ms", "times as fast"] if args.peer else []
    print_table(["family", "cases", "MB", "MB/s", "median ms", *peer], rows)


if __name__ == "__main__":
    main()

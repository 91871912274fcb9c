"""Measure savings on saved outputs, and check each view. Exits with 1 if a check fails.

A label (NAME.json beside NAME.txt) gives the command and the facts that the view must keep.
Your store and ledger are not touched.
"""

import json
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from refold.engine import tokens
from refold.engine.view import plural
from refold.server import printing
from refold.server.settings import Settings, UserError
from refold.store import Store
from .. import figures, flags, results

_SUMMED = ("tokens_before", "tokens_after", "facts", "facts_kept", "lossless", "reverted")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: fixtures)")
    flags.add_settings_flags(parser, "level", "min_tokens")
    parser.add_argument("--no-hints", action="store_true", help="ignore the labels' commands and exit codes")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace, settings: Settings) -> int:
    if not args.paths and not Path("fixtures").is_dir():
        raise UserError("name the files or folders to measure: there is no fixtures folder here")
    rows = _measure(args.paths or [Path("fixtures")], settings, hints=not args.no_hints)
    if not rows:
        raise UserError("there are no files to measure")
    total = {name: sum(row[name] for row in rows) for name in _SUMMED}
    failed = sum(1 for row in rows if row["faults"])
    if args.json:
        print(json.dumps({"files": rows, "total": total, "failed": failed, "tokenizer": tokens.LABEL}))
    else:
        _print(rows, total)
        print(f"Tokens are {tokens.LABEL}. {failed} of {plural(len(rows), 'file')} failed a check.")
    return 1 if failed else 0


def _measure(paths: list[Path], settings: Settings, *, hints: bool) -> list[dict[str, Any]]:
    from refold.server.bench import cases

    rows = []
    with tempfile.TemporaryDirectory(prefix="refold-bench-") as home, closing((store := Store(home)).db):
        for case in (case for path in paths for case in cases.find(path)):
            options = {"level": settings.level, "min_tokens": settings.min_tokens, **(case.hints if hints else {})}
            outcome = cases.check(case, store, **options)
            rows.append(
                {
                    "name": case.name,
                    **results.summary(outcome.result),
                    "facts": len(case.evidence),
                    "facts_kept": len(case.evidence) - len(outcome.lost),
                    "round_trip": outcome.came_back,
                    "lossless": outcome.result.lossless,
                    "reverted": outcome.result.reverted,
                    "faults": outcome.faults,
                }
            )
    return rows


def _print(rows: list[dict[str, Any]], total: dict[str, Any]) -> None:
    summary = {"name": "total", "kind": "", "reason": None, "round_trip": all(row["round_trip"] for row in rows)}
    header = ("file", "kind", "tokens", "shown", "saved", "facts", "round trip", "lossless", "reverted")
    print(figures.table(header, map(_cells, [*rows, summary | total])))
    for row in rows:
        for fault in row["faults"]:
            print(printing.one_line(f"FAILED: {row['name']}: {fault}"))


def _cells(row: dict[str, Any]) -> list[str | int]:
    sizes = row["tokens_before"], row["tokens_after"]
    kind = f"as is: {row['reason']}" if row["reason"] else row["kind"]
    kept = f"{row['facts_kept']}/{row['facts']}" if row["facts"] else "-"
    checks = kept, "ok" if row["round_trip"] else "FAILED", row["lossless"], row["reverted"]
    return [row["name"], kind, *sizes, results.saved(*sizes), *checks]

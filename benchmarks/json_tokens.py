"""Tokens of lossless JSON views beside compact JSON and TOON: python benchmarks/json_tokens.py [FOLDER]

Needs `pip install toon-format`. A view's count includes its first line and any text around the JSON.
The other two are given the JSON alone, a stream as one array, and each string as it is.
"""

import argparse
import json
from pathlib import Path

import toon_format
from timing import ROOT, print_table, scratch_home

from refold.engine import compress, tokens
from refold.engine.formats.json import parse_any
from refold.engine.formats.table.cells import compact
from refold.store import Store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "fixtures" / "json", help="of NAME.txt files")
    rows = []
    with scratch_home() as home:
        store = Store(home)
        for path in sorted(parser.parse_args().folder.glob("*.txt")):
            text = path.read_bytes().decode(errors="surrogateescape")
            if parsed := parse_any(text):
                minified = compact(parsed.root)
                view = compress(text, store=store, level="lossless", kind="json")
                others = tokens.count(minified), tokens.count(toon_format.encode(json.loads(minified)))
                rows.append((path.stem, view.tokens_before, *others, view.tokens_after))
        store.db.close()
    totals = [sum(row[column] for row in rows) for column in range(1, 5)]
    print_table(("file", "original", "compact JSON", "TOON", "refold"), [*rows, ("all", *totals)])


if __name__ == "__main__":
    main()

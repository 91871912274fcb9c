"""Tokens of lossless JSON views beside compact JSON and TOON: python benchmarks/json_tokens.py [FOLDER]

Needs `pip install toon-format`. A view's count includes its first line and any text around the JSON.
The other two are given the JSON alone, a stream as one array, and each string as it is.
"""

import argparse
import json
from collections.abc import Iterator
from operator import add
from pathlib import Path

import toon_format
from timing import ROOT, print_table, scratch_home

from refold.engine import compress, tokens
from refold.engine.formats.json import parse_any
from refold.engine.formats.table.cells import compact
from refold.store import Store


def rows(folder: Path, store: Store) -> Iterator[list[object]]:
    totals = [0] * 4
    for path in sorted(folder.glob("*.txt")):
        text = path.read_bytes().decode(errors="surrogateescape")
        if parsed := parse_any(text):
            minified = compact(parsed.root)
            view = compress(text, store=store, level="lossless", kind="json")
            others = tokens.count(minified), tokens.count(toon_format.encode(json.loads(minified)))
            counts = [view.tokens_before, *others, view.tokens_after]
            totals = list(map(add, totals, counts))
            yield [path.stem, *counts]
    yield ["all", *totals]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "fixtures" / "json", help="of NAME.txt files")
    with scratch_home() as home:
        found = rows(parser.parse_args().folder, store := Store(home))
        print_table(("file", "original", "compact JSON", "TOON", "refold"), found)
        store.db.close()


if __name__ == "__main__":
    main()

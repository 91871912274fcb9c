"""Each feature through each interface, at each size, on repetitive and on distinct input.

Servers are warm; `cli` and `run` start a process for each call. No call's input has been seen before.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from itertools import product
from statistics import median
from typing import NamedTuple

import inputs
from interfaces import INTERFACES, Interface
from memory import Peak
from timing import print_table, scratch_home

from refold.engine import view
from refold.server import settings
from refold.server.service import Service

# The smallest is over 1,000 tokens, since a shorter log passes through.
SIZES = {"5KB": 5_000, "100KB": 100_000, "5MB": 5_000_000, "50MB": 50_000_000}
FEATURES = ["lines", "json", "diff", "listing", "page", "rerun", "expand", "board"]
VARIETIES = ["repetitive", "distinct"]
LARGE = 1_000_000
_NOT_INHERITED = ("REFOLD_", "CLAUDECODE", "CODEX_THREAD_ID", "PYTHONDONTWRITEBYTECODE")


class Cell(NamedTuple):
    interface: str
    feature: str
    variety: str
    size: int


class Figures(NamedTuple):
    seconds: float
    megabytes: int | None


def applies(cell: Cell) -> bool:
    interface = INTERFACES[cell.interface]
    if cell.feature not in interface.features or cell.size > interface.largest:
        return False
    if cell.feature == "board" and cell.size > LARGE:  # a note has up to 100 KB
        return False
    if cell[:2] == ("wrap", "lines") and cell.size < SIZES["100KB"]:  # it omits lines only to fit the client's limit
        return False
    if cell[:2] in (("hook", "diff"), ("hook", "listing")) and cell.size >= SIZES["100KB"]:  # the preview stays
        return False
    # The engine's work is the same behind every interface, so one feature shows what an interface adds.
    is_sampled = cell.interface == "library" or (cell.feature, cell.variety) == ("lines", "distinct")
    return cell.size < LARGE or is_sampled


@lru_cache(len(SIZES))
def output_for(kind: str, size: int, variety: str) -> inputs.Output:
    return inputs.make(kind, size, distinct=variety == "distinct")


def once(interface: Interface, cell: Cell, service: Service, *, watch: bool = False) -> Figures:
    kind = cell.feature if cell.feature in ("json", "diff", "listing", "page") else "log"
    output = output_for(kind, cell.size, cell.variety).unseen()
    id = service.store.put(output.text.encode(), kind=kind) if cell.feature in ("rerun", "expand") else ""
    with Peak(lambda: interface.pid) if watch else nullcontext() as peak:
        if cell.feature == "expand":
            first = output.text.count("\n") // 2
            seconds, answer = interface.expand(id, f"{first}-{first + 9}")
            is_right = answer.count("\n") == 10 and answer in output.text
        elif cell.feature == "board":
            seconds, answer = interface.board(output.text)
            interface.cursor = answer.partition("\ncursor: ")[2].strip() or None
            is_right = view.holds_view(answer)
        elif cell.feature == "rerun":
            seconds, answer = interface.fold(replace(output, text=f"{output.text}FATAL out of memory\n"), id)
            is_right = view.holds_view(answer) and "not compared with" not in answer and "out of memory" in answer
        else:
            seconds, answer = interface.fold(output)
            is_right = answer and answer.startswith(f"[refold {kind} ")
    if not is_right:
        sys.exit(f"not folded: {cell}: {answer and answer[:200]!r}")
    return Figures(seconds, peak and peak.megabytes)


def measure(interface: Interface, cell: Cell, service: Service) -> Figures:
    """The median of as many calls as their cost allows."""
    times = 1 if interface.is_cold or cell.size > LARGE else 7
    runs = [once(interface, cell, service, watch=cell.size == SIZES["50MB"]) for _ in range(times)]
    return Figures(median(run.seconds for run in runs), runs[0].megabytes)


@contextmanager
def opened(name: str) -> Iterator[tuple[Interface, Service]]:
    with scratch_home() as folder, ExitStack() as stack:
        os.environ["REFOLD_HOME"] = str(folder / "home")  # the server reads no file under its home
        service = Service(settings.load())
        stack.callback(service.store.db.close)
        interface = stack.enter_context(INTERFACES[name](folder))
        once(interface, Cell(name, "listing", "repetitive", SIZES["5KB"]), service)
        yield interface, service


def rows(name: str, args: argparse.Namespace) -> Iterator[list[object]]:
    with opened(name) as shared:
        for feature, variety in product(args.features, args.inputs):
            found: dict[str, Figures] = {}
            for size in args.sizes:
                if applies(cell := Cell(name, feature, variety, SIZES[size])):
                    # A process keeps memory that it has freed, so each of the largest cells gets a new one.
                    with opened(name) if size == "50MB" else nullcontext(shared) as (interface, service):
                        os.environ["REFOLD_HOME"] = str(service.settings.home)
                        found[size] = measure(interface, cell, service)
            if found:
                times = [found[size].seconds * 1000 if size in found else "" for size in args.sizes]
                yield [f"{feature}, {variety}", *times, found["50MB"].megabytes if "50MB" in found else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, names in {"interfaces": INTERFACES, "features": FEATURES, "sizes": SIZES, "inputs": VARIETIES}.items():
        parser.add_argument(f"--{flag}", nargs="+", choices=list(names), default=list(names))
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(_NOT_INHERITED)]:
        del os.environ[name]
    for name in args.interfaces:
        print_table([name, *(f"{size} ms" for size in args.sizes), "50MB peak MB"], rows(name, args))
        print()


if __name__ == "__main__":
    main()

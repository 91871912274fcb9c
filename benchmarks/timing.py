"""What the benchmarks share: a scratch store, a stopwatch and a table."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@contextmanager
def scratch_home() -> Iterator[Path]:
    """An empty REFOLD_HOME, for this process and its children."""
    with tempfile.TemporaryDirectory(prefix="refold-bench-", ignore_cleanup_errors=True) as folder:
        os.environ.update(REFOLD_HOME=folder, REFOLD_STORE="sqlite")
        yield Path(folder)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def sample(work: Callable[[], object], times: int) -> list[float]:
    return [seconds(work) for _ in range(times)]


def percentile(values: Iterable[float], percent: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(len(ordered) * percent / 100), len(ordered) - 1)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is made. The first column is set left and the rest right. Floats get two decimals."""
    for row in chain([header], rows):
        first, *rest = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        widths = (max(len(name), 9) for name in header[1:])
        print(first.ljust(44), *map(str.rjust, rest, widths), sep="  ", flush=True)

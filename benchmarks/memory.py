"""Peak memory of `refold compress` on tiny lines and tiny values, in every format. Linux only.

python benchmarks/memory.py [MEGABYTES [SHAPE...]]
"""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import inputs
from interfaces import Cli
from timing import print_table, scratch_home

_EVERY = 0.02  # seconds


class Peak:
    """The kernel's own high-water mark where the work raised it, and otherwise the largest sample."""

    def __init__(self, root: Callable[[], int | None]) -> None:
        self._root, self._done = root, threading.Event()
        self._marks = {pid: mark for pid, (mark, _) in self._read().items()}
        self._peaks: dict[int, int] = {}
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    @property
    def megabytes(self) -> int | None:
        return round(sum(self._peaks.values()) * 1024 / 1e6) or None

    def _watch(self) -> None:
        is_done = False
        while not is_done:
            is_done = self._done.wait(_EVERY)
            for pid, (mark, now) in self._read().items():
                self._peaks[pid] = max(self._peaks.get(pid, 0), mark if mark > self._marks.get(pid, 0) else now)

    def _read(self) -> dict[int, tuple[int, int]]:
        """Only refold's processes count, not the command or server that it stands in front of."""
        root, sizes = self._root(), {}
        pids = [root] if root else []
        for pid in pids:
            with suppress(OSError, ValueError):  # it has ended
                folder = Path(f"/proc/{pid}")
                if pid == root or b"refold.server" in (folder / "cmdline").read_bytes():
                    mark, now = re.findall(r"Vm(?:HWM|RSS):\s+(\d+)", (folder / "status").read_text())
                    sizes[pid] = int(mark), int(now)
                    pids += map(int, (folder / f"task/{pid}/children").read_text().split())
        return sizes


def rows(cli: Cli, megabytes: float, shapes: list[str]) -> Iterator[list[object]]:
    for shape in shapes:
        output = inputs.awkward(shape, int(megabytes * 1e6))
        with Peak(lambda: cli.pid) as peak:
            seconds, answer = cli.fold(output)
        times = ((peak.megabytes or 0) - 150) * 1e6 / len(output.text.encode())
        yield [shape, peak.megabytes, times, seconds, "yes" if answer.startswith("[refold ") else "no"]


if __name__ == "__main__":
    with scratch_home() as home:
        found = rows(Cli(home), float([*sys.argv, 14][1]), sys.argv[2:] or list(inputs.AWKWARD))
        print_table(["shape", "peak MB", "times the input, over 150 MB", "seconds", "folded"], found)

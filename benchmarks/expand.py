"""Reading and writing a 100 KB original among 100,000, through the service and over stdio."""

import random
from collections.abc import Callable, Iterator
from functools import partial

from timing import percentile, print_table, scratch_home, seconds

from refold.engine import tokens
from refold.engine.parts.slices import Slice
from refold.server import settings
from refold.server.bench.trial import ServerProcess
from refold.server.service import Service

ORIGINALS = 100_000
TIMED = 100  # each call has an original of its own
SLICES = {
    "lines": {"lines": "600-660"},
    "grep, plain": {"grep": "job 777 ", "context": 3},
    "grep, regex": {"grep": r"job 77\d took", "context": 3},
}


def log(seed: int, size: int) -> bytes:
    chance = random.Random(seed)
    line = "2027-01-02 10:00:{:02} INFO worker job {} took {} ms, trace {:016x}\n".format
    lines = (line(n % 60, n, chance.randrange(999), chance.getrandbits(64)) for n in range(size // 60))
    return "".join(lines).encode()[:size]


def row(name: str, work: Callable[..., object], inputs: list) -> list[object]:
    times = [seconds(partial(work, each)) * 1000 for each in inputs]
    return [name, percentile(times, 50), percentile(times, 95)]


def rows(count: int) -> Iterator[list[object]]:
    service = Service(settings.load())
    put = partial(service.store.put, kind="log")
    yield row("put, empty store", put, [log(count + TIMED + n, 100_000) for n in range(TIMED)])
    for seed in range(count):
        put(log(seed, 600))
    large = [log(count + n, 100_000) for n in range(TIMED)]
    yield row(f"put, among {count:,}", put, large)
    ids = [service.store.identify(data) for data in large]
    tokens.load()
    for name, wanted in SLICES.items():
        yield row(f"expand, {name}", partial(service.expand, wanted=Slice(**wanted)), ids)
    service.flush()
    with ServerProcess() as server:
        server.call("compress_text", text=large[0].decode())  # loads the vocabulary
        for name, wanted in SLICES.items():
            yield row(f"stdio, {name}", lambda id, ask=wanted: server.call("expand", id=id, **ask), ids)


if __name__ == "__main__":
    with scratch_home():
        print_table(["call", "median ms", "p95 ms"], rows(ORIGINALS))

"""Does the work that `handoff` sends: in a server's thread, or in a process of its own."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BufferedIOBase

from refold.store import StoreError
from ..settings import UserError
from . import handoff
from .caller import Caller, this_process
from .hook import adapters, prefix
from .run import folding

_IDLE_BEFORE_LOADING = 0.03  # seconds; a command that has ended with little output never needs the vocabulary
# Each takes the caller, some words and a body, and gives the fields of its answer, if it has one.
_JOBS: dict[str, Callable[..., Sequence[str | bytes]]] = {
    "hook": lambda caller, client, event: [adapters.reply(caller, client, event).encode()],
    "prefix": prefix.fold,
    "run": folding.fold,
    "note": folding.note,
    "ping": lambda caller, body: [body],
}


def work(caller: Caller, reading: BufferedIOBase, writing: BufferedIOBase) -> None:
    """Until the caller goes."""
    with suppress(EOFError, ConnectionError):
        while True:
            *words, body = handoff.receive(reading)
            job, *arguments = map(os.fsdecode, words)
            if answer := _JOBS[job](caller, *arguments, body):
                handoff.send(writing, *answer)


def main() -> None:
    with open(0, "rb") as reading, open(1, "wb") as writing:
        try:
            caller = this_process()
        except (UserError, StoreError) as error:
            if handoff.receive(reading)[0] == b"run":
                handoff.send(writing, "", str(error))
            return
        caller.service.warm_up(_IDLE_BEFORE_LOADING)
        work(caller, reading, writing)
        caller.service.flush()


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)  # without waiting for the vocabulary

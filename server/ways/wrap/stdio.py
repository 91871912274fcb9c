"""Relays to a server that we start."""

import os
import subprocess
import threading
from contextlib import suppress
from typing import IO

from ..process import mark_end, shell_status, spawn
from .relay import Relay

_GRACE = 5  # seconds for the server to exit once its client has gone, and again after SIGTERM


def relay(command: list[str], between: Relay) -> int:
    """The server's exit status. Its stderr and environment are ours."""
    reading, writing = os.pipe()
    server = spawn(command, stdin=subprocess.PIPE, stdout=writing)
    assert server.stdin
    end = os.urandom(16).hex().encode() + b"\n"
    threading.Thread(target=_requests, args=(between, server, server.stdin), daemon=True).start()
    answers = threading.Thread(target=_answers, args=(between, reading, end), daemon=True)
    answers.start()
    status = server.wait()
    mark_end(writing, end)
    answers.join()
    between.close()
    return shell_status(status)


def _requests(between: Relay, server: subprocess.Popen[bytes], pipe: IO[bytes]) -> None:
    # Not sys.stdin: a thread that is reading it would abort the interpreter's exit.
    with suppress(OSError), pipe, open(0, "rb", closefd=False) as stdin:
        for line in stdin:
            if between.from_client(line):
                pipe.write(line)
                pipe.flush()
    for stop in (server.terminate, server.kill):
        try:
            server.wait(_GRACE)
        except subprocess.TimeoutExpired:
            stop()


def _answers(between: Relay, pipe: int, end: bytes) -> None:
    with suppress(BrokenPipeError), open(pipe, "rb") as lines:
        for line in lines:
            between.from_server(line.removesuffix(end))
            if line.endswith(end):
                return

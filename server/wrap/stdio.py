"""Relays to a server that we start."""

import subprocess
import threading
from contextlib import suppress
from typing import IO

from ..run.capture import forward_signals, shell_status, windows_ready
from ..service import Service
from .relay import Relay

_GRACE = 5  # seconds for the server to exit once its client has gone, and again after SIGTERM


def relay(command: list[str], service: Service) -> int:
    """The server's exit status. Its stderr and environment are ours."""
    server = subprocess.Popen(windows_ready(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdin and server.stdout
    forward_signals(server)
    between = Relay(service)
    threading.Thread(target=_requests, args=(between, server, server.stdin), daemon=True).start()
    answers = threading.Thread(target=_answers, args=(between, server.stdout), daemon=True)
    answers.start()
    status = server.wait()
    answers.join(_GRACE)  # a process that the server left behind may keep the pipe open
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


def _answers(between: Relay, pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:
        for line in pipe:
            between.from_server(line)

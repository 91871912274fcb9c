"""Runs the proxy: on its own until it is stopped, or for as long as one command lives."""

import gc
import os
import secrets
import shlex
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

import anyio
from starlette.types import Receive, Scope, Send

from refold.server import bearer, http
from refold.server.printing import complain
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from ..process import cannot_start, shell_status, spawn
from . import routing
from .app import Proxy

DEFAULT_PORT = 8899
_M_ARENA_MAX = -8
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Running:
    """The server, in a thread, so that the main one is free for signals and the child."""

    def __init__(self, settings: Settings, port: int, secret: str, command: Sequence[str], **modes: bool) -> None:
        self._server = http.Server(
            self._answer,
            http.LOOPBACK,
            port,
            interface="asgi3",
            lifespan="off",
            log_level="critical",  # its messages hold paths, and the terminal may be the child's
            proxy_headers=False,
            server_header=False,  # these two come from the upstream
            date_header=False,
        )
        capability = routing.CAPABILITY_PREFIX + secret
        self.url = f"{self._server.origin}/{capability}"
        self.relay_url = f"{self._server.origin}/{routing.relay_only(capability)}"
        self.upstreams = routing.choose_upstreams(settings, self.url, command)
        for note in self.upstreams.notes:
            complain(note)

        self._service = Service(settings)
        try:
            self.app = Proxy(self._service, self.upstreams, capability, **modes)
        except (ImportError, OSError, ValueError) as error:
            raise UserError(f"the web proxy or certificate settings in the environment are unusable: {error}") from None
        self.stop = self._server.stop
        self.thread = threading.Thread(target=anyio.run, args=(self._serve,), daemon=True)

    def __enter__(self) -> "Running":
        sys.setswitchinterval(0.001)  # a fold in one thread must not hold up other streams
        gc.set_threshold(50_000)  # a parsed request is thousands of objects, and none of them is in a cycle
        _use_one_heap()
        self.thread.start()
        self._service.warm_up()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.thread.join()
        self._service.flush()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)

    async def _serve(self) -> None:
        await self._server.serve()
        await self.app.close()


def _use_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each would grow to the size of all that is ever cached."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # another C library, or a Python without ctypes
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def serve(settings: Settings, port: int | None, **modes: bool) -> int:
    secret = bearer.kept_in(settings.home / "proxy.key")  # kept, so that clients carry on after a restart
    proxy = Running(settings, DEFAULT_PORT if port is None else port, secret, [], **modes)
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, proxy.stop)
    with proxy:
        for name, value in routing.variables(proxy.url).items():
            print(f"$env:{name} = '{value}'" if os.name == "nt" else f"export {name}={shlex.quote(value)}")
        print(f"# Codex: codex {shlex.join(routing.codex_flags(proxy.relay_url))}", flush=True)
        while proxy.thread.is_alive():
            proxy.thread.join(0.5)  # on Windows, an endless wait would not hear Ctrl-C
    return 0


def run_with(command: Sequence[str], settings: Settings, port: int | None, **modes: bool) -> int:
    """Returns the command's exit status. The capability dies with this process."""
    with Running(settings, port or 0, secrets.token_urlsafe(32), command, **modes) as proxy:
        environment = os.environ | routing.variables(proxy.url)
        try:
            child = spawn(routing.pointed_at(proxy.relay_url, command), env=environment)
        except OSError as error:
            return cannot_start(command[0], error)
        status = child.wait()
    if not proxy.app.forwarded:
        complain(f"{command[0]} sent no request through the proxy")
    return shell_status(status)

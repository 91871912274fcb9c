"""Serves an ASGI application on a port: the MCP server, the proxy and the dashboard."""

import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from .settings import UserError

LOOPBACK = "127.0.0.1"
GRACE = 3  # seconds; an event stream never ends by itself
_KEEP_ALIVE = 620  # seconds; longer than clients and load balancers keep an idle connection, so none meets a closed one


class Server(uvicorn.Server):
    """Listens from the start, so that port 0 works and a busy port is a plain error.

    On a signal it calls `on_stop`, takes no more connections and gives requests `grace` seconds to finish.
    """

    def __init__(
        self,
        app: ASGIApp,
        host: str,
        port: int,
        *,
        on_stop: Callable[[], None] = lambda: None,
        grace: int = GRACE,
        **config: Any,
    ) -> None:
        usual: dict[str, Any] = {"ws": "none", "log_config": None, "log_level": "warning", "access_log": False}
        usual |= {"timeout_graceful_shutdown": grace, "timeout_keep_alive": _KEEP_ALIVE}
        super().__init__(uvicorn.Config(app, **usual | config))
        self._listener, self._on_stop = _listen(host, port), on_stop
        self.origin = f"http://{f'[{host}]' if ':' in host else host}:{self._listener.getsockname()[1]}"

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        with self._listener:
            await super().serve([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
        await super().shutdown(sockets)

    def stop(self, *_: object) -> None:
        self.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {host}:{port} ({error}): choose another --port") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""Serves an ASGI application on a port."""

import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from .settings import UserError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

LOOPBACK = "127.0.0.1"
GRACE = 3  # seconds; an event stream never ends by itself
_KEEP_ALIVE = 75  # seconds; longer than a load balancer's, or it would send a call down a connection as we close it


def listen(host: str, port: int) -> socket.socket:
    """Bound before the address is printed, so that port 0 works and a busy port is a plain error."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {host}:{port} ({error}): choose another --port") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    app: "ASGIApp", listener: socket.socket, on_stop: Callable[[], None] | None = None, grace: int = GRACE
) -> None:
    """On a signal it calls `on_stop`, takes no more connections and gives requests `grace` seconds to finish."""
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            if on_stop:
                on_stop()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=grace,
        timeout_keep_alive=_KEEP_ALIVE,
    )
    Server(config).run([listener])

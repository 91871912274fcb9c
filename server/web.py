"""The MCP server over HTTP: Streamable HTTP at /mcp and SSE at /sse, on one port."""

import socket
from typing import Any

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from refold.engine.options import MAX_BYTES

from .settings import UserError

LOOPBACK = "127.0.0.1"
MAX_BODY = MAX_BYTES + (16 << 20)  # the largest input, with room for JSON's escapes

_LOCAL_NAMES = ["127.0.0.1", "localhost", "[::1]"]
_LOCAL_HOSTS = [*_LOCAL_NAMES, *(f"{name}:*" for name in _LOCAL_NAMES)]
LOCAL_ONLY = TransportSecuritySettings(
    allowed_hosts=_LOCAL_HOSTS, allowed_origins=[f"http://{host}" for host in _LOCAL_HOSTS]
)
_GRACE_SECONDS = 3  # an event stream never ends by itself


def application(
    server: MCPServer, *, security: TransportSecuritySettings = LOCAL_ONLY, max_body: int = MAX_BODY
) -> Starlette:
    """/mcp keeps no session, so a client carries on after a restart, or with another replica."""
    app = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security, max_request_body_size=max_body
    )
    app.router.routes.extend(server.sse_app(transport_security=security, max_request_body_size=max_body).routes)
    return app


def listen(host: str, port: int) -> socket.socket:
    """Bound before the address is printed, so that port 0 works and a busy port is a plain error."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {host}:{port} ({error}): choose another --port") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Starlette, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS)
    uvicorn.Server(config).run([listener])


def client_config(url: str, token: str | None) -> dict[str, Any]:
    headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
    return {"mcpServers": {"refold": {"type": "http", "url": url, **headers}}}

"""The MCP server over HTTP: Streamable HTTP at /mcp and SSE at /sse, on one port."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from refold.engine.options import MAX_BYTES

MAX_BODY = MAX_BYTES + (16 << 20)  # the largest input, with room for JSON's escapes

_LOCAL_NAMES = ["127.0.0.1", "localhost", "[::1]"]
_LOCAL_HOSTS = [*_LOCAL_NAMES, *(f"{name}:*" for name in _LOCAL_NAMES)]
LOCAL_ONLY = TransportSecuritySettings(
    allowed_hosts=_LOCAL_HOSTS, allowed_origins=[f"http://{host}" for host in _LOCAL_HOSTS]
)
# Behind a load balancer the Host is whatever the team calls it. There, no request is served without a token.
ANY_HOST = LOCAL_ONLY.model_copy(update={"validate_host": False})


def application(
    server: MCPServer, *, security: TransportSecuritySettings = LOCAL_ONLY, max_body: int = MAX_BODY
) -> Starlette:
    """/mcp keeps no session, so a client carries on after a restart, or with another replica."""
    app = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security, max_request_body_size=max_body
    )
    app.router.routes.extend(server.sse_app(transport_security=security, max_request_body_size=max_body).routes)
    return app


def client_config(url: str, token: str | None) -> dict[str, Any]:
    headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
    return {"mcpServers": {"refold": {"type": "http", "url": url, **headers}}}

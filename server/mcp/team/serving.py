"""Runs the MCP server over HTTP: for one user on loopback, or as one replica of a team's."""

import json
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from refold.engine.options import MAX_BYTES
from refold.server import bearer, http
from refold.server.settings import Settings, UserError
from refold.store import Unreachable, access
from .. import app
from . import limits, logs, metrics
from .keys import Keys
from .projects import SharedService

_OWN_BODY = MAX_BYTES + (16 << 20)  # the largest input, with room for JSON's escapes
_TEAM_BODY = 16 << 20
_TEAM_GRACE = 20  # seconds for calls in progress; supervisors commonly kill at 30
_LOCAL_HOSTS = [name + port for name in ("127.0.0.1", "localhost", "[::1]") for port in ("", ":*")]


class Plan(NamedTuple):
    host: str | None  # given for a team's server, which takes only the store's tokens
    port: int
    max_calls: int
    max_body: int | None
    is_open: bool
    board: bool


def serve(settings: Settings, plan: Plan) -> None:
    service, owners = SharedService(settings), None
    service.is_open = plan.is_open
    if plan.host:
        service.store.is_shared = True
        _require_tokens(service)
        logs.start()
        service.warm_up()  # a replica may never be asked to list its tools
    elif not plan.is_open:
        owners = settings.token or bearer.kept_in(settings.home / "http-token")

    def stopping() -> None:
        logs.event("stop")
        service.stopping.set()

    application = _application(service, Keys(service.store.db, owners), plan)
    grace = _TEAM_GRACE if plan.host else http.GRACE
    server = http.Server(application, plan.host or http.LOOPBACK, plan.port, on_stop=stopping, grace=grace)
    # uvicorn repeats the signal once it has stopped, which would otherwise end us with the ledger unwritten.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if plan.host:
        logs.event("start", address=server.origin, store=str(service.store.db))
    else:
        print(f"refold serves {server.origin}/mcp, and SSE at {server.origin}/sse. For your client:", file=sys.stderr)
    token = "TOKEN" if plan.host else owners
    headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
    entry = {"type": "http", "url": f"{server.origin}/mcp", **headers}
    print(json.dumps({"mcpServers": {"refold": entry}}), flush=True)
    server.run()


def _require_tokens(service: SharedService) -> None:
    with suppress(Unreachable):  # it starts during an outage too, and admits no one until that ends
        if not access.by_digest(service.store.db):
            raise UserError(f"--host needs tokens, and {service.store.db} has none: run `refold token create` first")


def _application(service: SharedService, keys: Keys, plan: Plan) -> Starlette:
    """Streamable HTTP at /mcp and SSE at /sse, on one port."""

    async def health(request: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readiness(request: Request) -> Response:
        return await health(request) if await keys.store_is_up() else PlainTextResponse("store unreachable\n", 503)

    async def measures(request: Request) -> Response:
        metrics.STORE_UP.set(await keys.store_is_up())
        return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)

    verifier = None if plan.is_open else keys
    max_body = plan.max_body or (_TEAM_BODY if plan.host else _OWN_BODY)
    server = app.build(service, local=False, board=plan.board, verifier=verifier, guard=limits.Calls(plan.max_calls))
    security = TransportSecuritySettings(
        allowed_hosts=_LOCAL_HOSTS,
        allowed_origins=[f"http://{host}" for host in _LOCAL_HOSTS],
        # Behind a load balancer the Host is whatever the team calls it. There, no request is served without a token.
        validate_host=not plan.host,
    )
    # /mcp keeps no session, so a client carries on after a restart, or with another replica.
    application = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security, max_request_body_size=max_body
    )
    application.router.routes += server.sse_app(transport_security=security, max_request_body_size=max_body).routes
    application.router.routes += [Route("/healthz", health), Route("/readyz", readiness), Route("/metrics", measures)]
    application.add_middleware(limits.Requests, max_body=max_body)
    return application

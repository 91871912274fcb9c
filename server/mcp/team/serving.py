"""Runs the MCP server over HTTP: for one user on loopback, or as one replica of a team's."""

import json
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from refold.server import bearer, http
from refold.server.settings import Settings, UserError
from refold.store import Unreachable, access
from .. import app, transports
from . import limits, logs, metrics
from .keys import Keys
from .projects import SharedService

_TEAM_BODY = 16 << 20
_TEAM_GRACE = 20  # seconds for calls in progress; supervisors commonly kill at 30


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
    print(json.dumps(transports.client_config(f"{server.origin}/mcp", "TOKEN" if plan.host else owners)), flush=True)
    server.run()


def _require_tokens(service: SharedService) -> None:
    with suppress(Unreachable):  # it starts during an outage too, and admits no one until that ends
        if not access.by_digest(service.store.db):
            raise UserError(f"--host needs tokens, and {service.store.db} has none: run `refold token create` first")


def _application(service: SharedService, keys: Keys, plan: Plan) -> Starlette:
    async def health(request: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readiness(request: Request) -> Response:
        return await health(request) if await keys.store_is_up() else PlainTextResponse("store unreachable\n", 503)

    async def measures(request: Request) -> Response:
        metrics.STORE_UP.set(await keys.store_is_up())
        return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)

    verifier, max_body = (
        None if plan.is_open else keys,
        plan.max_body or (plan.host and _TEAM_BODY) or transports.MAX_BODY,
    )
    server = app.build(service, local=False, board=plan.board, verifier=verifier, guard=limits.Calls(plan.max_calls))
    security = transports.ANY_HOST if plan.host else transports.LOCAL_ONLY
    application = transports.application(server, security=security, max_body=max_body)
    application.router.routes += [Route("/healthz", health), Route("/readyz", readiness), Route("/metrics", measures)]
    application.add_middleware(limits.Requests, max_body=max_body)
    return application

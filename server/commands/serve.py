"""Run the MCP server, over stdio or HTTP."""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace

from ..flags import add_settings_flags
from ..service import Service
from ..settings import Settings, UserError

PORT = 7365


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP and SSE on loopback")
    parser.add_argument("--port", type=int, help=f"with --http (default {PORT}; 0 picks a free one)")
    parser.add_argument("--no-auth", action="store_true", help="with --http: any local process may call, with no token")
    parser.add_argument("--hook", action="store_true", help="add the tool that a client's hook calls (stdio only)")
    parser.add_argument("--no-board", action="store_true", help="leave out the board's tools")
    add_settings_flags(parser, "level", "min_tokens", "group", "board")


def run(args: Namespace, settings: Settings) -> int:
    if args.http and args.hook:
        raise UserError("--hook reads the client's files, so it is served over stdio only")
    if not args.http and (args.no_auth or args.port is not None):
        raise UserError("--port and --no-auth need --http")
    # The SDK's import makes many objects and no garbage, and collecting meanwhile only slows the start.
    gc.disable()
    from .. import app

    gc.freeze()
    gc.enable()
    if args.http:
        _serve_http(Service(settings), args)
    else:
        app.build(Service(settings), local=True, hook=args.hook, board=not args.no_board).run()
    return 0


def _serve_http(service: Service, args: Namespace) -> None:
    from .. import app, bearer, transports, web

    settings, port = service.settings, PORT if args.port is None else args.port
    token = None if args.no_auth else settings.token or bearer.kept_in(settings.home / "http-token")
    server = app.build(
        service, local=False, board=not args.no_board, verifier=transports.OneToken(token) if token else None
    )
    with web.listen(web.LOOPBACK, port) as listener:
        address = f"http://{web.LOOPBACK}:{listener.getsockname()[1]}"
        print(f"refold serves {address}/mcp, and SSE at {address}/sse. For your client:", file=sys.stderr, flush=True)
        print(json.dumps(transports.client_config(f"{address}/mcp", token)), flush=True)
        web.serve(transports.application(server), listener)

"""Run the MCP server, over stdio or HTTP."""

import gc
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from refold.server.service import Service
from refold.server.settings import PARSERS, Settings, UserError
from ..flags import add_settings_flags

PORT = 7365
MAX_CALLS = 64


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP and SSE, by default on loopback")
    parser.add_argument("--host", help="with --http: serve a team on this address, to those with a `refold token`")
    parser.add_argument("--port", type=int, help=f"with --http (default {PORT}; 0 picks a free one)")
    parser.add_argument("--no-auth", action="store_true", help="with --http: any local process may call, with no token")
    parser.add_argument("--max-calls", type=_count, metavar="N", help=f"with --http: at once (default {MAX_CALLS})")
    parser.add_argument("--max-body", type=_size, metavar="SIZE", help="with --http (default 80MiB; 16MiB with --host)")
    parser.add_argument("--hook", action="store_true", help="add the tool that a client's hook calls (stdio only)")
    parser.add_argument("--no-board", action="store_true", help="leave out the board's tools")
    parser.add_argument("--expand-only", action="store_true", help="offer expand and no other tool (stdio only)")
    add_settings_flags(parser, "level", "min_tokens", "group", "board")


def run(args: Namespace, settings: Settings) -> int:
    if args.http and args.hook:
        raise UserError("--hook reads the client's files, so it is served over stdio only")
    if args.http and args.expand_only:
        raise UserError("--expand-only is served over stdio only")
    if not args.http and (args.no_auth or args.port is not None or args.host or args.max_calls or args.max_body):
        raise UserError("--host, --port, --no-auth, --max-calls and --max-body need --http")
    if args.host and args.no_auth:
        raise UserError("--no-auth cannot go with --host: a team's server always needs tokens")
    # The SDK's import makes many objects and no garbage, and collecting meanwhile only slows the start.
    gc.disable()
    from refold.server.mcp import app
    from refold.server.ways.listener import listening

    gc.freeze()
    gc.enable()
    if args.http:
        from refold.server.mcp.team import serving

        port, calls = PORT if args.port is None else args.port, args.max_calls or MAX_CALLS
        serving.serve(settings, serving.Plan(args.host, port, calls, args.max_body, args.no_auth, not args.no_board))
    else:
        with listening(service := Service(settings)):
            app.build(service, local=True, hook=args.hook, board=not args.no_board, expand_only=args.expand_only).run()
    return 0


def _size(given: str) -> int:
    try:
        return int(PARSERS["max_store_bytes"](given))
    except ValueError as expected:
        raise ArgumentTypeError(f"expected {expected}") from None


def _count(given: str) -> int:
    if not given.isdecimal() or not int(given):
        raise ArgumentTypeError("expected a whole number, at least 1")
    return int(given)

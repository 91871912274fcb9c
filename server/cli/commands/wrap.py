"""Stand in front of another MCP server: fold its text results and add `expand`.

Put this command in your client's settings in place of the server's own.
"""

import os
import re
from argparse import REMAINDER, ArgumentParser, Namespace

from refold.server.settings import Settings, UserError
from ..flags import add_settings_flags


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--header", action="append", default=[], metavar="'NAME: VALUE'", help="for a URL; $VARIABLE is filled in"
    )
    parser.add_argument("--no-expand", action="store_true", help="add no expand, where another server offers it")
    add_settings_flags(parser, "level", "min_tokens", "group")
    parser.add_argument("server", nargs=REMAINDER, metavar="-- COMMAND | URL")


def run(args: Namespace, settings: Settings) -> int:
    from refold.server.service import Service
    from refold.server.ways.wrap.relay import Relay

    server = args.server[1:] if args.server[:1] == ["--"] else args.server
    if not server:
        raise UserError("name the server, as in: refold wrap -- npx some-server, or: refold wrap https://host/mcp")
    between = Relay(Service(settings), adds_expand=not args.no_expand)
    if re.match("https?://", server[0]):
        if server[1:]:
            raise UserError("options go before the URL")
        from refold.server.ways.wrap import remote

        return remote.relay(server[0], dict(map(_header, args.header)), between)
    if args.header:
        raise UserError("--header is for a server at a URL")
    from refold.server.ways.wrap import stdio

    try:
        return stdio.relay(server, between)
    except OSError as error:
        raise UserError(f"cannot start {server[0]}: {error.strerror}") from None


def _header(given: str) -> tuple[str, str]:
    for name in re.findall(r"(?<!\w)\$\{?([A-Z_][A-Z0-9_]*)\b", given):
        if name not in os.environ:
            raise UserError(f"--header names ${name}, which is not set: the client must pass it to this server")
    found = re.fullmatch(r"([\w-]+): *([ -~]*)", os.path.expandvars(given).strip(), re.ASCII)
    if not found:
        raise UserError("--header must be 'NAME: VALUE', on one line, in ASCII")
    return found[1], found[2]

"""Print an original, or part of it. With no id, list or search this project's recent ones.

With `-`, restore every view in standard input.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from refold.engine import view
from refold.engine.parts.slices import NoMatch, Slice
from refold.server import limits
from refold.server.printing import complain
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.server.ways import claude
from refold.store import Missing, StoreError
from ..flags import write_bytes


def configure(parser: ArgumentParser) -> None:
    help = "from a view's first line, or - for a document on standard input"
    parser.add_argument("id", nargs="?", metavar="ID", help=help)
    parser.add_argument("--lines", help="such as 120-180, 120- or 3-9,40")
    parser.add_argument("--grep", metavar="PATTERN", help="matching lines, numbered")
    parser.add_argument("--context", type=int, default=0, metavar="N", help="lines around each match")
    parser.add_argument("--pointer", help="a JSON Pointer, a diff's file, a failing test's name or a page's ref")
    parser.add_argument("--page", type=int, metavar="N", help="one page, as the MCP tool gives it")


def run(args: Namespace, settings: Settings) -> int:
    service, wanted = Service(settings), Slice(args.lines, args.grep, args.context, args.pointer, args.page)
    if args.id == "-":
        if wanted != Slice():
            raise UserError("`expand -` restores whole views: give an id to take part of one")
        return restore(service, sys.stdin.buffer.read().decode(errors="surrogateescape"))
    if args.page and (limit := limits.of_calling_client(claude.shell_limit(settings.root, failed=False))):
        wanted = replace(wanted, size=limit.page)
    try:
        write_bytes(service.find(wanted) if args.id is None else service.expand(args.id, wanted, paged=False))
    except NoMatch as answer:
        complain(answer)
        return 1
    return 0


def restore(service: Service, document: str) -> int:
    """A view that cannot be restored stays as it is, so nothing is lost."""
    position = status = 0
    for found in view.find(document):
        try:
            if found.id is None:
                raise Missing("a view with no id was made without a store, and stays as it is")
            original = service.expand(found.id, Slice(), paged=False)
        except StoreError as error:
            complain(error)
            status = 2
        else:
            write_bytes(document[position : found.start] + original)
            position = found.end
    write_bytes(document[position:])
    return status

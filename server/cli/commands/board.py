"""Show the agents' board, or write to it as the human.

With no action, prints the board. Give - as a text to read it from standard input.
"""

import json
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import suppress

from refold.server.board import actions, pastes, snapshot, views
from refold.server.board.cursor import parse
from refold.server.board.data import board_of
from refold.server.printing import for_terminal
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.store import Full
from refold.store.board import HUMAN, Edit
from refold.store.board.model import STATUSES
from ..flags import add_settings_flags

_POLL_SECONDS = 0.25
_EMPTY = 'The board is empty. Start with: refold board goal "what the agents should achieve"'


def configure(parser: ArgumentParser) -> None:
    add_settings_flags(parser, "board", "group")
    parser.add_argument("--full", action="store_true", help="show pasted output and finished tasks whole")
    parser.add_argument("--json", action="store_true", help="everything, as JSON")
    parser.add_argument("--watch", action="store_true", help="go on printing changes until interrupted")
    subparsers = parser.add_subparsers(dest="action", metavar="ACTION")

    def action(name: str, summary: str, *aliases: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, aliases=aliases, help=summary, description=summary)
        subparser.set_defaults(action=name)
        for flag in ("--board", "--group"):
            subparser.add_argument(flag, metavar="NAME", default=SUPPRESS, help="also accepted here")
        return subparser

    action("goal", "set the goal").add_argument("text")
    post = action("post", "post a note", "note")
    post.add_argument("text")
    post.add_argument("--to", metavar="AGENT")
    add, update = action("add", "add a task"), action("update", "change a task, whoever owns it")
    add.add_argument("title")
    update.add_argument("id", type=int)
    update.add_argument("--title")
    for subparser in (add, update):
        subparser.add_argument("--detail")
        subparser.add_argument("--status", choices=STATUSES)
        subparser.add_argument("--owner", metavar="AGENT", help="an agent, human or nobody")
        subparser.add_argument("--after", metavar="ID", type=int, nargs="*")
    action("task", "show one task whole, with its history").add_argument("id", type=int)
    action("unlock", "break the locks that cover these paths").add_argument("paths", metavar="PATH", nargs="+")


def run(args: Namespace, settings: Settings) -> int:
    service = Service(settings)
    if args.action:
        if args.json or args.watch:
            raise UserError(f"--json and --watch show the whole board: use them without `{args.action}`")
        _print(_act(service, args))
    else:
        with suppress(KeyboardInterrupt):
            _show(service, args)
    return 0


def _act(service: Service, args: Namespace) -> str:
    if args.action == "goal":
        return actions.set_goal(service, HUMAN, _text(args.text))
    if args.action == "post":
        return actions.post(service, HUMAN, _text(args.text), args.to)
    if args.action == "unlock":
        return actions.break_locks(service, args.paths)
    if args.action == "task":
        with board_of(service).reading() as board:
            return views.whole_task(board, args.id).removesuffix("\n")
    edit = Edit(args.title, args.detail and _text(args.detail), args.status, args.owner, args.after)
    return actions.add(service, HUMAN, edit) if args.action == "add" else actions.update(service, HUMAN, args.id, edit)


def _text(argument: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if argument == "-" else argument


def _show(service: Service, args: Namespace) -> None:
    """Looking leaves no trace in the team or the ledger."""
    shown, cursor = None, None
    while True:
        with board_of(service).reading() as board:
            state = (board.head, board.locks())  # a lock can expire with no write
        if state != shown:
            if args.json:
                _print(json.dumps(snapshot(service), indent=None if args.watch else 2))
            else:
                cursor = _print_since(service, cursor, full=args.full)
            shown = state
        if not args.watch:
            return
        time.sleep(_POLL_SECONDS)


def _print_since(service: Service, cursor: str | None, *, full: bool) -> str:
    with board_of(service).reading() as board:
        reply = views.compose(board, parse(cursor, board.head) if cursor else None, full=full, size=sys.maxsize)
    try:
        pastes.keep_expandable(service, reply.page.cited)
    except Full:
        return _print_since(service, cursor, full=True)
    heading = time.strftime("\n== %H:%M:%S\n") if cursor else ""
    body = "".join(reply.page.entries) + reply.ending if board.head.id else _EMPTY
    _print(heading + body.replace("\r\n", "\n").removesuffix("\n"))
    return reply.cursor


def _print(text: str) -> None:
    sys.stdout.buffer.write(f"{for_terminal(text)}\n".encode())
    sys.stdout.buffer.flush()

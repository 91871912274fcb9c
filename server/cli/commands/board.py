"""Show the agents' board, or use it: as the human, or with --agent as an agent that has only a shell.

With no action, prints the board. Give - as a text to read it from standard input.
"""

import json
import os
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import suppress

from refold.engine import terminal
from refold.engine.view import plural
from refold.server import printing
from refold.server.board import actions, entries, inbox, lookups, pastes, snapshot, views, waiting
from refold.server.board.cursor import parse
from refold.server.board.data import board_of
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.store import StoreError
from refold.store.board import HUMAN, Actor, Edit, actor, archive, mail
from refold.store.board.model import PRIORITIES, STATUSES
from ..flags import add_settings_flags

_POLL_SECONDS = 0.25
_DAY = 86_400
_EMPTY = 'The board is empty. Start with: refold board goal "what the agents should achieve"'
_HUMANS_ONLY, _AGENTS_ONLY = ("unlock", "archive"), ("claim", "lock", "release")


def configure(parser: ArgumentParser) -> None:
    add_settings_flags(parser, "board", "group")
    parser.add_argument("--agent", metavar="NAME", help="act as this agent (default: REFOLD_AGENT, or the human)")
    _add_reading_flags(parser)
    subparsers = parser.add_subparsers(dest="action", metavar="ACTION")

    def action(name: str, summary: str, *aliases: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, aliases=aliases, help=summary, description=summary)
        subparser.set_defaults(action=name)
        for flag in ("--board", "--group", "--agent"):
            subparser.add_argument(flag, metavar="NAME", default=SUPPRESS, help="also accepted here")
        return subparser

    _add_reading_flags(action("read", "the same as no action"), default=SUPPRESS)
    action("task", "show one task whole, with its history and notes").add_argument("task", metavar="ID", type=int)
    action("search", "find notes and tasks").add_argument("words", nargs="+")
    action("goal", "set the goal").add_argument("text")
    post = action("post", "post a note", "note")
    post.add_argument("text")
    post.add_argument("--to", metavar="AGENT")
    post.add_argument("--pin", action="store_true", help="keep it in every first read")
    action("unpin", "unpin a note").add_argument("number")
    add, update = action("add", "add a task"), action("update", "change a task")
    add.add_argument("title")
    update.add_argument("id", type=int)
    update.add_argument("--title")
    for subparser in (add, update):
        subparser.add_argument("--detail")
        subparser.add_argument("--status", choices=STATUSES)
        subparser.add_argument("--priority", choices=PRIORITIES)
        subparser.add_argument("--owner", metavar="AGENT", help="an agent, human or nobody")
        subparser.add_argument("--after", metavar="ID", type=int, nargs="*")
    action("claim", "take a task, or the next ready one").add_argument("id", type=int, nargs="?")
    lock = action("lock", "lock files, folders or globs")
    lock.add_argument("paths", metavar="PATH", nargs="+")
    for subparser in (post, lock):
        subparser.add_argument("--task", metavar="ID", type=int, default=SUPPRESS, help="the task that it is for")
    action("release", "release these locks, or all of yours").add_argument("paths", metavar="PATH", nargs="*")
    action("unlock", "break the locks that cover these paths").add_argument("paths", metavar="PATH", nargs="+")
    closing = action("archive", "close the job, and start an empty board")
    closing.add_argument("--force", action="store_true", help="even with unfinished tasks")
    action("archives", "list the archived boards")
    guard = action("guard", "a git hook that refuses commits of files that others have locked")
    guard.add_argument("step", choices=("install", "remove", "check"))


def _add_reading_flags(parser: ArgumentParser, default: object = None) -> None:
    for flag, metavar, kind, help in (
        ("--cursor", "CURSOR", str, "only what changed since an agent's last read"),
        ("--wait", "SECONDS", float, "with --cursor: wait for a change"),
        ("--task", "ID", int, "one task whole"),
        ("--search", "WORDS", str, "the notes and tasks that hold these words"),
    ):
        parser.add_argument(flag, metavar=metavar, type=kind, default=default, help=help)
    for flag, help in (
        ("--mine", "with --wait: only for what concerns this agent"),
        ("--full", "everything, verbatim"),
        ("--json", "everything, as JSON"),
        ("--watch", "go on printing changes until interrupted"),
    ):
        parser.add_argument(flag, action="store_true", default=default, help=help)


def run(args: Namespace, settings: Settings) -> int:
    service, name = Service(settings), args.agent if args.agent is not None else os.environ.get("REFOLD_AGENT") or None
    if args.action == "guard":
        return _guard(service, args.step, name)
    agent = HUMAN if name is None else actor(name)
    search = " ".join(args.words) if args.action == "search" else args.search
    is_read = args.action in (None, "read", "task", "search")
    if (args.json or args.watch) and not (is_read and args.task is None and not search):
        raise UserError("--json and --watch show the whole board: use them by themselves")
    if agent == HUMAN and (args.action in _AGENTS_ONLY or args.cursor or args.wait):
        raise UserError("that is for agents: add --agent NAME")
    if agent != HUMAN and (args.action in _HUMANS_ONLY or args.watch):
        raise UserError("only the human can do that: ask with `post --to human`, or wait with --cursor and --wait")
    if args.task is not None and args.task < 1:
        raise UserError("task ids start at 1")
    if not is_read and agent == HUMAN:
        _print(_write(service, agent, args))
    elif not is_read:
        service.record_visit("board", agent)
        _print(inbox.answer(service, agent, lambda: _write(service, agent, args)))
    elif agent != HUMAN and not args.json:
        _print(_read(service, agent, args, search))
    elif args.task or search:
        _print(lookups.look_up(service, args.task, search, full=args.full))
    else:
        with suppress(KeyboardInterrupt):
            _show(service, args)
    return 0


def _read(service: Service, agent: Actor, args: Namespace, search: str | None) -> str:
    deadline = time.monotonic() + waiting.seconds(args.wait, args.cursor)
    watch = waiting.Watch(board_of(service), agent, args.cursor, mine=args.mine)
    while time.monotonic() < deadline and not watch.has_news():
        time.sleep(waiting.POLL_SECONDS)
    if args.task or search:
        return lookups.read(service, agent, args.task, search, args.cursor)
    return views.read(service, agent, args.cursor, full=args.full)


def _write(service: Service, agent: Actor, args: Namespace) -> str:
    match args.action:
        case "goal":
            return actions.set_goal(service, agent, _text(args.text))
        case "post":
            return actions.post(service, agent, _text(args.text), args.to, args.task, pin=args.pin)
        case "unpin":
            return actions.unpin(service, agent, args.number)
        case "claim":
            return actions.claim(service, agent, args.id)
        case "lock":
            return actions.lock(service, agent, _paths(args.paths, service.settings), args.task)
        case "release":
            return actions.release(service, agent, _paths(args.paths, service.settings))
        case "unlock":
            return actions.break_locks(service, _paths(args.paths, service.settings))
        case "archive":
            closed = board_of(service).archive(service.store.ttl, force=args.force)
            return (
                f"Archived as {_archived(closed)}\nThe board is empty now. Read the old one with --board {closed.name}"
            )
        case "archives":
            found = archive.archives(service.store.db, service.settings.project)
            return "\n".join(map(_archived, found)) or "No board is archived."
    edit = Edit(args.title, args.detail and _text(args.detail), args.status, args.owner, args.after, args.priority)
    return actions.add(service, agent, edit) if args.action == "add" else actions.update(service, agent, args.id, edit)


def _archived(board: archive.Archive) -> str:
    days = round(board.seconds_left / _DAY)
    goal = f": {printing.one_line(board.goal[:100])}" if board.goal else ""
    return (
        f"{board.name} ({printing.size(board.size)}, kept for {plural(days, 'day') if days else 'under a day'}){goal}"
    )


def _paths(given: list[str], settings: Settings) -> list[str]:
    """A path is from the repository's top, unless it starts with a dot, or with a name that is only in this folder."""

    def is_from_here(path: str) -> bool:
        first = path.replace("\\", "/").partition("/")[0]
        return first in (".", "..") or (os.path.lexists(first) and not os.path.lexists(settings.root / first))

    return [os.path.join(os.getcwd(), path) if is_from_here(path) else path for path in given]


def _text(argument: str) -> str:
    if argument != "-":
        return argument
    return terminal.decoded(sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape"))


def _guard(service: Service, step: str, name: str | None) -> int:
    from refold.server.board import guard

    if step != "check":
        _print((guard.install if step == "install" else guard.remove)(service.settings.root))
        return 0
    committer = None
    with suppress(StoreError):  # a name that no one can have holds no locks
        committer = actor(name) if name else None
    if refusal := guard.check(service, committer):
        printing.complain(refusal)
    return guard.BLOCKED if refusal else 0


def _show(service: Service, args: Namespace) -> None:
    """Looking leaves no trace in the team or the ledger."""
    shown, cursor = None, None
    while True:
        with board_of(service).reading() as board:
            state = (board.head, board.locks(), mail.undelivered(board, HUMAN))  # the last two change with no write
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
    """The human hands back no receipts, so a note to them stays in their first view for a day."""
    with board_of(service).reading() as board:
        due = [
            item._replace(is_read=True)
            for item in mail.due(board, HUMAN)
            if item.is_new or not (cursor or board.note(item.number).created < board.now - _DAY)
        ]
        reply = views.compose(board, HUMAN, due, parse(cursor, board.head), full=full, size=sys.maxsize)
    if not pastes.keep_expandable(service, reply.page.notes.cited):
        return _print_since(service, cursor, full=True)
    heading = time.strftime("\n== %H:%M:%S\n") if cursor else ""
    body = reply.body + reply.ending + entries.more_mail(reply.mail_left, 'see `refold board search "to human"`')
    _print(heading + (body if board.head.id else _EMPTY).removesuffix("\n"))
    with suppress(StoreError):
        board_of(service).mark_sent(board.head, HUMAN, reply.carried)
    return reply.cursor


def _print(text: str) -> None:
    lines = printing.for_terminal(text.replace("\r\n", "\n"))
    sys.stdout.buffer.write(f"{lines}\n".encode())
    sys.stdout.buffer.flush()

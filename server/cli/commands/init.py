"""Set up a client to use refold, for this project or for the user.

With no client named, it finds those that are installed, and asks about each.
"""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from pathlib import Path

from refold.server.printing import for_terminal
from refold.server.settings import Settings

CLIENTS = ("claude-code", "codex", "gemini", "opencode", "copilot", "pi", "cursor", "vscode", "claude-desktop")
_BOARD = "Add the board, on which several agents coordinate? Its tools add up to 700 tokens to every request."
_PREFIX = (
    "The shell prefix is a script that Claude Code runs each shell command through. It replaces a failing command's"
    " long output with a short view, which no hook can do. The command and its exit status stay as they are."
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("client", nargs="?", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    parser.add_argument("--user", action="store_true", help="for all your projects, not just this one")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument("--yes", action="store_true", help="with no client named: take all that are found, unasked")
    parser.add_argument("--remove", action="store_true", help="undo the set-up")
    help = "offer the board's tools and compress_text (default: ask; an entry that exists keeps its tools)"
    parser.add_argument("--board", dest="with_board", action=BooleanOptionalAction, help=help)


def run(args: Namespace, settings: Settings) -> int:
    from refold.server.install import catalog

    names = [args.client] if args.client else list(_chosen(args, settings))
    board = dict.fromkeys(names, args.with_board)
    if args.with_board is None and sys.stdin.isatty() and not (args.yes or args.dry_run or args.remove):
        new = [name for name in names if not catalog.CLIENTS[name].has_entry(_root(name, args, settings))]
        if new and _agrees(_BOARD, by_default=False):
            board |= dict.fromkeys(new, True)
    for name in names:
        _set_up(name, args, settings, board[name])
    return 0


def _agrees(question: str, *, by_default: bool) -> bool:
    print(question, "[Y/n]" if by_default else "[y/N]", end=" ", flush=True)
    answer = sys.stdin.readline()  # empty only at the end of the input
    return by_default if answer.isspace() else answer.strip().lower() in ("y", "yes")


def _chosen(args: Namespace, settings: Settings) -> Iterator[str]:
    from refold.server.install import catalog, setup

    clients = {name: catalog.CLIENTS[name] for name in CLIENTS}
    if args.remove:
        found = [name for name in clients if setup.plan(name, _root(name, args, settings), False)]
        found = [name for name in found if name != "vscode" or "copilot" not in found]  # the same files
    else:
        found = [name for name, client in clients.items() if client.is_installed()]
    if not found:
        print("Nothing is set up here." if args.remove else f"No client was found. Name one: {', '.join(CLIENTS)}.")
    elif args.yes or args.dry_run:
        yield from found
    elif not sys.stdin.isatty():
        print(f"Found {', '.join(found)}. Nothing was changed: name one, or add --yes for all.")
    else:
        for name in found:
            scope = "this project" if _root(name, args, settings) else "your user"
            if _agrees(f"{'Undo' if args.remove else 'Set up'} {clients[name].title} for {scope}?", by_default=True):
                yield name


def _root(name: str, args: Namespace, settings: Settings) -> Path | None:
    from refold.server.install import catalog

    return None if args.user or not catalog.CLIENTS[name].project_file else settings.root


def _set_up(name: str, args: Namespace, settings: Settings, board: bool | None) -> None:
    from refold.server.install import catalog, prefix, setup

    client, root = catalog.CLIENTS[name], _root(name, args, settings)
    changes = setup.plan(name, root, not args.remove, board)
    for change in changes:
        if not args.dry_run:
            change.apply()
        done = f"Would {change.verb}" if args.dry_run else f"{change.verb.capitalize()}d"
        print(for_terminal("\n  ".join([f"{done} {change.path}", *change.lines])))
    if not args.remove and any(prefix.is_ours(str(change.path)) for change in changes):
        print(_PREFIX)
    scope = "this project" if root else "your user"
    if not changes:
        print(f"Nothing to change: {client.title} is {'not' if args.remove else 'already'} set up for {scope}.")
    elif not args.dry_run:
        check = "" if args.remove else " `refold doctor` checks the set-up."
        print(f"Restart {client.title} now.{check}")
    if changes and client.note and not args.remove:
        print(client.note)

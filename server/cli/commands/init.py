"""Set up a client to use refold, for this project or for the user.

With no client named, it finds those that are installed, and asks about each.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from refold.server.printing import for_terminal
from refold.server.settings import Settings

CLIENTS = ("claude-code", "codex", "gemini", "opencode", "copilot", "pi", "cursor", "vscode", "claude-desktop")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("client", nargs="?", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    parser.add_argument("--user", action="store_true", help="for all your projects, not just this one")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument("--yes", action="store_true", help="with no client named: take all that are found, unasked")
    parser.add_argument("--remove", action="store_true", help="undo the set-up")


def run(args: Namespace, settings: Settings) -> int:
    for name in [args.client] if args.client else _chosen(args, settings):
        _set_up(name, args, settings)
    return 0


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
            print(
                f"{'Undo' if args.remove else 'Set up'} {clients[name].title} for {scope}? [Y/n] ", end="", flush=True
            )
            if (answer := sys.stdin.readline()) and answer.strip().lower() in ("", "y", "yes"):
                yield name


def _root(name: str, args: Namespace, settings: Settings) -> Path | None:
    from refold.server.install import catalog

    return None if args.user or not catalog.CLIENTS[name].project_file else settings.root


def _set_up(name: str, args: Namespace, settings: Settings) -> None:
    from refold.server.install import catalog, setup

    client, root = catalog.CLIENTS[name], _root(name, args, settings)
    changes = setup.plan(name, root, not args.remove)
    for change in changes:
        if not args.dry_run:
            change.apply()
        done = f"Would {change.verb}" if args.dry_run else f"{change.verb.capitalize()}d"
        print(for_terminal("\n  ".join([f"{done} {change.path}", *change.lines])))
    scope = "this project" if root else "your user"
    if not changes:
        print(f"Nothing to change: {client.title} is {'not' if args.remove else 'already'} set up for {scope}.")
    elif not args.dry_run:
        check = "" if args.remove else " `refold doctor` checks the set-up."
        print(f"Restart {client.title} now.{check}")
    if changes and client.note and not args.remove:
        print(client.note)

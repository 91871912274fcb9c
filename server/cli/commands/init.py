"""Set up a client to use refold, for this project or for the user."""

from argparse import ArgumentParser, Namespace

from refold.server.printing import for_terminal
from refold.server.settings import Settings

CLIENTS = ("claude-code", "codex", "cursor", "vscode", "gemini", "claude-desktop", "opencode")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    parser.add_argument("--user", action="store_true", help="for all your projects, not just this one")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument("--remove", action="store_true", help="undo the set-up")


def run(args: Namespace, settings: Settings) -> int:
    from refold.server.install import catalog, setup

    client = catalog.CLIENTS[args.client]
    root = None if args.user or not client.project_file else settings.root
    changes = setup.plan(args.client, root, not args.remove)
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
    return 0

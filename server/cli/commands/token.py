"""Create, list and revoke the bearer tokens of a team server."""

import json
import sys
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from refold.server.printing import one_line
from refold.server.service import Service
from refold.server.settings import PARSERS, Settings, UserError
from refold.store import access
from refold.store.database import Database
from .. import figures


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    creating = actions.add_parser("create", help="print a new token, this once")
    creating.add_argument("name", nargs="?", default="", metavar="NAME", help="who or what it is for")
    creating.add_argument("--project", help="the one project that it can use (default: the current one)")
    actions.add_parser("list", help="list the tokens, without their secrets").add_argument(
        "--json", action="store_true", help="print one JSON array"
    )
    actions.add_parser("revoke", help="end a token").add_argument("id", metavar="ID", help="from `refold token list`")


def run(args: Namespace, settings: Settings) -> int:
    db = Service(settings).store.db
    if args.action == "create":
        _create(db, settings.project, args.name)
    elif args.action == "list":
        _list(db, as_json=args.json)
    elif access.revoke(db, args.id):
        print(f"revoked {args.id}")
    else:
        raise UserError(f"{db} has no token with that id: `refold token list` shows the ids")
    return 0


def _create(db: Database, project: str, name: str) -> None:
    if not project.strip():
        raise UserError("--project must name a project")
    try:
        PARSERS["project"](name)
    except ValueError as expected:
        raise UserError(f"a token's name must be {expected}") from None
    token, secret = access.create(db, project, name)
    print(one_line(f"token {token.id} for project {project} is in {db}. It is shown only this once:"), file=sys.stderr)
    print(secret)


def _list(db: Database, *, as_json: bool) -> None:
    tokens = list(access.by_digest(db).values())
    if as_json:
        print(json.dumps([token._asdict() for token in tokens]))
    elif not tokens:
        print(f"{db} has no tokens: `refold token create` makes one")
    else:
        rows = ([t.id, str(datetime.fromtimestamp(t.created, UTC).date()), t.project, t.name] for t in tokens)
        print(figures.table(["id", "created", "project", "name"], rows))

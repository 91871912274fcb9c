"""Copy a store between SQLite and PostgreSQL, with its ids, boards, ledger, memo and tokens."""

import re
from argparse import ArgumentParser, Namespace
from contextlib import closing

from refold.engine.view import plural
from refold.server import printing
from refold.server.mcp.team import copying
from refold.server.settings import PARSERS, Settings, UserError
from refold.store import address, state
from refold.store.database import Database
from refold.store.sqlite import Sqlite

_PLACE = "a postgresql:// address, `sqlite` for the store in your home, or another home's folder"


def configure(parser: ArgumentParser) -> None:
    summary = "copy everything into an empty store; the source stays as it is"
    copying = parser.add_subparsers(required=True, metavar="ACTION").add_parser("copy", help=summary)
    copying.add_argument("source", metavar="FROM", help=_PLACE)
    copying.add_argument("target", metavar="TO", help="the same")


def run(args: Namespace, settings: Settings) -> int:
    with closing(_database(args.source, settings)) as source, closing(_database(args.target, settings)) as target:
        if isinstance(source, Sqlite) and not source.path.is_file():
            raise UserError(f"there is no store at {source}")
        rows = copying.copy(source, target)
        with target.read() as transaction:
            held = state.load(target, transaction)
    counts = {"boards": "board", "ledger": "ledger row", "memo_results": "memo row", "tokens": "token"}
    rest = ", ".join(plural(rows[table], noun) for table, noun in counts.items())
    print(
        f"copied {plural(held.originals, 'original')} ({printing.size(held.bytes)}), {rest} from {source} to {target}"
    )
    if left_out := rows[copying.LEFT_OUT]:
        print(f"left out {plural(left_out, 'original')} with credentials")
    return 0


def _database(place: str, settings: Settings) -> Database:
    # A mistyped address must not become a folder, named after its password.
    if place == address.SQLITE or re.search(r"^\w{2,}:|://|=", place):
        return address.database_at(place, settings.home)
    return address.database_at(address.SQLITE, PARSERS["home"](place))

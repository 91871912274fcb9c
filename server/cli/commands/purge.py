"""Delete everything stored, for every project: originals, boards, the ledger and the proxy's memo."""

import sys
from argparse import ArgumentParser, Namespace

from refold.engine.view import plural
from refold.server import printing
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.store import Store, Unreachable, upkeep
from refold.store.sqlite import Sqlite


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(args: Namespace, settings: Settings) -> int:
    main = Service(settings).store
    stores = [main, *main.exact_stores(), *main.fallbacks()]
    if not args.yes:
        warning = f"This deletes everything in {' and '.join(str(store.db) for store in stores)}, for every project."
        if not sys.stdin.isatty():
            raise UserError(f"{warning} Add --yes to go on.")
        print(f"{warning} Go on? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return 1
    for store in stores:
        print(f"{store.db}: {_purge(store)}")
    return 0


def _purge(store: Store) -> str:
    try:
        freed = upkeep.purge(store.db)
    except Unreachable:  # damaged, or on a disk too full to delete rows
        if not isinstance(store.db, Sqlite):
            raise
        store.db.destroy()
        return "it could not be written, so its files were deleted"
    return f"deleted {plural(freed.originals, 'original')} ({printing.size(freed.bytes)}) and all else that it held"

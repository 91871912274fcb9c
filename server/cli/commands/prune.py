"""Delete expired originals and archived boards, and give their space back."""

from argparse import Namespace

from refold.engine.view import plural
from refold.server import printing
from refold.server.service import Service
from refold.server.settings import Settings
from refold.store import upkeep
from refold.store.memo import Memo


def run(args: Namespace, settings: Settings) -> int:
    main = Service(settings).store
    for store in (main, *main.exact_stores(), *main.fallbacks()):
        Memo(store).prune()
        freed, kept = upkeep.prune(store.db), store.usage()
        boards = f" and {plural(freed.boards, 'archived board')}" if freed.boards else ""
        print(
            f"{store.db}: deleted {plural(freed.originals, 'expired original')}{boards} ({printing.size(freed.bytes)}),"
            f" kept {kept.originals} ({printing.size(kept.bytes)})"
        )
    return 0

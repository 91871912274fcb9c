"""Delete expired originals, and give their space back."""

from argparse import ArgumentParser, Namespace

from refold.engine.view import plural
from refold.store import upkeep
from refold.store.memo import Memo

from .. import report
from ..service import Service
from ..settings import Settings


def configure(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace, settings: Settings) -> int:
    main = Service(settings).store
    for store in filter(None, (main, main.fallback())):
        Memo(store).prune()
        freed, kept = upkeep.prune(store.db), store.usage()
        print(
            f"{store.db}: deleted {plural(freed.originals, 'expired original')} ({report.size(freed.bytes)}),"
            f" kept {kept.originals} ({report.size(kept.bytes)})"
        )
    return 0

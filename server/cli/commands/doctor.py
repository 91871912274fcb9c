"""Check the settings, the store and each installed route. Exits with 1 if something is wrong."""

import os
import platform
from argparse import Namespace
from collections.abc import Iterator

from refold.engine import tokens
from refold.engine.view import plural
from refold.server import checks, printing, version
from refold.server.checks import Check
from refold.server.service import Service
from refold.server.settings import FILE, Settings, user_file
from refold.store import Store, StoreError, state
from refold.store.location import is_private
from refold.store.sqlite import Sqlite


def run(args: Namespace, settings: Settings) -> int:
    return checks.report(_checks(settings))


def _checks(settings: Settings) -> Iterator[Check]:
    from refold.server.install import doctor as clients
    from refold.server.ways.proxy import doctor as proxy

    yield Check("refold", True, f"{version()} on Python {platform.python_version()}, in project {settings.project}")
    files = [str(file) for file in (settings.root / FILE, user_file()) if file.is_file()]
    chosen = f"level {settings.level}, min_tokens {settings.min_tokens}, ttl {settings.ttl / 86_400:g} days"
    yield Check("settings", True, f"{chosen}; files read: {', '.join(files) or 'none'}")
    if settings.off:
        yield Check("switched off", None, ", ".join(sorted(settings.off)))
    yield _vocabulary()
    store = Service(settings).store
    try:
        yield from _store(store)
    except StoreError as error:
        yield Check("store", False, f"{error}. Until it can be written, output passes through unchanged.")
    for fallback in store.fallbacks():
        yield Check("fallback store", None, f"{fallback.db} holds what sandboxed commands could not write to the home")
    yield from clients.checks(settings)
    of_proxy = proxy.checks(settings)
    if any(check.ok is not None for check in of_proxy):  # its notes matter only where a base URL points at it
        yield from of_proxy


def _vocabulary() -> Check:
    try:
        return Check("vocabulary", True, f"o200k_base, {tokens.load().n_vocab:,} tokens, from the package")
    except Exception as error:
        return Check("vocabulary", False, f"it does not load ({error}): install refold again")


def _store(store: Store) -> Iterator[Check]:
    with store.db.write(lock=state.LOCK) as transaction:
        usage = state.load(store.db, transaction)
        state.save(transaction, usage)
    if isinstance(store.db, Sqlite):
        store.db.check_room()
    store.db.verify()
    yield Check("store", True, f"{store.db} is sound and can be written")
    filled = f"{plural(usage.originals, 'original')}, {printing.size(usage.bytes)} of {printing.size(store.max_bytes)}"
    if usage.refused or usage.bytes >= store.max_bytes:
        advice = "No valid id is evicted, so raise max_store_bytes, wait for originals to expire, or run `refold purge`"
        yield Check("size", False, f"{filled}: full, and {plural(usage.refused, 'output')} passed through. {advice}")
    else:
        yield Check("size", True, filled)
    if isinstance(store.db, Sqlite):
        private = is_private(store.db.path.stat())
        detail = "only you can read the store" if private else f"others may read the store: chmod 600 {store.db}*"
        yield Check("privacy", private, detail)
    elif os.path.isabs(store.project):
        yield Check("project", None, "it is named after a folder here: set `project` to share a board between machines")

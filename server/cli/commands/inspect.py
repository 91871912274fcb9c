"""Say what `compress` would fold, and why. Writes nothing."""

import json
from argparse import ArgumentParser, Namespace

from refold.engine import tokens, view
from refold.server import printing
from refold.server.service import Service
from refold.server.settings import Settings
from refold.store import Store, Unknown
from refold.store.sqlite import Sqlite
from .. import flags, results


class _Rehearsal(Store):
    """Gives ids and earlier runs, and keeps nothing."""

    def put(self, data: bytes, *, kind: str) -> str:
        return self.identify(data)

    def get(self, id: str, *, renew: bool = False) -> bytes:
        if isinstance(self.db, Sqlite) and not self.db.path.exists():  # reading would create it
            raise Unknown(f"unknown id {id}")
        return super().get(id, renew=False)


def configure(parser: ArgumentParser) -> None:
    flags.add_folding_flags(parser)


def run(args: Namespace, settings: Settings) -> int:
    service = Service(settings, _Rehearsal(settings.home, db=Service(settings).store.db))
    options = flags.folding_options(args, service.defaults)
    with flags.opened(args.file) as stream:
        text = flags.read_text(stream)
    result = service.preview(text, "tool", options)
    gaps = [line.strip() for line in result.text.split("\n") if view.GAP in line] if result.omitted else []
    if args.json:
        print(json.dumps(results.summary(result) | {"id": None, "gaps": gaps}))
        return 0
    before, after = result.tokens_before, result.tokens_after
    if result.compressed:
        lines = [
            f"would fold: {result.detail}",
            f"{before:,} → {after:,} tokens, {results.saved(before, after)} saved, {tokens.LABEL}",
            f"left out, in {view.plural(len(gaps), 'gap')}:" if result.omitted else "nothing would be omitted",
            *(f"  {gap}" for gap in gaps),
        ]
    else:
        lines = [f"would pass through unchanged ({result.reason}): {result.detail}"]
    print(printing.for_terminal("\n".join(lines)))
    return 0

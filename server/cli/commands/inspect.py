"""Say what `compress` would fold, and why. Writes nothing."""

import json
from argparse import ArgumentParser, Namespace

from refold.engine import budget, tokens, view
from refold.engine.formats.lines import reasons
from refold.engine.formats.lines.output import Output
from refold.engine.options import Options
from refold.engine.plan import make_plan
from refold.engine.result import Result
from refold.server import printing
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.store import Store, Unknown
from refold.store.sqlite import Sqlite
from .. import flags, results


class _Rehearsal(Store):
    """Gives ids and earlier runs, and keeps nothing."""

    def put(self, data: bytes, *, kind: str, masked: bytes | None = None) -> str:
        return self.identify(data, masked=masked)

    def get(self, id: str, *, renew: bool = False) -> bytes:
        if isinstance(self.db, Sqlite) and not self.db.path.exists():  # reading would create it
            raise Unknown(f"unknown id {id}")
        return super().get(id, renew=False)


def configure(parser: ArgumentParser) -> None:
    flags.add_folding_flags(parser)
    parser.add_argument("--why", type=int, metavar="LINE", help="say why this line is shown or hidden")


def run(args: Namespace, settings: Settings) -> int:
    service = Service(settings, _Rehearsal(settings.home, db=Service(settings).store.db))
    options = flags.folding_options(args, service.defaults)
    with flags.opened(args.file) as stream:
        text = flags.read_text(stream)
    result = service.preview(text, "tool", options)
    if args.why is not None:
        said = _why(text, options, result, args.why, service.store)
        print(json.dumps({"line": args.why, "why": said}) if args.json else printing.for_terminal("\n".join(said)))
        return 0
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


def _why(text: str, options: Options, result: Result, line: int, store: Store) -> list[str]:
    last = text.removesuffix("\n").count("\n") + 1
    if not 1 <= line <= last:
        raise UserError(f"--why needs a line from 1 to {last}, not {line}")
    if not result.compressed:
        return [f"line {line} is shown: the text passes through unchanged ({result.reason}): {result.detail}"]
    if not result.omitted:
        return [f"line {line} is shown: the view omits nothing"]
    plan = make_plan(text, options, store)
    if not isinstance(output := plan.document, Output) or options.since:
        raise UserError(f"--why explains a view of line output without --since, and this is {result.detail}")
    fold = budget.fit([output], plan.level, plan.options, plan.source.text, plan.count, result.id).fold
    gap = next((gap for gap in fold.body.split("\n") for a, b in view.cited_lines(gap) if a <= line <= b), "")
    fate = "shown" if line in fold.places else f"hidden, in the gap: {gap}" if gap else "dropped as blank"
    return [f"line {line} is {fate}", *reasons.of(output, plan.level, line, is_shown=line in fold.places)]

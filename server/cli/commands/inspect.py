"""Say what `compress` would fold, and why. Writes nothing."""

import json
from argparse import ArgumentParser, Namespace

from refold.engine import budget, terminal, tokens, view
from refold.engine.document import Source
from refold.engine.formats.lines import roles, score
from refold.engine.formats.lines.output import Output
from refold.engine.formats.lines.render import Layout
from refold.engine.hints import commands
from refold.engine.options import Options
from refold.engine.result import Result
from refold.server import printing
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from refold.store import Store, Unknown
from refold.store.sqlite import Sqlite
from .. import flags, results

_MOST_WEIGHTS = 8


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
        said = _why(terminal.with_visible_nuls(terminal.decoded(text)), options, result, args.why)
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


def _why(text: str, options: Options, result: Result, line: int) -> list[str]:
    last = text.removesuffix("\n").count("\n") + 1
    if not 1 <= line <= last:
        raise UserError(f"--why needs a line from 1 to {last}, not {line}")
    if not result.compressed:
        return [f"line {line} is shown: the text passes through unchanged ({result.reason}): {result.detail}"]
    if not result.omitted:
        return [f"line {line} is shown: the view omits nothing"]
    hint = commands.classify(options.command)
    output = Output(Source(text, hint.use, options.kind or hint.kind, options.exit_code, options.command, options.keep))
    layout = None
    if output.kind == result.kind and result.level and not options.since:
        layout = budget.fit([output], result.level, options, text, result.tokens_before, result.id).fold
    if not isinstance(layout, Layout):
        raise UserError(f"--why explains a view of line output without --since, and this is {result.detail}")
    span = next(span for span in layout.spans if span.first <= line <= span.last)
    index = output.run.origin.index(line - 1)
    fate = {"omitted": f"hidden, in the gap: {''.join(span.text)}", "cut": "shown in part", "blank": "dropped as blank"}
    said = [f"line {line} is {fate.get(span.state, 'shown')}", f"role: {roles.NAMES[output.run.roles[index]]}"]
    if index in output.kept:
        return [*said, "a keep pattern matches it"]
    if result.level == "safe" and layout == output.fold("safe", None):
        return [*said, "the safe level hides only passing tests and adjacent repeats, away from any trouble"]
    return said + _reckoning(output, index, is_shown=span.state != "omitted")


def _reckoning(output: Output, index: int, *, is_shown: bool) -> list[str]:
    """How the line's unit fared under the rule of admission, and the weights that counted most."""
    value, price = output.selector.value, output.selector.price
    unit = max((unit for unit in value if index in unit.lines), key=value.__getitem__, default=None)
    said = ["it is in no unit: it repeats other lines, or is routine and far from any error"]
    if unit:
        under = f", under line {output.run.origin[unit.parent.lines[0]] + 1}" if unit.parent else ""
        worth = f"chance {unit.chance:.2%} × price {price:,.0f} = {unit.chance * price:,.1f}"
        said = [f"unit: {unit.features['reason']}{under}", f"{worth}, against {unit.tokens:.0f} tokens"]
        weights = score.FITTED.of(*output.setting, unit.sort)
        for feature, n in sorted(unit.features.items(), key=lambda item: -abs(weights[item]))[:_MOST_WEIGHTS]:
            amount = n if isinstance(n, str | bool) or n < 2 else f"{1 << n - 1}-{(1 << n) - 1}"
            said.append(f"  {weights[feature, n]:+.1f}  {feature}: {amount}")
    if is_shown == (unit is not None and value[unit] > 1):
        return said
    if is_shown:
        return [*said, "it is not hidden, because a gap would be no shorter, or because it heads a failure"]
    return [*said, "it is worth its tokens, but a budget or the view's length raised the bar"]

"""Set labelled runs side by side, with the change from the first.

Label a run with REFOLD_GROUP or --group. What was not measured shows as unknown.
"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator

from refold.engine import tokens
from refold.server.printing import one_line
from refold.server.reports import comparison
from refold.server.reports.savings import Report
from refold.server.service import Service
from refold.server.settings import WAYS, Settings, UserError
from refold.store.ledger import USAGE_KINDS, reads
from refold.store.ledger.reads import Scope
from .. import figures
from ..figures import UNKNOWN, USAGE_TITLES

_TITLES = {f"{kind}_tokens": title for kind, title in USAGE_TITLES.items()} | {
    "net_tokens": "net saved",
    "wall_seconds": "wall time, s",
}
_DECIMALS = {"cost": 4, "wall_seconds": 1}
_GROUPS_TO_SUGGEST = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("groups", nargs="+", metavar="GROUP")
    parser.add_argument(
        "--prices",
        type=_prices,
        default={},
        metavar="LIST",
        help="per million tokens, such as input=3,cache_read=0.3,cache_write=3.75,output=15",
    )
    figures.add_project_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace, settings: Settings) -> int:
    db = Service(settings).whole_ledger()
    project = figures.chosen_project(args, settings, db)
    groups = []
    for name in args.groups:
        found = comparison.measure(db, Scope(project, name), settings.project, args.prices) if name else None
        if found is None:
            known = reads.groups(db, Scope(project))[:_GROUPS_TO_SUGGEST]
            advice = f"the latest groups are {', '.join(known)}" if known else "label a run with REFOLD_GROUP=NAME"
            raise UserError(one_line(f"nothing is recorded for the group {name!r}: {advice}"))
        groups.append(found)
    for group in groups[1:]:
        group["change"] = comparison.change(groups[0], group)
    if args.json:
        print(json.dumps({"counting": tokens.LABEL, "prices": args.prices or None, "groups": groups}, indent=2))
        return 0
    header = ["", groups[0]["group"], *(cell for group in groups[1:] for cell in (group["group"], "change"))]
    print(figures.table(header, _rows(groups)), *_notes(groups, bool(args.prices)), sep="\n")
    return 0


def _prices(text: str) -> dict[str, float]:
    try:
        prices = {name.strip(): float(price) for name, price in (pair.split("=") for pair in text.split(","))}
    except ValueError:
        prices = {}
    if not prices or not all(name in USAGE_KINDS and 0 <= price < 1e9 for name, price in prices.items()):
        raise ArgumentTypeError(f"expected NAME=PRICE pairs with names from {', '.join(USAGE_KINDS)}, not {text!r}")
    return prices


def _rows(groups: list[Report]) -> Iterator[list[str]]:
    first, *others = groups
    for switch in ("off", "level", "min_tokens"):
        title = "switched off" if switch == "off" else switch
        yield [title, _switch(first, switch), *(cell for group in others for cell in (_switch(group, switch), ""))]
    for name in comparison.MEASURES:
        cells = (cell for group in others for cell in (_value(group, name), _change(group, name)))
        yield [_TITLES.get(name, name.replace("_", " ")), _value(first, name), *cells]


def _switch(group: Report, name: str) -> str:
    """Several, if the group's processes differed."""
    values = [switches[name] for switches in group["switches"] or []]
    if name == "off":
        values = ["all" if set(ways) == WAYS else ",".join(ways) or "none" for ways in values]
    return " / ".join(dict.fromkeys(map(str, values))) or UNKNOWN


def _value(group: Report, name: str) -> str:
    if group[name] is None:
        return UNKNOWN
    return f"{'at least ' if name in group['partial'] else ''}{group[name]:,.{_DECIMALS.get(name, 0)}f}"


def _change(group: Report, name: str) -> str:
    change = group["change"][name]
    if change is None:
        return UNKNOWN
    if not change["difference"]:
        return "same"
    percent = "" if change["percent"] is None else f" ({change['percent']:+.1f}%)"
    return f"{change['difference']:+,.{_DECIMALS.get(name, 0)}f}{percent}"


def _notes(groups: list[Report], priced: bool) -> Iterator[str]:
    yield f"\nInput and output are tokens as the provider reported them. Saved and expanded are {tokens.LABEL}."
    if not all(group["turns"] for group in groups):
        yield "Turns, input, output and cost are known only for runs that went through `refold proxy`."
    if any(group["turns"] and group["cost"] is None for group in groups):
        yield "Cost needs a price and a count for each kind of token used." if priced else "Give --prices for the cost."

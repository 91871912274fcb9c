"""Show the tokens of context saved, net of expansions and, behind the proxy, of refold's own definitions.

Commands whose views are expanded often are listed too: there the view left out something needed.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from refold.engine.view import plural
from refold.server.printing import one_line
from refold.server.reports import savings
from refold.server.reports.savings import Report
from refold.server.service import Service
from refold.server.settings import Settings
from refold.store.ledger import USAGE_KINDS, reads
from .. import figures
from ..figures import figure, table

_COLUMNS = {
    "folds": "folds",
    "pastes": "pasted",
    "tokens_before": "before",
    "tokens_after": "after",
    "expansions": "expansions",
    "expanded_tokens": "expanded",
    "net_tokens": "net saved",
}


def configure(parser: ArgumentParser) -> None:
    figures.add_since_flag(parser)
    figures.add_project_flag(parser)
    parser.add_argument("--group", dest="only_group", metavar="NAME", help="only the runs with this label")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace, settings: Settings) -> int:
    db = Service(settings).whole_ledger()
    scope = reads.Scope(figures.chosen_project(args, settings, db), args.only_group, args.since)
    totals = reads.totals(db, scope)
    since = None if args.since is None else figures.local_time(args.since)
    report = savings.report(totals) | {"project": scope.project, "group": scope.group, "since": since}
    if args.json:
        print(json.dumps(report, indent=2))
    elif totals:
        print(*_sections(report), sep="\n\n")
    else:
        print(f"Nothing is recorded for {_scope(report)}.")
        print("Fold something first: `refold run -- COMMAND`, or `refold init CLIENT` to connect an agent.")
    return 0


def _scope(report: Report) -> str:
    parts = ["all projects" if report["project"] is None else f"project {report['project']}"]
    parts += [f"{name} {report[name]}" for name in ("group", "since") if report[name] is not None]
    return one_line(", ".join(parts))


def _sections(report: Report) -> Iterator[str]:
    yield (
        f"Net saved: {report['net_tokens']:,} tokens of context, {report['counting']}, for {_scope(report)}\n"
        f"{report['tokens_before']:,} before - {report['tokens_after']:,} after"
        f" - {report['expanded_tokens']:,} expanded, in {plural(report['folds'], 'fold')}"
        f" and {plural(report['expansions'], 'expansion')}"
    )
    if report["saved_share"] is not None:
        bound = "at most " if any(row["uncounted"] for row in report["pass_throughs"]) else ""
        yield f"That is {bound}{report['saved_share']:.1%} of the {report['output_tokens']:,} tokens of output seen."
    if (own := report["definitions"])["requests"]:
        yield (
            f"Net of refold's own cost: {report['net_sent_tokens']:,} tokens sent\n"
            f"{report['net_tokens']:,} saved + {report['replays']['saved_tokens']:,} kept out of later requests"
            f" - {own['tokens']:,} of definitions and instructions, in {plural(own['requests'], 'request')}"
        )
    else:
        yield "refold's definitions and instructions are not subtracted: only the proxy sees the requests."
    columns = {key: title for key, title in _COLUMNS.items() if key != "pastes" or report["pastes"]}
    for title, field, rows in (
        ("By source", "source", report["by_source"]),
        ("By kind", "kind", report["by_kind"]),
        ("Most expanded", "command", report["most_expanded"]),
    ):
        if rows:
            cells = ([row[field] or "(no command)", *(row[key] for key in columns)] for row in rows)
            yield table([title, *columns.values()], cells)
    if passes := report["pass_throughs"]:
        cells = ([row["reason"], row["count"], figure(row["tokens"], at_least=row["uncounted"] > 0)] for row in passes)
        yield table(["Passed through", "times", "tokens"], cells)
    if report["pastes"]:
        yield "Pasted text was in the agent's context already, so folding it saved nothing."
    if (replays := report["replays"])["count"] and not own["requests"]:
        yield (
            f"Not in the net: the proxy replayed {plural(replays['count'], 'earlier view')},"
            f" which kept {replays['saved_tokens']:,} tokens out of later requests."
        )
    if (polls := report["polls"])["count"]:
        yield (
            f"Not in the net: longer waits spared Codex an estimated {plural(polls['count'], 'poll')},"
            f" or {polls['saved_tokens']:,} tokens sent."
        )
    if (usage := report["provider_usage"])["turns"]:
        cells = ([figures.USAGE_TITLES[k], figure(usage[k], at_least=k in usage["partial"])] for k in USAGE_KINDS)
        yield table([f"Reported by the provider, {plural(usage['turns'], 'turn')}", "tokens"], cells)

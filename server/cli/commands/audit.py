"""Show where your agents' context went, and what refold would have saved.

It replays Claude Code's and Codex's own transcripts, so it works before anything is set up. It stores
nothing, sends nothing, and prints none of their text.
"""

import json
import os
import sys
import textwrap
import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from refold.server import printing
from refold.server.reports.savings import Report
from refold.server.settings import Settings, project_of
from .. import figures
from ..figures import table

_MOST_CUT, _MOST_PARTS = 8, 15


def configure(parser: ArgumentParser) -> None:
    help = "transcripts, or folders of them (default: the clients' own)"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=help)
    figures.add_since_flag(parser)
    figures.add_project_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace, settings: Settings) -> int:
    from refold.server.reports.audit import replay, report, transcripts

    since, project = (args.since or 0) / 1000, args.only_project
    if project is not None and os.path.isdir(project or "."):
        project = project_of(project or settings.root)
    files, is_complete = transcripts.find(args.paths, since), True
    with closing(replay.Audit(settings, since, project)) as audit, closing(_Progress(sum(files.values()))) as progress:
        try:
            for file, size in files.items():
                audit.add(file, progress.show)
                progress.done += size
        except KeyboardInterrupt:
            is_complete = False
    found = report.of(audit) | {"complete": is_complete, "project": project}
    found["since"] = None if args.since is None else figures.local_time(args.since)
    if args.json:
        print(json.dumps(found, indent=2))
    elif found["requests"]:
        print(*_sections(found), *_notes(found), sep="\n\n")
    else:
        places = ", ".join(map(str, args.paths or transcripts.usual_places()))
        which = "that fit --since and --project " if args.since or project else ""
        print(printing.one_line(f"There are no conversations {which}in {places}."), *_notes(found), sep="\n")
    return 0 if is_complete else 130


class _Progress:
    """On standard error: one line that a terminal redraws, or elsewhere a new line now and then."""

    def __init__(self, total: int) -> None:
        self.done, self._total, self._in_place = 0, max(total, 1), sys.stderr.isatty()
        self._due = 0.0

    def show(self, read: int) -> None:
        """`read` is how many bytes of the current file are done."""
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + (0.2 if self._in_place else 10)
            share = min((self.done + read) / self._total, 1)
            line = f"Replaying {printing.size(self._total)} of transcripts: {share:.0%}"
            self._write(f"{line} (Ctrl-C reports on the latest ones)" if self._in_place else f"{line}\n")

    def close(self) -> None:
        if self._in_place:
            self._write(f"{'':79}\r")

    def _write(self, text: str) -> None:
        print(f"\r{text}" if self._in_place else text, end="", file=sys.stderr, flush=True)


def _sections(report: Report) -> Iterator[str]:
    sent, results = report["sent_tokens"], report["result_tokens"]
    yield (
        f"{_counted(report['conversations'], 'conversation')} sent {sent:,} tokens, {report['counting']},"
        f" in {_counted(report['requests'], 'request')}.\n"
        'Every request carries all that came before it, so "sent" counts a text once for each.'
    )
    yield table(
        ["Where it went", "results", "tokens", "sent", "share"],
        (
            [row["source"], row["results"] or "", row["tokens"], row["sent_tokens"], _share(row["sent_tokens"], sent)]
            for row in report["sources"]
        ),
    )
    if report["prefix"]:
        yield table(["In the fixed prefix", "tokens", "sent", "share", "used"], _prefix_rows(report["prefix"], sent))
    yield table(
        ["Would have saved", "tokens", "of results", "sent", "of all sent"],
        (
            [route, once, _share(once, results), carried, _share(carried, sent)]
            for route, saved in report["routes"].items()
            for once, carried in [(saved["saved_tokens"], saved["saved_sent_tokens"])]
        ),
    )
    if (polls := report["polls"])["requests"]:
        made = "made", polls["requests"], polls["sent_tokens"]
        spared = "needless with the proxy (estimate)", polls["saved_requests"], polls["saved_sent_tokens"]
        header = ["Codex's polls", "requests", "sent", "of all sent"]
        yield table(header, ([*row, _share(row[-1], sent)] for row in (made, spared)))
    if cut := report["cut_by_client"]:
        rows = [[row["tool"], row["results"]] for row in cut[:_MOST_CUT]]
        rest = sum(row["results"] for row in cut[_MOST_CUT:])
        yield table(["Cut by the client", "results"], [*rows, ["others", rest]] if rest else rows)
    yield "\n".join(["What to do", *map(_advice, report["advice"])])


def _prefix_rows(parts: list[Report], all_sent: int) -> Iterator[list[str | int]]:
    """The dearest parts, then the rest of each kind together."""
    rest = defaultdict(list)
    for part in parts[_MOST_PARTS:]:
        rest[part["kind"]].append(part)
    rows = [(f"{part['kind']} {part['name']}".strip(), [part]) for part in parts[:_MOST_PARTS]]
    rows += [(_counted(len(group), f"other {kind}"), group) for kind, group in rest.items()]
    for title, group in rows:
        size, sent = (sum(part[field] for part in group) for field in ("tokens", "sent_tokens"))
        marks = {part["used"] for part in group}
        used = "some" if len(marks) > 1 else {True: "yes", False: "never", None: ""}[marks.pop()]
        yield [title, size, sent, _share(sent, all_sent), used]


def _advice(advice: Report) -> str:
    text = textwrap.fill(printing.one_line(advice["text"]), 100, initial_indent="- ", subsequent_indent="  ")
    if "setting" in advice:
        return f"{text}\n    {json.dumps(advice['setting'])}"
    return f"{text}\n    {advice['run']}" if "run" in advice else text


def _notes(report: Report) -> Iterator[str]:
    skipped = [_counted(count, name[:-1].replace("_", " ")) for name, count in report["skipped"].items() if count]
    notes = {
        "It was interrupted, so this covers only the latest transcripts.": not report["complete"],
        "Savings are before expansions, which give some back. They are tokens, not money.": report["requests"],
        f"Each route's tokens sent are net of {report['definition_tokens']:,} for refold's own definitions.": (
            report["definition_tokens"]
        ),
        f"{report['already_folded']:,} of the results were refold's views already.": report["already_folded"],
        f"The fixed prefix is unknown for {report['requests_without_prefix']:,} of the requests.": (
            report["requests_without_prefix"]
        ),
        f"Skipped: {', '.join(skipped)}.": skipped,
    }
    if chosen := [note for note, applies in notes.items() if applies]:
        yield "\n".join(chosen)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.1%}"

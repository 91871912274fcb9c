"""Turns the ledger's totals into the report that `stats`, `compare` and the dashboard show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from refold.engine import tokens
from refold.store.ledger import USAGE_KINDS
from refold.store.ledger.reads import Total

Report = dict[str, Any]  # ready for JSON

_MOST_EXPANDED = 10


def report(totals: Sequence[Total]) -> Report:
    """None stands for what was not measured."""
    ours = _only(totals, "fold", "paste", "expand")
    named = [row._replace(command="(board)") if row.source == "board" else row for row in ours]
    faults = [row for row in _breakdown(named, "command") if row["expansions"]]
    faults.sort(key=lambda row: (-row["expansions"], -row["expanded_tokens"], row["command"]))
    passes: list[Report] = [
        {"reason": reason, "count": _entries(rows), "tokens": _measured(rows), "uncounted": _uncounted(rows)}
        for reason, rows in _grouped(_only(totals, "pass"), "reason").items()
    ]
    replays, polls, requests = (_only(totals, action) for action in ("replay", "poll", "definitions"))
    net, replayed, own = _net(ours), sum(row.before - row.after for row in replays), _measured(requests)
    # Output that is a view already was counted when it was folded.
    output = net["tokens_before"] + sum(row["tokens"] or 0 for row in passes if row["reason"] != "already")
    return {
        **net,
        "output_tokens": output,
        "saved_share": net["net_tokens"] / output if output else None,
        "definitions": {"requests": _entries(requests), "tokens": own},
        "net_sent_tokens": None if own is None else net["net_tokens"] + replayed - own,
        "counting": tokens.LABEL,
        "by_source": _breakdown(ours, "source"),
        "by_kind": _breakdown(ours, "kind"),
        "most_expanded": faults[:_MOST_EXPANDED],
        "pass_throughs": sorted(passes, key=lambda row: (-row["count"], row["reason"])),
        "replays": {"count": _entries(replays), "saved_tokens": replayed},
        "polls": {"count": _entries(polls), "saved_tokens": sum(row.before for row in polls)},
        "provider_usage": _usage(_only(totals, "usage")),
    }


def _net(totals: Sequence[Total]) -> Report:
    folds, expansions = _only(totals, "fold"), _only(totals, "expand")
    before, after = sum(row.before for row in folds), sum(row.after for row in folds)
    expanded = sum(row.after for row in expansions)
    return {
        "net_tokens": before - after - expanded,
        "folds": _entries(folds),
        "tokens_before": before,
        "tokens_after": after,
        "pastes": _entries(_only(totals, "paste")),
        "expansions": _entries(expansions),
        "expanded_tokens": expanded,
    }


def _usage(totals: Sequence[Total]) -> Report:
    """Each turn has one entry of each kind. A count that only some turns reported is named in `partial`."""
    by_kind = {kind: [row for row in totals if row.kind == kind] for kind in USAGE_KINDS}
    counts = {kind: _measured(rows) for kind, rows in by_kind.items()}
    partial = [kind for kind, rows in by_kind.items() if counts[kind] is not None and _uncounted(rows)]
    return {"turns": _entries(by_kind["input"]) or None, **counts, "partial": partial}


def _breakdown(totals: Sequence[Total], field: str) -> list[Report]:
    rows = [{field: name, **_net(group)} for name, group in _grouped(totals, field).items()]
    return sorted(rows, key=lambda row: (-row["net_tokens"], row[field]))


def _grouped(totals: Iterable[Total], field: str) -> dict[str, list[Total]]:
    groups = defaultdict(list)
    for row in totals:
        groups[getattr(row, field)].append(row)
    return groups


def _only(totals: Iterable[Total], *actions: str) -> list[Total]:
    return [row for row in totals if row.action in actions]


def _entries(totals: Iterable[Total]) -> int:
    return sum(row.entries for row in totals)


def _uncounted(totals: Iterable[Total]) -> int:
    return sum(row.entries - row.counted for row in totals)


def _measured(totals: Sequence[Total]) -> int | None:
    return sum(row.after for row in totals) if any(row.counted for row in totals) else None

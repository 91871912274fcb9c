"""Turns an audit's tallies into its report, with a few things to do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

from refold.engine import tokens
from refold.engine.view import plural
from refold.server.ways.conversation import definitions
from ..savings import Report
from . import claude_code, codex, polls, prefix, servers, sources
from .replay import Audit, Tally
from .turns import Part

Key = TypeVar("Key")

ROUTES = ("hook", "proxy", "lean")
_CLIENTS = {claude_code.CLIENT: ("Claude Code", "claude"), codex.CLIENT: ("Codex", "codex")}  # its name and command
_SET_UP = {
    "hook": "refold init {client}",
    "proxy": "refold init {client} && refold proxy -- {command}",
    "lean": "refold init {client} && refold proxy --lean -- {command}",
}
_WORTH_DOING = 0.01  # of the tokens sent, beyond what a simpler route saves
_WORTH_WRAPPING = 0.1  # of a server's results
_MOST_SERVERS = 3
_MOST_TRIMMED, _WORTH_TRIMMING = 5, 100  # unused parts of one kind, and the tokens that each takes in a request
_NEEDED_TOOLS = ("Bash", "PowerShell", "Read", "Edit", "Write", "Glob", "Grep", "Skill", "ToolSearch")


def of(audit: Audit) -> Report:
    tallies = list(audit.tallies.values())
    counts, once, sent, results, cut = (
        _sum(getattr(tally, name) for tally in tallies) for name in ("counts", "tokens", "sent", "results", "cut")
    )
    saved = _savings(tallies)
    return {
        "result_tokens": counts["result_tokens"],
        "saved_tokens": saved["proxy"]["saved_tokens"],
        "sent_tokens": sent.total(),
        "counting": tokens.LABEL,
        "conversations": counts["conversations"],
        "requests": counts["requests"],
        "requests_without_prefix": counts["without_prefix"],
        "results": results.total(),
        "already_folded": counts["already_folded"],
        "sources": [
            {"source": source, "results": results[source], "tokens": once[source], "sent_tokens": count}
            for source, count in (+sent).most_common()
        ],
        "prefix": [row for tally in tallies for row in _parts(tally)],
        "routes": saved,
        "definition_tokens": counts["definition_tokens"],
        "polls": {name: sum(tally.polls[name] for tally in tallies) for name in polls.COUNTS},
        "cut_by_client": [{"tool": tool, "results": count} for tool, count in cut.most_common()],
        "advice": [
            {"client": client} | each
            for client, tally in sorted(audit.tallies.items())
            for each in (
                *_routes(client, tally),
                *_wraps(client, tally),
                *_unused(client, tally),
                *_trims(client, tally),
            )
        ],
        "skipped": {name: audit.skipped[name] for name in ("unknown_lines", "damaged_lines", "unreadable_files")},
    }


def _sum(counters: Iterable[Counter[Key]]) -> Counter[Key]:
    """Unlike `sum`, this keeps losses."""
    total: Counter[Key] = Counter()
    for counter in counters:
        total.update(counter)
    return total


def _savings(tallies: list[Tally]) -> dict[str, dict[str, int]]:
    once, sent = _sum(tally.saved for tally in tallies), _sum(tally.saved_sent for tally in tallies)
    return {
        route: {
            name: sum(count for (by, _), count in saved.items() if by == route)
            for name, saved in (("saved_tokens", once), ("saved_sent_tokens", sent))
        }
        for route in ROUTES
    }


def _routes(client: str, tally: Tally) -> Iterator[Report]:
    """The simplest route that is worth it, and each further one that adds enough."""
    (name, command), sent, so_far = _CLIENTS[client], max(tally.sent.total(), 1), 0
    savings = {route: saved["saved_sent_tokens"] for route, saved in _savings([tally]).items()}
    for route, saved in savings.items():
        if saved - so_far >= _WORTH_DOING * sent:
            so_far = saved
            text = f"{name}: the {route} would have saved {saved:,} tokens sent ({saved / sent:.1%})."
            run = _SET_UP[route].format(client=client, command=command)
            text = text.replace("the lean", "the proxy with lean")
            yield {"action": "set-up", "route": route, "sent_tokens": saved, "text": text, "run": run}
    if (spared := tally.polls["saved_sent_tokens"]) >= _WORTH_DOING * sent:
        text = (
            f"{name}: by ending polls, the proxy would have saved about {spared:,} tokens sent ({spared / sent:.1%})."
        )
        run = _SET_UP["proxy"].format(client=client, command=command)
        yield {"action": "end-polls", "route": "proxy", "sent_tokens": spared, "text": text, "run": run}
    elif not so_far:
        most = max(savings.values())
        text = f"{name}: refold is not worth setting up for work like this. At best it saves {most / sent:.1%}."
        yield {"action": "none", "sent_tokens": most, "text": text}


def _wraps(client: str, tally: Tally) -> Iterator[Report]:
    wrapped = Counter({source: saved for (by, source), saved in tally.saved_sent.items() if by == "wrap" and saved > 0})
    for source, gross in wrapped.most_common(_MOST_SERVERS):
        saved = gross - tally.counts["requests"] * definitions.expand_tokens()
        if (share := saved / tally.sent[source]) >= _WORTH_WRAPPING:
            text = (
                f"{_CLIENTS[client][0]}: with no hook or proxy, wrapping the {source} would have saved"
                f" {saved:,} tokens sent ({share:.0%} of its results)."
            )
            server, run = source.removeprefix(sources.SERVER), "refold wrap -- ITS_COMMAND"
            yield {"action": "wrap", "server": server, "sent_tokens": saved, "text": text, "run": run}


def _unused(client: str, tally: Tally) -> Iterator[Report]:
    for server, requests in sorted(servers.configured(client, tally).items()):
        # Our own works through the hook without being called.
        if (part := Part(prefix.SERVER, sources.server_key(server))) not in tally.used and part != prefix.REFOLD:
            sent = tally.parts_sent[part] or None
            size = f"It took at least {sent:,} tokens sent" if sent else "Its tools are part of the fixed prefix"
            text = (
                f"{_CLIENTS[client][0]}: the MCP server {server} is configured, but none of"
                f" {plural(requests, 'request')} called it. {size}: consider switching it off."
            )
            yield {"action": "remove", "server": server, "requests": requests, "sent_tokens": sent, "text": text}


def _parts(tally: Tally) -> Iterator[Report]:
    """Of the fixed prefix, the dearest first. `tokens` is the mean over the requests that carried one."""
    for part, sent in tally.parts_sent.most_common():
        used = part in tally.used if part.kind in prefix.CALLABLE else None
        yield part._asdict() | {"tokens": sent // tally.parts_requests[part], "sent_tokens": sent, "used": used}


def _trims(client: str, tally: Tally) -> Iterator[Report]:
    """For the largest unused tools, skills and agents, the setting of Claude Code that shrinks them."""
    unused = [row for row in _parts(tally) if row["used"] is False and row["tokens"] >= _WORTH_TRIMMING]
    # No setting shortens a plugin's skill, whose name has a colon.
    unused = [row for row in unused if row["name"] not in _NEEDED_TOOLS and ":" not in row["name"]]
    for kind in (prefix.TOOL, prefix.SKILL, prefix.AGENT):
        if not (rows := [row for row in unused if row["kind"] == kind][:_MOST_TRIMMED]):
            continue
        names, sent = [row["name"] for row in rows], sum(row["sent_tokens"] for row in rows)
        setting: Report
        if kind == prefix.SKILL:
            setting, effect = {"skillOverrides": dict.fromkeys(names, "name-only")}, "lists them by name alone"
            sent -= sum(tokens.count(f"- {name}\n") * tally.parts_requests[Part(kind, name)] for name in names)
        else:
            rules = names if kind == prefix.TOOL else [f"Agent({name})" for name in names]
            setting, effect = {"permissions": {"deny": rules}}, "takes them away"
        text = (
            f"{_CLIENTS[client][0]}: none of {plural(tally.counts['requests'], 'request')} used these {kind}s."
            f" In settings.json, this {effect}, which would have saved {sent:,} tokens sent"
            f" ({sent / max(tally.sent.total(), 1):.1%})."
        )
        yield {"action": "trim", "sent_tokens": sent, "text": text, "setting": setting}

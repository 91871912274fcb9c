"""What a tool call says of its output. The hook, `run`, `wrap` and the proxy all ask here."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from refold.engine import Options, Result, Use, alarms, tokens, view
from refold.engine.hints.commands import classify, use_of_file
from ..limits import Limit
from ..service import Service
from ..settings import Way
from . import pages

# Another client or gateway may put anything before these.
_OUR_TOOL = re.compile(r"(?:^|_)(?:expand|compress_text|board_(?:read|post|task|lock))$")
_READS = frozenset({"read", "cat", "view", "open", "edit", "write", "patch", "replace"})
_FILE_NOUNS = frozenset({"file", "files", "blob", "contents", "source", "code", "snippet", "symbol", "notebook"})
_LISTS = frozenset({"list", "search", "grep", "glob", "tree"})
_SECRET_NOUNS = frozenset({"secret", "secrets", "credential", "credentials", "password", "passwords", "env", "vault"})
_PATH_ARGUMENT = re.compile(r"(?i)(?:^|_)(?:file_?)?(?:path|file|filename|uri)s?$")
BYPASS = "REFOLD_OFF=['\"]*(all|1|true|tool|hook|run|wrap|proxy|board)"  # also read by bash
_RECOVERY = re.compile(r"""\brefold(?:\.exe|\.server)?["']? +expand\b|/expand/c_""")
# In place of a client's short preview, pages of a listing would cost more than they tell.
_INSTEAD_OF_A_PREVIEW = 8_000  # characters
_SMALLEST_VIEW = 2_000


@dataclass(frozen=True)
class Call:
    """A shell's `command`, or another `tool` with its `arguments`."""

    command: str | None = None
    tool: str = ""
    arguments: object = None
    exit_code: int | None = None
    limit: Limit | None = None  # the client's, on this result
    may_omit: bool = True  # False where the agent cannot expand, or has picked out these very parts
    focus: Sequence[str] = ()  # the files that the agent just edited, newest first

    @property
    def is_protected(self) -> bool:
        """Whether the result must stay exact, whatever it holds."""
        if self.command is None:
            return use_of_tool(self.tool, self.arguments) is Use.READ
        # `REFOLD_OFF=all COMMAND` reaches no process of ours as a variable, so the command's text is read.
        return bool(re.search(BYPASS, self.command) or _RECOVERY.search(self.command))

    @property
    def label(self) -> str:
        """Names the call in a gap. It holds no argument, since one might be a secret."""
        if self.command is None:
            return self.tool.rpartition("__")[2][:40]
        return f"`{name}`" if (name := classify(self.command).name) else "a command"

    @property
    def signature(self) -> str:
        """The same for a call that is made again."""
        spelled = json.dumps([self.command, self.tool, self.arguments], sort_keys=True, default=lambda text: text.value)
        return hashlib.sha256(spelled.encode()).hexdigest()[:16]


class Terms(NamedTuple):
    options: Options
    delivered: str | None  # what the client would have shown of the output, if not all


def terms_of(call: Call, output: str, defaults: Options) -> Terms:
    """How to fold a call's output, where nobody asked for that."""
    use = use_of_tool(call.tool, call.arguments) if call.command is None else None
    options = replace(
        defaults,
        asked=False,
        command=pages.as_fetch(call.tool, call.arguments, output) if use is Use.ITEMS else call.command,
        use=use,
        exit_code=call.exit_code,
        protect=call.is_protected,
        sought=str(call.arguments.get("pattern", "")) if isinstance(call.arguments, dict) else "",
        focus=call.focus,
        ceiling="aggressive" if call.may_omit else "lossless",
    )
    if (limit := call.limit) is None:
        return Terms(options, None)
    delivered = limit.cut(output)
    is_listed = (use or classify(call.command).use) not in (Use.RUN, Use.DIFF)
    if delivered and limit.preview and is_listed and not pages.is_snapshot(output):
        limit = replace(limit, characters=min(limit.characters, _INSTEAD_OF_A_PREVIEW))
    return Terms(limit.applied_to(options), delivered)


class Outcome(NamedTuple):
    """What to show of a call's output."""

    call: Call
    result: Result
    delivered: str | None  # as in `Terms`

    @property
    def view(self) -> str | None:
        """None if the output should go as it is."""
        return self.result.text if self.result.compressed else None

    def record(self, service: Service, way: Way, agent: str | None = None) -> None:
        """Enters it in the ledger, once the agent is sure to be given it."""
        service.record_fold(self.result, way, delivered=self.delivered, command=self.call.command, agent=agent)


def fold(
    service: Service,
    way: Way,
    call: Call,
    output: str,
    *,
    defaults: Options | None = None,
    shown: str | None = None,
    unsent: str | None = None,
    footer: str = "",
) -> Outcome:
    """Folds a call's output into a view that stands alone, for the ways in that cannot see the agent's context.

    `shown` is what the client puts in the output's place, where its limit does not say. `unsent` is what is left
    of an output whose start the agent has had. `footer` follows a view that omits something.
    """
    options, delivered = terms_of(call, output, defaults or service.defaults)
    is_preview = unsent is None and bool(shown or (delivered and call.limit and call.limit.preview))
    if unsent is not None:  # no line is counted as saved twice
        shown = (call.limit and call.limit.cut(unsent)) or unsent
    delivered = delivered if shown is None else shown
    result = service.preview(output, way, options)
    if result.compressed and delivered and is_preview and not _beats_preview(result, delivered):
        if way == "wrap":  # a server's result should fit, so a view of the preview's size stands in
            result = service.preview(output, way, replace(options, max_chars=max(len(delivered), _SMALLEST_VIEW)))
        else:
            result = Result(output, result.kind, reason="no-gain", detail="the client's preview says as much")
    if footer and result.omitted:
        counted = result.tokens_before, result.tokens_after + tokens.count(footer)
        result = replace(result, text=result.text + footer, counted=counted)
    return Outcome(call, result, delivered)


def _beats_preview(result: Result, preview: str) -> bool:
    """Whether a view is complete, no larger than the preview, or holds a page, verdict or trouble that it lacks."""
    if not result.omitted or result.kind == "page" or result.tokens_after <= tokens.count(preview):
        return True
    if result.kind in ("test", "build", "lint", "install", "ci"):
        return True  # a preview shows a run's start, and the verdict is at its end
    # An alarm word in source code or in a search hit is no sign of trouble.
    lines = [] if result.kind in ("diff", "listing") else result.text.split("\n")[1:]
    return any(line.strip() not in preview for line in alarms.raised_in(lines) if not line.startswith(view.GAP))


def use_of_tool(name: str, arguments: object) -> Use:
    """READ for an MCP tool whose result must stay exact: ours, one that reads or edits a file, or one for secrets."""
    words = _words(name)
    if _OUR_TOOL.search("_".join(words)) or names_secrets(name):
        return Use.READ
    if not _LISTS.isdisjoint(words):
        return Use.ITEMS
    given = arguments.items() if isinstance(arguments, dict) else ()
    paths = [value for key, value in given if _PATH_ARGUMENT.search(key)]
    names_source = any(isinstance(path, str) and use_of_file(path) is Use.READ for path in paths)
    reads = not _READS.isdisjoint(words) and (bool(paths) or len(words) == 1)
    fetches = bool(paths) and not {"get", "fetch", "show", "load", "download"}.isdisjoint(words)
    return Use.READ if names_source or reads or fetches or not _FILE_NOUNS.isdisjoint(words) else Use.ITEMS


def names_secrets(tool: str) -> bool:
    return not _SECRET_NOUNS.isdisjoint(_words(tool))


def _words(tool: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool.rpartition("__")[2]).lower())

"""What a tool call says of its output. The hook, `run`, `wrap` and the proxy all ask here."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from refold.engine import Options, Use
from refold.engine.hints.commands import classify, use_of_file
from ..limits import Limit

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


@dataclass(frozen=True)
class Call:
    """A shell's `command`, or another `tool` with its `arguments`."""

    command: str | None = None
    tool: str = ""
    arguments: object = None
    exit_code: int | None = None
    limit: Limit | None = None  # the client's, on this result
    may_omit: bool = True  # False where the agent cannot expand, or has picked out these very parts

    @property
    def is_protected(self) -> bool:
        """Whether the result must stay exact, whatever it holds."""
        if self.command is None:
            return use_of_tool(self.tool, self.arguments) is Use.READ
        # `REFOLD_OFF=all COMMAND` reaches no process of ours as a variable, so the command's text is read.
        return bool(re.search(BYPASS, self.command) or _RECOVERY.search(self.command))


class Terms(NamedTuple):
    options: Options
    delivered: str | None  # what the client would have shown of the output, if not all


def terms_of(call: Call, output: str, defaults: Options) -> Terms:
    """How to fold a call's output, where nobody asked for that."""
    use = use_of_tool(call.tool, call.arguments) if call.command is None else None
    options = replace(
        defaults,
        asked=False,
        command=call.command,
        use=use,
        exit_code=call.exit_code,
        protect=call.is_protected,
        ceiling="aggressive" if call.may_omit else "lossless",
    )
    if (limit := call.limit) is None:
        return Terms(options, None)
    delivered = limit.cut(output)
    if delivered and limit.preview and (use or classify(call.command).use) not in (Use.RUN, Use.DIFF):
        limit = replace(limit, characters=min(limit.characters, _INSTEAD_OF_A_PREVIEW))
    return Terms(limit.applied_to(options), delivered)


def use_of_tool(name: str, arguments: object) -> Use:
    """READ for an MCP tool whose result must stay exact: ours, one that reads or edits a file, or one for secrets."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition("__")[2]).lower())
    if _OUR_TOOL.search("_".join(words)) or not _SECRET_NOUNS.isdisjoint(words):
        return Use.READ
    if not _LISTS.isdisjoint(words):
        return Use.ITEMS
    given = arguments.items() if isinstance(arguments, dict) else ()
    paths = [value for key, value in given if _PATH_ARGUMENT.search(key)]
    names_source = any(isinstance(path, str) and use_of_file(path) is Use.READ for path in paths)
    reads = not _READS.isdisjoint(words) and (bool(paths) or len(words) == 1)
    fetches = bool(paths) and not {"get", "fetch", "show", "load", "download"}.isdisjoint(words)
    return Use.READ if names_source or reads or fetches or not _FILE_NOUNS.isdisjoint(words) else Use.ITEMS

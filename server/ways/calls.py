"""What a tool call says about its result, for the ways in that nobody asked for."""

import re

from refold.engine import Use
from refold.engine.hints.commands import use_of_file

# Another client or gateway may put anything before these.
_OUR_TOOL = re.compile(r"(?:^|_)(?:expand|compress_text|board_(?:read|post|task|lock))$")
_READS = frozenset({"read", "cat", "view", "open", "edit", "write", "patch", "replace"})
_FILE_NOUNS = frozenset({"file", "files", "blob", "contents", "source", "code", "snippet", "symbol", "notebook"})
_LISTS = frozenset({"list", "search", "grep", "glob", "tree"})
_PATH_ARGUMENT = re.compile(r"(?i)(?:^|_)(?:file_?)?(?:path|file|filename|uri)s?$")
BYPASS = "REFOLD_OFF=['\"]*(all|1|true|tool|hook|run|wrap|proxy|board)"  # also read by bash


def use_of_tool(name: str, arguments: object) -> Use:
    """READ for an MCP tool whose result must stay exact: ours, or one that reads or edits a file."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition("__")[2]).lower())
    if _OUR_TOOL.search("_".join(words)):
        return Use.READ
    if not _LISTS.isdisjoint(words):
        return Use.ITEMS
    given = arguments.items() if isinstance(arguments, dict) else ()
    paths = [value for key, value in given if _PATH_ARGUMENT.search(key)]
    names_source = any(isinstance(path, str) and use_of_file(path) is Use.READ for path in paths)
    reads = not _READS.isdisjoint(words) and (bool(paths) or len(words) == 1)
    fetches = bool(paths) and not {"get", "fetch", "show", "load", "download"}.isdisjoint(words)
    return Use.READ if names_source or reads or fetches or not _FILE_NOUNS.isdisjoint(words) else Use.ITEMS


def is_bypassed(command: str) -> bool:
    """`REFOLD_OFF=all COMMAND` reaches no process of ours as a variable, so the command's text is read."""
    return re.search(BYPASS, command) is not None

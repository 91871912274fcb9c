"""Itemises the fixed prefix, from what Claude Code's transcripts record of it."""

import json
import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from refold.server.ways.conversation.apis import Json, ToolUse, objects
from . import sources
from .turns import Announced, Part

SYSTEM, TOOL, SKILL, AGENT, MEMORY, SERVER = "system prompt", "tool", "skill", "agent", "memory file", "MCP server"
CALLABLE = (TOOL, SKILL, AGENT, SERVER)  # of the others, nothing shows whether they were of use
REFOLD = Part(SERVER, "refold")

_TYPED_SKILL = re.compile(r"<command-name>/([^<\s]{1,100})</command-name>")


def announced_in(record: Json) -> Announced:
    """`record` is an attachment, or the shape of a request."""
    return {(Part(kind, name[:100]), piece): text for kind, name, piece, text in _pieces(record)}


def _pieces(record: Json) -> Iterator[tuple[str, str, str, str]]:
    """The kind and name of a part, which piece of it this is, and the text."""
    kind, names = record.get("type"), _strings(record.get("addedNames"))
    if kind == "mcp_instructions_delta":
        for name, text in zip(names, _strings(record.get("addedBlocks")), strict=False):
            yield SERVER, sources.server_key(name), "instructions", text
    elif kind == "deferred_tools_delta":  # until it is loaded, such a tool costs only its name
        for name in names:
            yield *_owner_of(name), name, f"{name}\n"
    elif kind == "agent_listing_delta":
        for name, text in zip(_strings(record.get("addedTypes")), _strings(record.get("addedLines")), strict=False):
            yield AGENT, name, "", text
    elif kind == "skill_listing":
        for name, text in _skills(str(record.get("content")), set(_strings(record.get("names")))).items():
            yield SKILL, name, "", text
    elif kind == "instructions":
        for file in objects(record.get("files")):
            path = str(file.get("path"))
            yield MEMORY, f"{file.get('type')} {PureWindowsPath(path).name}", path, str(file.get("content"))
    elif kind is None and (tools := objects(record.get("tools"))):  # a request with none only asks for a title
        yield SYSTEM, "", "", "\n".join(str(block.get("text")) for block in objects(record.get("system")))
        for tool in tools:
            if not tool.get("defer_loading"):
                name = str(tool.get("name"))
                yield *_owner_of(name), name, json.dumps(tool, ensure_ascii=False, separators=(",", ":"))


def _skills(listing: str, names: set[str]) -> dict[str, str]:
    """Each starts a line as `- name: description`, and may run on for more lines."""
    skills, name = dict[str, list[str]](), ""
    for line in listing.splitlines(keepends=True):
        if (first := line.removeprefix("- ").partition(": ")[0].strip()) in names:
            name = first
        if name:
            skills.setdefault(name, []).append(line)
    return {name: "".join(lines) for name, lines in skills.items()}


def _owner_of(tool: str) -> Part:
    return Part(SERVER, sources.server_key(tool.split("__")[1])) if tool.startswith("mcp__") else Part(TOOL, tool)


def _strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def used_by(call: ToolUse | None) -> set[Part]:
    if call is None:
        return set()
    used = {_owner_of(call.name), *(Part(SERVER, name) for name in sources.servers_called(call))}
    arguments = call.input if isinstance(call.input, dict) else {}
    if call.name == "Skill":
        used.add(Part(SKILL, str(arguments.get("skill")).removeprefix("/")))
    elif call.name in ("Agent", "Task"):
        used.add(Part(AGENT, str(arguments.get("subagent_type") or "general-purpose")))
    return used


def used_in(words: str) -> set[Part]:
    """The skills that the user typed as commands."""
    return {Part(SKILL, name) for name in _TYPED_SKILL.findall(words)}

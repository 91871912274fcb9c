"""The MCP servers that a client is set up with."""

import json
import os
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from refold.server import project
from refold.server.ways.conversation.apis import Json, object_at
from . import claude_code, transcripts
from .replay import Tally


def configured(client: str, tally: Tally) -> Counter[str]:
    """Each server that is switched on, with the number of requests that were made where it is."""
    home, requests = transcripts.folders()[client], Counter[str]()
    if client == claude_code.CLIENT:
        users, projects = (home if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json", ".mcp.json"
    else:
        users, projects = home / "config.toml", ".codex/config.toml"
    own = _read(users) if tally.is_users_own else {}
    for folder, count in tally.requests_in.items():
        root = project.root_of(Path(folder))
        shared, local = _read(root / projects) if folder else {}, object_at(object_at(own, "projects"), str(root))
        names = {name for settings in (own, shared, local) for name in _servers(settings)}
        for key in ("disabledMcpServers", "disabledMcpjsonServers"):
            names -= set(map(str, off)) if isinstance(off := local.get(key), list) else set()
        requests.update(dict.fromkeys(names, count))
    return requests


def _servers(settings: Json) -> list[str]:
    entries = object_at(settings, "mcpServers") | object_at(settings, "mcp_servers")
    return [name for name in entries if object_at(entries, name).get("enabled") is not False]


def _read(file: Path) -> Json:
    with suppress(OSError, ValueError, RecursionError):
        parse = tomllib.loads if file.suffix == ".toml" else json.loads
        if file.is_file() and isinstance(settings := parse(file.read_text("utf-8-sig")), dict):
            return settings
    return {}

"""The clients that `refold init` knows: where each keeps its servers, and how it allows a tool."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..settings import PARSERS, UserError
from ..ways.hook import gemini
from ..ways.process import launcher
from . import files
from .files import Change, Data

SERVER = "refold"
_EXPAND_ONLY, _NO_BOARD = "--expand-only", "--no-board"  # the second keeps compress_text, where no hook folds commands
# Codex starts a server with almost no environment, and `expand` must find the store that `refold run` used.
_NOT_FOR_A_SERVER = ("token", "anthropic_upstream", "openai_upstream")
_LIBPQ = "HOST PORT DATABASE USER PASSWORD PASSFILE SERVICE SERVICEFILE SSLMODE SSLROOTCERT SSLCERT SSLKEY"
_FORWARDED = [f"REFOLD_{name.upper()}" for name in PARSERS if name not in _NOT_FOR_A_SERVER]
_FORWARDED += ["CODEX_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", *(f"PG{name}" for name in _LIBPQ.split())]
# Gemini CLI keeps from its servers what looks like a secret, unless the entry names it.
_STRIPPED = ("REFOLD_MIN_TOKENS", "REFOLD_STORE", "PGPASSWORD", "PGSSLKEY", "PGSSLCERT", "PGSSLROOTCERT")


@dataclass(frozen=True)
class Client:
    title: str
    program: str  # on the PATH, if the client is installed
    project_file: str | None
    user_file: Callable[[], Path]
    key: str = "mcpServers"
    options: Data = field(default_factory=dict)  # of the server's entry; the user's own values stay
    serve: tuple[str, ...] = ("serve",)
    fewest_tools: str = _EXPAND_ONLY  # the flag for a set-up without the board
    allow: Callable[[Data, bool], None] | None = None  # lets `expand` run unasked, or stops doing so
    note: str = ""
    is_app: bool = False

    def file(self, root: Path | None) -> Path:
        """The project's file, or with no root the user's."""
        path = root / self.project_file if root and self.project_file else self.user_file()
        commented = path.with_suffix(".jsonc")
        return commented if self.key == "mcp" and commented.exists() else path

    def is_installed(self) -> bool:
        """An app may have no command, and then its settings folder tells."""
        folder = self.user_file().parent
        return bool(shutil.which(self.program)) or (self.is_app and folder.is_dir())

    def command_in(self, entry: Any) -> list[str]:
        command, arguments = files.peek(entry, "command"), files.peek(entry, "args")
        words = command if isinstance(command, list) else [command] if command else []
        return [str(word) for word in words + (arguments if isinstance(arguments, list) else [])]

    def has_entry(self, root: Path | None) -> bool:
        return bool(files.peek(files.read(self.file(root)), self.key, SERVER))

    def plan(
        self, root: Path | None, wanted: bool, board: bool | None, also: Callable[[Data, bool], None] | None
    ) -> Change:
        """With no word on the `board`, an entry keeps its tools. `also` makes further changes to the same file."""

        def edit(data: Data) -> None:
            if wanted:
                self._register(files.section(data, self.key, SERVER), board)
            elif "serve" in self.command_in(files.peek(data, self.key, SERVER)):
                files.discard(data, self.key, SERVER)
            for change in filter(None, (self.allow, also)):
                change(data, wanted)

        return files.plan(self.file(root), edit)

    def _register(self, entry: Data, board: bool | None) -> None:
        old = self.command_in(entry)
        if entry and "serve" not in old:
            raise UserError(f"it has another server called {SERVER}: rename or remove that first")
        own_flags = [word for word in old[old.index("serve") :] if word not in self.serve] if old else []
        if board is not None or not old:
            own_flags = [word for word in own_flags if word not in (_EXPAND_ONLY, _NO_BOARD)]
            own_flags += [] if board else [self.fewest_tools]
        program, *arguments = [*launcher(), *self.serve, *own_flags]
        entry |= {"command": [program, *arguments]} if self.key == "mcp" else {"command": program, "args": arguments}
        for name, value in self.options.items():
            if isinstance(value, dict):
                files.section(entry, name).update(value | entry[name])
            entry.setdefault(name, value)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def app_settings() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("APPDATA", "AppData/Roaming") if sys.platform == "win32" else _folder("XDG_CONFIG_HOME", ".config")


def _claude_desktop() -> Path:
    """The Windows store's package has a settings folder of its own."""
    packaged = _folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    return next(packaged, app_settings() / "Claude") / "claude_desktop_config.json"


def copilot_folder() -> Path:
    return _folder("COPILOT_HOME", ".copilot")


def opencode_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config") / "opencode"


def pi_folder() -> Path:
    return _folder("PI_CODING_AGENT_DIR", ".pi/agent").expanduser()


def _allow_in_opencode(data: Data, wanted: bool) -> None:
    tool = f"{SERVER}_expand"
    if wanted and isinstance(data.get("permission", {}), dict):  # one word for all tools is the user's choice
        files.section(data, "permission").setdefault(tool, "allow")
    elif not wanted and files.peek(data, "permission", tool) == "allow":
        files.discard(data, "permission", tool)


_TRUST = "{} reads a project's settings only once you trust the project."
_COPILOT = Client(
    "Copilot CLI",
    "copilot",
    ".mcp.json",
    lambda: copilot_folder() / "mcp-config.json",
    options={"type": "stdio", "deferTools": "never"},  # or, among many tools, `expand` must be searched for
    note=_TRUST.format("Copilot"),
)
CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        "claude",
        ".mcp.json",
        lambda: _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        options={"type": "stdio"},
        serve=("serve", "--hook"),
    ),
    "codex": Client(
        "Codex",
        "codex",
        ".codex/config.toml",
        lambda: _folder("CODEX_HOME", ".codex") / "config.toml",
        key="mcp_servers",
        options={"env_vars": _FORWARDED, "omit_tools_from": ["deferred", "code_mode"], "required": True},
        note="Codex reads a project's settings only once you trust the project. Its hooks cannot fold output: "
        "start it through `refold proxy`, or have it run tests and builds as `refold run -- COMMAND`, "
        "which your rules for COMMAND do not match. Codex now waits for refold, and will not start without it: "
        "use --remove before you uninstall.",
    ),
    "cursor": Client(
        "Cursor",
        "cursor-agent",
        ".cursor/mcp.json",
        lambda: Path.home() / ".cursor/mcp.json",
        fewest_tools=_NO_BOARD,
        note="Unless ~/.cursor/permissions.json holds your MCP allowlist, add expand to it when Cursor first asks.",
        is_app=True,
    ),
    "vscode": replace(_COPILOT, title="VS Code", program="code"),  # its agent is Copilot CLI's, with the same files
    "gemini": Client(
        "Gemini CLI",
        "gemini",
        ".gemini/settings.json",
        lambda: gemini.folder() / "settings.json",
        options={"env": {name: f"${{{name}:-}}" for name in _STRIPPED}},
        note=_TRUST.format("Gemini CLI"),
    ),
    "claude-desktop": Client(
        "Claude Desktop",
        "claude-desktop",
        None,
        _claude_desktop,
        fewest_tools=_NO_BOARD,
        note="Claude Desktop keeps its permissions in the app: always allow expand when it first asks.",
        is_app=True,
    ),
    "opencode": Client(
        "OpenCode",
        "opencode",
        "opencode.json",
        lambda: opencode_folder() / "opencode.json",
        key="mcp",
        options={"type": "local", "codemode": False},  # or version 2 offers the tools only inside scripts
        allow=_allow_in_opencode,
    ),
    "copilot": _COPILOT,
    "pi": Client(
        "pi",
        "pi",
        ".pi/mcp.json",
        lambda: pi_folder() / "mcp.json",
        options={"exposure": "direct"},
        note=_TRUST.format("pi"),
    ),
}

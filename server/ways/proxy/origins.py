"""Reads which command or tool a request's call ran, and whether the model can undo a fold."""

import json
import re
import shlex
from typing import Any, NamedTuple

from ..calls import Call
from .apis import Json, ToolUse, object_at, objects

# In lower case. A tool that is not named here, and is not from an MCP server, is left alone.
_SHELLS = frozenset(
    {"bash", "shell", "powershell", "terminal", "shell_command", "exec_command", "local_shell", "container.exec"}
    | {"run_command", "run_shell_command", "run_terminal_cmd", "run_in_terminal", "execute_command", "execute_bash"}
)
_SEARCHES = frozenset({"grep", "glob", "ls", "grep_files", "grep_search", "list_dir", "list_directory", "list_files"})
_COMMAND_KEYS = ("command", "cmd", "commands")

_SCRIPT_TOOL = re.compile(r"\btools\b(?:\.(\w+))?")
_SCRIPT_COMMAND = re.compile(
    r"""\bcmd["']?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`)\s*[,}]""", re.S
)
_SCRIPT_ARGUMENT = re.compile(r"""\b(\w+)["']?\s*:\s*["'`]?([^"'`,}\s]*)""")
_SCRIPT_POLL = re.compile(r"""write_stdin\(\s*\{([^{}]*)\}""")
_SCRIPT_FIELD = re.compile(r"""\b(session_id|chars)\b["']?\s*:?\s*([^,\s]*)""")
_SCRIPT_NARROWS = re.compile(r"\.(?:filter|match|matchAll|split|slice|substring|replace|replaceAll)\(|JSON\.parse")
_LONGEST_SCRIPT = 20_000  # characters; a longer one carries a file, not a few commands


class Origin(NamedTuple):
    """Where a result came from."""

    call: Call
    sessions: tuple[str, ...] = ()  # running commands that the call waits for
    scripted: bool = False  # printed by a script of the model's, perhaps inside JSON
    narrowed: bool = False  # that script picked out parts


def origin_of(call: ToolUse | None) -> Origin | None:
    """None if the result must stay as it is."""
    origin = _read(call) if call else None
    return None if origin is None or origin.call.is_protected else origin


def _read(call: ToolUse) -> Origin | None:
    name, arguments = call.name.lower(), _arguments(call.input)
    if name.startswith("mcp_") or call.namespace.startswith("mcp_") or name in _SEARCHES:
        return Origin(Call(tool=call.name, arguments=arguments))
    if name == "write_stdin":
        return None if arguments.get("chars") else Origin(Call(""), sessions=(str(arguments.get("session_id")),))
    if name == "exec" and not arguments and isinstance(call.input, str):
        return _origin_of_script(call.input)
    command = _command(arguments) if name in _SHELLS else None
    return Origin(Call(command)) if command else None


def offers_expand(tools: list[Json], namespace: str = "") -> bool:
    for tool in tools:
        tool = object_at(tool, "function") or tool
        name = str(tool.get("name"))
        if offers_expand(objects(tool.get("tools")), name):
            return True
        if name == "exec" and re.search(r"\bmcp__\w{0,64}refold\w{0,64}__expand\b", str(tool.get("description"))):
            return True  # Codex lists a script's tools in prose
        if name.endswith("expand"):
            fields = object_at(object_at(tool, "input_schema") or object_at(tool, "parameters"), "properties")
            is_bare = name == "expand" and not namespace.startswith("mcp_") and (not fields or "id" in fields)
            if is_bare or "refold" in namespace + name or fields.keys() >= {"id", "lines", "grep"}:
                return True
    return False


def _arguments(input: Any) -> Json:
    if isinstance(input, str):
        try:
            input = json.loads(input)
        except (ValueError, RecursionError):
            return {}
    return input if isinstance(input, dict) else {}


def _command(arguments: Json) -> str | None:
    key = next((key for key in _COMMAND_KEYS if key in arguments), "")
    value = arguments.get(key)
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return "\n".join(value) if key == "commands" else shlex.join(value)
    return value if isinstance(value, str) else None


def _origin_of_script(script: str) -> Origin | None:
    """Codex's code mode. Only a script whose every call can be read off its text is understood."""
    names = _SCRIPT_TOOL.findall(script) if len(script) <= _LONGEST_SCRIPT else []
    if not names:
        return None
    arguments = dict(_SCRIPT_ARGUMENT.findall(script))
    if all(name.startswith("mcp_") and origin_of(ToolUse(name, arguments)) for name in names):
        return Origin(Call(tool=names[0], arguments=arguments), scripted=True)
    commands = [_unescaped("".join(literal)) for literal in _SCRIPT_COMMAND.findall(script)]
    polls = [dict(_SCRIPT_FIELD.findall(fields)) for fields in _SCRIPT_POLL.findall(script)]
    sessions = tuple(poll.get("session_id", "") for poll in polls if poll.get("chars", '""') in ('""', "''"))
    if sorted(names) != ["exec_command"] * len(commands) + ["write_stdin"] * len(sessions):
        return None
    return Origin(Call("\n".join(commands)), sessions, scripted=True, narrowed=bool(_SCRIPT_NARROWS.search(script)))


def _unescaped(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)

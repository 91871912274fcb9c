"""Reads which command or tool a request's call ran, and whether the model can undo a fold."""

import json
import re
import shlex
from typing import Any, NamedTuple

from refold.engine import Use
from refold.engine.hints.commands import classify
from .. import edited
from ..calls import Call
from .apis import Json, ToolUse, object_at, objects
from .spans import Text

# In lower case. A tool that is not named here, and is not from an MCP server, is left alone.
_SHELLS = frozenset(
    {"bash", "shell", "powershell", "terminal", "shell_command", "exec_command", "local_shell", "container.exec"}
    | {"run_command", "run_shell_command", "run_terminal_cmd", "run_in_terminal", "execute_command", "execute_bash"}
)
_SEARCHES = frozenset({"grep", "glob", "ls", "grep_files", "grep_search", "list_dir", "list_directory", "list_files"})
_READERS = frozenset({"read", "read_file", "view_file", "view", "open_file"})
_WRITERS = frozenset({"edit", "write", "apply_patch", "write_file", "replace", "create_file"})
_POLLS = frozenset({"bashoutput", "taskoutput", "wait_agent", "close_agent"})  # of a job, or of another agent
_OTHERS = frozenset(
    {"exec", "write_stdin", "expand", "webfetch", "websearch", "web_fetch", "web_search", "task", "agent"}
)
_ASKED = _SEARCHES | _READERS | _POLLS  # their results are read as an MCP tool's are
_KNOWN = _SHELLS | _ASKED | _WRITERS | _OTHERS
_WRITTEN_KEYS = ("new_string", "newString", "content", "input", "patchText")
_SUBJECT_KEYS = ("pattern", "query", "url", "file_path", "filePath", "absolute_path", "path", "description", "id")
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
    subject: str = ""  # the command, or the path or pattern that the tool was given
    folder: str = ""
    is_read: bool = False  # a tool that only reads a file

    @property
    def use(self) -> Use | None:
        return None if self.call.command is None else classify(self.call.command).use

    @property
    def is_run(self) -> bool:
        return self.use in (Use.RUN, Use.UNKNOWN)


def origin_of(call: ToolUse | None) -> Origin | None:
    """None for a call that is not understood, whose result must stay as it is."""
    if call is None:
        return None
    name, arguments = call.name.lower(), _arguments(call.input)
    if name.startswith("mcp_") or call.namespace.startswith("mcp_") or name in _ASKED:
        return Origin(Call(tool=call.name, arguments=arguments), subject=_subject(arguments), is_read=name in _READERS)
    if name == "write_stdin":
        return None if arguments.get("chars") else Origin(Call(""), sessions=(str(arguments.get("session_id")),))
    if name == "exec" and not arguments and isinstance(call.input, str):
        return _origin_of_script(call.input)
    command = _command(arguments) if name in _SHELLS else None
    folder = str(arguments.get("workdir") or arguments.get("cwd") or "")
    return Origin(Call(command), subject=command, folder=folder) if command else None


def read(call: ToolUse | None) -> Origin:
    """As `origin_of`, with no more than the tool's name for a call that is not understood."""
    return origin_of(call) or Origin(
        Call(tool=call.name if call else "a tool"), subject=_subject(_arguments(call and call.input))
    )


def written(call: ToolUse | None) -> str:
    """The text that a call puts into a file, a patch as the hunks of a diff. Empty for any other call."""
    if call is None or call.name.lower() not in _WRITERS:
        return ""
    arguments = _arguments(call.input) or {"input": call.input}
    texts = (value.value if isinstance(value, Text) else value for value in map(arguments.get, _WRITTEN_KEYS))
    text = next((text for text in texts if isinstance(text, str)), "")
    return f"@@ \n{text}" if text.startswith("*** Begin Patch") else text


def edited_by(call: ToolUse) -> list[str]:
    return edited.paths_in(call.name, _arguments(call.input) or call.input)


def is_escaped(call: ToolUse | None) -> bool:
    return call is not None and isinstance(call.input, str) and call.input.startswith("{")


def is_known(name: str) -> bool:
    """Whether a tool only looks at the world or acts on it, and so never passes on the user's wishes."""
    return name.lower().startswith("mcp_") or name.lower() in _KNOWN


def is_planner(call: ToolUse | None) -> bool:
    """Whether a call asks another agent for a plan."""
    arguments = _arguments(call.input) if call else {}
    return any(
        re.search(r"(?i)\bplan(?:s|ner|ning)?\b", str(arguments.get(key))) for key in ("subagent_type", "description")
    )


def _subject(arguments: Json) -> str:
    return next((value for key in _SUBJECT_KEYS if isinstance(value := arguments.get(key), str)), "")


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
    if all(name.startswith("mcp_") and not Call(tool=name, arguments=arguments).is_protected for name in names):
        return Origin(Call(tool=names[0], arguments=arguments), scripted=True)
    commands = [unescaped("".join(literal)) for literal in _SCRIPT_COMMAND.findall(script)]
    polls = [dict(_SCRIPT_FIELD.findall(fields)) for fields in _SCRIPT_POLL.findall(script)]
    sessions = tuple(poll.get("session_id", "") for poll in polls if poll.get("chars", '""') in ('""', "''"))
    if sorted(names) != ["exec_command"] * len(commands) + ["write_stdin"] * len(sessions):
        return None
    command, narrowed = "\n".join(commands), bool(_SCRIPT_NARROWS.search(script))
    return Origin(Call(command), sessions, True, narrowed, command, arguments.get("workdir", ""))


def unescaped(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)

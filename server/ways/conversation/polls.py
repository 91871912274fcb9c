"""Reads how long a call of Codex's waits for a command, and whether that command ends by itself."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refold.engine import Use
from refold.engine.hints import programs, shell
from refold.engine.hints.commands import classify
from ..run.endless import is_endless
from . import envelopes, origins
from .apis import ToolResult, ToolUse

LONGEST_WAIT = 30_000  # milliseconds; the most that Codex gives a new command
_DEFAULT_WAITS = {"exec_command": 10_000, "write_stdin": 5_000}
_LONGEST_CALL = 20_000  # characters; a longer one carries a file

# Arguments whose values are all literals, in JSON or in JavaScript. A template may not hold another.
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:\$\{[^{}`]*+\}|(?!\$\{)[^`\\]|\\.)*+`"""
_FIELD = rf"""\s*+["']?(\w++)["']?\s*+:\s*+({_STRING}|\[(?:{_STRING}|[\s,])*+\]|[\w.]++)\s*+,?"""
_ARGUMENTS = rf"\{{(?:{_FIELD})++\s*+\}}"
# After a comment, a pattern or a stray quote, nothing tells code from text.
_SCRIPT_PART = (
    rf"(?s){_STRING}|\btools\.(?P<tool>exec_command|write_stdin)\(\s*+(?P<arguments>{_ARGUMENTS})"
    r"""|(?P<unread>exec_command|write_stdin|["'`/])"""
)

_SLOW_GIT = re.compile(r"git (?:clone|commit|fetch|pull|push)\b|gh (?:pr|issue) ")
_FINITE_TASK = re.compile(r"test|lint|check|verify|build|compile|^(?:all|clean|install|package)$")
_QUICK = re.compile(r"(?:git add|cd|echo|printf|true|set|mkdir|rm|cp|mv|gofmt|goimports|prettier|black)(?: |$)")
# These loop, hold further commands, watch by default or wait for a person.
_DOUBTFUL = re.compile(r"\b(?:while|until|karma|ng test)\b|sh -[a-z]*c | --(?:ui|debug|inspect-brk|trace)\b")


class Wait(NamedTuple):
    """One `exec_command`, or one `write_stdin`."""

    asked: int  # milliseconds
    is_given: bool  # False if that is Codex's default
    at: int  # in the call's text: where the number starts, or else the first argument
    command: str  # empty if it is not a literal, or has a terminal
    polled: str  # the session that it only asks after


def waits_in(call: ToolUse | None) -> list[Wait]:
    """Empty unless every wait of the call can be read off its text."""
    if not call or call.namespace.startswith("mcp") or not isinstance(call.input, str):
        return []
    if len(call.input) > _LONGEST_CALL:
        return []
    if call.name in _DEFAULT_WAITS and re.fullmatch(_ARGUMENTS, call.input, re.S):
        return [_wait(call.name, call.input, 0)]
    waits = []
    for part in re.finditer(_SCRIPT_PART, call.input) if call.name == "exec" else ():
        if part["unread"]:
            return []
        if part["tool"]:
            waits.append(_wait(part["tool"], part["arguments"], part.start("arguments")))
    return waits


def _wait(tool: str, arguments: str, start: int) -> Wait:
    fields = {field[1]: field for field in re.finditer(_FIELD, arguments, re.S)}
    values = {name: field[2] for name, field in fields.items()}
    command, polled, literal = "", "", values.get("cmd", "")
    if tool == "write_stdin" and values.get("chars", '""') in ('""', "''"):
        polled = values.get("session_id", "")
    if tool == "exec_command" and values.get("tty", "false") == "false" and re.match(r"""["']|`[^$]*$""", literal):
        command = origins.unescaped(literal[1:-1])
    if not (given := fields.get("yield_time_ms")):
        return Wait(_DEFAULT_WAITS[tool], False, start + 1, command, polled)
    asked = int(given[2]) if re.fullmatch(r"[0-9]{1,9}", given[2]) else LONGEST_WAIT
    if polled:  # Codex makes no poll shorter than its default
        asked = max(asked, _DEFAULT_WAITS[tool])
    return Wait(asked, True, start + given.start(2), command, polled)


class Sessions:
    """Knows which of a conversation's running commands end by themselves."""

    def __init__(self) -> None:
        self._ends: dict[str, bool] = {}

    def note(self, results: Iterable[ToolResult]) -> None:
        for result in results:
            if b"session" in result.text.raw and (sessions := envelopes.sessions_in(result.text.encoded())):
                waits = waits_in(result.call)
                ends = bool(waits) and all(map(self.will_end, waits))
                self._ends |= {session: ends and self._ends.get(session, True) for session in sessions}

    def will_end(self, wait: Wait) -> bool:
        return self._ends.get(wait.polled, False) if wait.polled else ends_by_itself(wait.command)


def ends_by_itself(command: str) -> bool:
    """Whether it has a part that is known to take a while and then end, and no part that is not known to end."""
    if _DOUBTFUL.search(command):
        return False
    try:
        parts = list(_simple_commands(shell.parse(command)))
    except RecursionError:
        return False
    return any(map(_is_slow, parts)) and all(
        not is_endless(part) and (_is_slow(part) or _is_quick(part)) for part in parts
    )


def _simple_commands(pipelines: list[shell.Pipeline]) -> Iterator[str]:
    for stage in (stage for pipeline in pipelines for stage in pipeline):
        yield from _simple_commands(stage.group + stage.substituted)
        if stage.words:
            yield shlex.join(stage.words)


def _is_slow(command: str) -> bool:
    hint = classify(command)
    if hint.use is not Use.RUN or hint.kind not in ("test", "build", "lint", "install"):
        return bool(_SLOW_GIT.match(command))
    if hint.name not in programs.TASK_RUNNERS:
        return True
    # A task may be anything, such as `make up`, so each must be named for what it does.
    arguments = re.sub(r"\b(pnpm|yarn) run ", r"\1 ", command).partition(hint.name)[2].partition(" -- ")[0]
    return all(_FINITE_TASK.search(word) for word in arguments.split() if not word.startswith("-") and "=" not in word)


def _is_quick(command: str) -> bool:
    return classify(command).use in (Use.READ, Use.FILE, Use.ITEMS, Use.DIFF) or bool(_QUICK.match(command))

"""Tells which agent, in which conversation, an output is for. Where that cannot be known, nothing is guessed.

A command or an MCP server of Claude Code cannot see which agent called it. So the hook announces each call first.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .marks import Marks, digest


class _Announced(NamedTuple):
    session: str
    agent: str
    command: str | None  # its digest, since it may hold a secret
    in_background: bool


class Speakers:
    def __init__(self, home: Path) -> None:
        self._running, self._background = Marks(home, "running"), Marks(home, "background")
        self._compacted = Marks(home, "compacted")

    def key(self, way: str, session: str, agent: str = "") -> str:
        """For `Call.conversation`. Each way has its own, because two of them may see the same output in turn."""
        return json.dumps([way, session, agent, self._compacted.get(session)])

    def forget(self, session: str) -> None:
        """Gives the session new keys. That reaches all its agents and ways, and a sandbox's store too."""
        self._compacted.drop(session)
        self._compacted.put(session, os.urandom(8).hex())

    def announce(self, call: str, session: str, agent: str, arguments: Mapping[str, Any], *, is_shell: bool) -> None:
        command = digest(arguments["command"]) if is_shell else None
        self._running.drop(call)  # a gateway may use an id again, and the end of a call is not always reported
        self._running.put(call, json.dumps([session, agent, command, bool(arguments.get("run_in_background"))]))

    def end(self, call: str, task: str | None = None) -> None:
        """`task` names the background job that goes on."""
        if task:
            self._background.put(task)
        self._running.drop(call)

    def is_background(self, environ: Mapping[str, str], output: str, command: str | None = None) -> bool:
        """Whether a command of Claude Code's, which writes to this file, is a background job."""
        started_so = command and any(call.in_background for call in self._typed(environ, command))
        return bool(started_so) or self._background.get(Path(output).stem) is not None

    def of_claude_command(
        self, way: str, environ: Mapping[str, str], output: str, command: str | None = None
    ) -> str | None:
        """A command in the foreground is one of the calls in progress, so it is known if they are all one agent's."""
        calls = (command and self._typed(environ, command)) or self._commands(environ)
        agents = {(call.session, call.agent) for call in calls}
        if len(agents) != 1 or any(call.in_background for call in calls) or self.is_background(environ, output):
            return None
        return self.key(way, *agents.pop())

    def of_mcp_call(self, meta: Mapping[str, Any]) -> str | None:
        if (thread := meta.get("threadId")) and (window := meta.get("windowId")):  # Codex; compaction starts a window
            return self.key("wrap", str(thread), str(window))
        if announced := self._running.get(str(meta.get("claudecode/toolUseId"))):
            return self.key("wrap", *json.loads(announced)[:2])
        return None

    def of_codex_command(self, environ: Mapping[str, str]) -> str | None:
        """Each agent has a thread, whose transcript says how often it was compacted."""
        thread = environ.get("CODEX_THREAD_ID", "")
        sessions = Path(environ.get("CODEX_HOME") or Path.home() / ".codex", "sessions")
        if thread.replace("-", "").isalnum():
            with suppress(OSError, StopIteration), next(sessions.glob(f"*/*/*/*-{thread}.jsonl")).open("rb") as lines:
                return self.key("run", thread, str(sum(b'"type":"compacted"' in line[:200] for line in lines)))
        return None

    def _commands(self, environ: Mapping[str, str]) -> list[_Announced]:
        calls = (_Announced(*json.loads(value)) for value in self._running.values())
        return [call for call in calls if call.command and call.session == environ.get("CLAUDE_CODE_SESSION_ID")]

    def _typed(self, environ: Mapping[str, str], command: str) -> list[_Announced]:
        return [call for call in self._commands(environ) if call.command == digest(command)]

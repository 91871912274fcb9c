"""Tells the shell prefix which of Claude Code's commands are background jobs."""

import os
from pathlib import Path

from refold.server.clients import claude_folder
from ..marks import Marks, digest


class BackgroundJobs:
    def __init__(self, home: Path) -> None:
        self._starting, self._tasks = Marks(home, "running"), Marks(home, "background")

    def announce(self, call: str, session: str, command: str, *, in_background: bool) -> None:
        """A job may fail before the client has named its task, so until then it is known by its command."""
        self._starting.drop(call)  # a gateway may use an id again, and the end of a call is not always reported
        if in_background:
            self._starting.put(call, digest(f"{session} {command}"))

    def end(self, call: str, task: str | None = None) -> None:
        """`task` names the job that goes on after the call."""
        if task:
            self._tasks.put(task)
        self._starting.drop(call)

    def include(self, session: str, command: str, output_file: str) -> bool:
        if digest(f"{session} {command}") in self._starting.values():
            return True
        return self._tasks.get(Path(output_file).stem) is not None or _was_named(session, Path(output_file).name)


def _was_named(session: str, file_name: str) -> bool:
    """Whether an agent was told of a running command's file. This needs no hook, which may not be connected."""
    projects = claude_folder() / "projects"
    for transcript in [*projects.glob(f"*/{session}.jsonl"), *projects.glob(f"*/{session}/subagents/**/*.jsonl")]:
        with transcript.open("rb") as lines:
            if any(os.fsencode(file_name) in line for line in lines):
                return True
    return False

"""Tells who reads our output. Only a known client or a person may get a view, so every doubt counts as a program."""

import os
import re
import stat
import subprocess
import sys
from contextlib import suppress

from ..handoff import path_of

_CLIENTS = "electron|code|cursor|claude|codex|copilot|opencode|pi"
_SHELLS = "sh|bash|dash|zsh"


def is_agent(stream: int) -> bool:
    """Whether what we write to this descriptor goes straight to a terminal, or to a known client that started us."""
    with suppress(OSError, ValueError):
        status = os.fstat(stream)
        if stat.S_ISREG(status.st_mode):
            return _is_task_file(stream)
        if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode):
            return _ends_at_an_agent(stream, status) if sys.platform == "linux" else _was_made_by_an_agent(status)
        return os.isatty(stream)
    return False


def _is_task_file(stream: int) -> bool:
    """Whether we write to the file in which Claude Code collects a command's output."""
    return "CLAUDECODE" in os.environ and re.search(r"/tasks/[\w-]+\.output$", path_of(stream)) is not None


def _ends_at_an_agent(stream: int, pipe: os.stat_result) -> bool:
    """Climbs past each process that only handed the pipe down. The next one must be an agent, with its other end."""
    process = "/proc/self"
    while (parent := _read(f"{process}/stat").rpartition(")")[2].split()[1]) != "0":
        process = f"/proc/{parent}"
        if not any(_is(f"{process}/fd/{number}", pipe) for number in {1, stream}):
            # A socket's other end cannot be told, but pipelines are not made of sockets.
            ends = (f"{process}/fd/{number}" for number in os.listdir(f"{process}/fd"))
            return _runs_an_agent(process) and (stat.S_ISSOCK(pipe.st_mode) or any(_is(end, pipe) for end in ends))
    # The pipe comes from outside a sandbox, whose first process is Codex's own.
    return "CODEX_THREAD_ID" in os.environ and _runs_an_agent(process)


def _was_made_by_an_agent(pipe: os.stat_result) -> bool:
    """Without /proc, only a socket, or a pipe that no shell has had a hand in, can be told."""
    if sys.platform == "win32":
        return False
    if "CODEX_THREAD_ID" in os.environ and os.getsid(0) == os.getpid():
        return True
    process = str(os.getppid())
    while _names(_SHELLS, name := _ps("comm", process)):
        if not stat.S_ISSOCK(pipe.st_mode):
            return False
        process = _ps("ppid", process)
    return _names(_CLIENTS, name) or _has_marked_us(_ps("command", process, "eww").split())


def _runs_an_agent(process: str) -> bool:
    paths = _read(f"{process}/cmdline").partition("\0")[0], os.readlink(f"{process}/exe")
    return _names(_CLIENTS, *paths) or _has_marked_us(_read(f"{process}/environ").split("\0"))


def _has_marked_us(its_environment: list[str]) -> bool:
    """Whether we have a client's mark that a process did not start with. That tells a client in Node from a script."""
    from refold.server.clients import marks_in

    inherited = {entry.partition("=")[0] for entry in its_environment}
    return not inherited.issuperset(marks_in(os.environ))


def _ps(column: str, process: str, *options: str) -> str:
    """Raises ValueError if it gives nothing."""
    output = subprocess.run(["ps", *options, "-o", f"{column}=", "-p", process], capture_output=True).stdout
    if not output:
        raise ValueError(f"no process {process}")
    return os.fsdecode(output).strip()


def _names(programs: str, *paths: str) -> bool:
    """With any version or ending: opencode2, claude.exe."""
    return any(re.fullmatch(rf"(?i)\.?({programs})(\W.*|\d.*)?", os.path.basename(path)) for path in paths)


def _is(path: str, pipe: os.stat_result) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.stat(path), pipe)
    return False


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())

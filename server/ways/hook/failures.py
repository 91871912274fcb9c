"""What the shell prefix calls to fold a run, whose failure Claude Code would otherwise cut blindly."""

import os
import sys
from pathlib import Path
from typing import NoReturn

_SHORT = 1_200  # bytes


def fold_in_place(command: str, status: int) -> None:
    """Replace the finished command's output, in the file that is our stdout, with its view."""
    if os.fstat(1).st_size < _SHORT:
        return None
    from refold.engine.options import MAX_BYTES
    from refold.server import limits
    from ..calls import Call, terms_of
    from ..run.worker import open_service
    from . import saved

    path, service = _path_of_stdout(), open_service()
    with path.open("r+b") as file:
        text = file.read(MAX_BYTES + 1).decode(errors="surrogateescape")
        call = Call(command, exit_code=status, limit=limits.claude_shell(failed=True))
        options, delivered = terms_of(call, text, service.defaults)
        result = service.preview(text, "hook", options)
        # Checked last, so that the hook has had time to mark even a job that failed at once.
        if saved.is_background(service.settings.home, path):
            service.record("hook", reason="background", command=command)
            return service.flush()
        if result.compressed:
            since = file.read()  # from a process that the command left behind
            file.seek(0)
            file.write(result.text.encode(errors="surrogateescape") + since)
            file.truncate()
    service.record_fold(result, "hook", delivered=delivered, command=command, agent=os.getenv("CLAUDE_CODE_SESSION_ID"))
    return service.flush()


def _path_of_stdout() -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    return Path(os.readlink("/proc/self/fd/1"))


def main(mode: str, typed: str, *rest: str) -> NoReturn:
    """`refold shell-prefix`, which only the prefix's script calls."""
    command = typed.replace("'\"'\"'", "'")  # as the client quotes a quote
    if mode == "capture":
        from ..run.start import start

        os._exit(start(list(rest), way="hook", label=command, force=True))
    fold_in_place(command, int(rest[0]))
    os._exit(0)  # freeing the vocabulary would keep the agent waiting

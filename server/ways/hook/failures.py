"""What the shell prefix calls to fold a run, whose failure Claude Code would otherwise cut blindly."""

import os
from pathlib import Path
from typing import NoReturn

_SHORT = 1_200  # bytes


def fold_in_place(command: str, status: int) -> None:
    """Replace the finished command's output, in the file that is our stdout, with its view."""
    if os.fstat(1).st_size < _SHORT:
        return None
    from refold.engine.options import MAX_BYTES
    from refold.server import settings
    from .. import claude
    from ..calls import Call, terms_of
    from ..run.reader import path_of
    from ..run.worker import open_service
    from . import saved

    path, service = Path(path_of(1)), open_service()
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1).decode(errors="surrogateescape")
        call = Call(command, exit_code=status, limit=claude.shell_limit(service.settings.root, failed=True))
        options, delivered = terms_of(call, text, service.defaults)
        result = service.preview(text, "hook", options)
        # Checked last, so that the hook has had time to mark even a job that failed at once.
        # The mark is in the real home, even where a sandbox gave this service another.
        if saved.is_background(settings.load().home, path):
            service.record("hook", reason="background", command=command)
            return service.flush()
        if result.compressed:
            since = file.read()  # from a process that the command left behind
            _replace_stdout(claude.with_way_back(result).encode(errors="surrogateescape") + since)
    service.record_fold(result, "hook", delivered=delivered, command=command, agent=os.getenv("CLAUDE_CODE_SESSION_ID"))
    return service.flush()


def _replace_stdout(content: bytes) -> None:
    """Through the descriptor, because a sandbox makes the file's path read-only."""
    with open(1, "wb", closefd=False) as stdout:
        stdout.truncate(0)
        stdout.seek(0)
        stdout.write(content)


def main(mode: str, typed: str, *rest: str) -> NoReturn:
    """`refold shell-prefix`, which only the prefix's script calls."""
    command = typed.replace("'\"'\"'", "'")  # as the client quotes a quote
    if mode == "capture":
        from ..run.start import start

        os._exit(start(list(rest), way="hook", label=command, force=True))
    fold_in_place(command, int(rest[0]))
    os._exit(0)  # freeing the vocabulary would keep the agent waiting

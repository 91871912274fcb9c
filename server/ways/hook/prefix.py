"""Folds a failed command for the shell prefix. No hook can replace it, and Claude Code would cut it blindly."""

from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..edited import EditedFiles
from .background import BackgroundJobs


def fold(caller: Caller, typed: str, status: str, file: str, output: bytes) -> list[bytes]:
    """What should replace the output in the client's file, or nothing."""
    service, environ = caller.service, caller.environ
    session = environ.get("CLAUDE_CODE_SESSION_ID", "")
    command = typed.replace("'\"'\"'", "'")  # as the client quotes a quote
    if BackgroundJobs(caller.home).include(session, command, file):
        service.record("hook", reason="background", command=command)
        return [b""]
    limit = claude.shell_limit(service.settings.root, failed=True, environ=environ)
    call = Call(command, exit_code=int(status), limit=limit, focus=EditedFiles(caller.home, session).latest())
    outcome = calls.fold(service, "hook", call, output.decode(errors="surrogateescape"), footer=claude.way_back())
    outcome.record(service, "hook", session)
    return [(outcome.view or "").encode(errors="surrogateescape")]

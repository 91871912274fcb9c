"""Folds a command's output for the shell prefix: a failure, or a success that our hook must leave alone."""

from refold.engine.hints import shell
from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..edited import EditedFiles
from .background import BackgroundJobs

# For these, the client takes a status of 1 for an answer: no match, or a difference.
_ANSWER_WITH_1 = frozenset({"diff", "grep", "egrep", "fgrep", "rg", "find", "test"})


def fold(caller: Caller, typed: str, status: str, file: str, output: bytes) -> list[bytes]:
    """What should replace the output in the client's file, or nothing."""
    service, environ = caller.service, caller.environ
    session = environ.get("CLAUDE_CODE_SESSION_ID", "")
    command = typed.replace("'\"'\"'", "'")  # as the client quotes a quote
    if BackgroundJobs(caller.home).include(session, command, file):
        service.record("hook", reason="background", command=command)
        return [b""]
    if output.startswith(b"data:image/"):  # the client shows it as a picture
        return [b""]
    code = None if status == "0" or (status == "1" and _answers_with_1(command)) else int(status)
    limit = claude.shell_limit(service.settings.root, failed=code is not None, environ=environ)
    call = Call(command, exit_code=code, limit=limit, focus=EditedFiles(caller.home, session).latest())
    outcome = calls.fold(service, "hook", call, output.decode(errors="surrogateescape"), footer=claude.way_back())
    outcome.record(service, "hook", session)
    return [(outcome.view or "").encode(errors="surrogateescape")]


def _answers_with_1(command: str) -> bool:
    """The client goes by the last program in the line."""
    pipelines = shell.parse(command)
    program, *arguments = (pipelines and pipelines[-1][-1].words) or [""]
    return program in _ANSWER_WITH_1 or (program == "git" and ("diff" in arguments or "grep" in arguments))

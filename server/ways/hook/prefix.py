"""Folds a failed command for the shell prefix. No hook can replace it, and Claude Code would cut it blindly."""

from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..speakers import Speakers


def fold(caller: Caller, typed: str, status: str, file: str, output: bytes) -> list[bytes]:
    """What should replace the output in the client's file, or nothing."""
    service, environ, speakers = caller.service, caller.environ, Speakers(caller.home)
    command = typed.replace("'\"'\"'", "'")  # as the client quotes a quote
    if speakers.is_background(environ, file, command):
        service.record("hook", reason="background", command=command)
        return [b""]
    call = Call(
        command,
        exit_code=int(status),
        limit=claude.shell_limit(service.settings.root, failed=True, environ=environ),
        conversation=speakers.of_claude_command("prefix", environ, file, command),
    )
    text = output.decode(errors="surrogateescape")
    offer = calls.offer(
        service, "hook", call, text, footer=claude.way_back(), agent=environ.get("CLAUDE_CODE_SESSION_ID")
    )
    offer.accept()
    return [(offer.view or "").encode(errors="surrogateescape")]

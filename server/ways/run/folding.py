"""Folds output for `refold run`, at the far end of `handoff`."""

import os
from dataclasses import replace

from refold.server import clients, limits
from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..speakers import Speakers


def fold(
    caller: Caller, command: str, since: str, file: str, status: str, shown: str, budget: str, output: bytes
) -> tuple[bytes, str]:
    """The view, if there is one, and a complaint. With no `status`, the output is only a part.

    The reader has had the first `shown` bytes already, in some form. `file` is Claude Code's, if it reads one.
    """
    service, environ = caller.service, caller.environ
    code, text = int(status) if status else None, output.decode(errors="surrogateescape")
    in_claude = claude.shell_limit(service.settings.root, failed=bool(code), environ=environ)
    limit = limits.of_calling_client(in_claude, environ)
    call = Call(command, exit_code=code, limit=limit, conversation=_conversation(caller, file) if status else None)
    defaults = replace(service.defaults, budget=int(budget) or None, since=since if since and status else None)
    rest = output[int(shown) :].decode(errors="surrogateescape") if int(shown) else None
    footer = claude.way_back() if "CLAUDECODE" in environ else ""
    offer = calls.offer(service, "run", call, text, defaults=defaults, unsent=rest, footer=footer)
    offer.accept()
    result, view = offer.result, (offer.view or "").encode(errors="surrogateescape")
    return view, result.detail if result.reason == "error" else ""


def note(caller: Caller, reason: str, command: bytes) -> tuple[()]:
    """Records a pass-through."""
    caller.service.record("run", reason=reason, command=os.fsdecode(command))
    return ()


def _conversation(caller: Caller, file: str) -> str | None:
    """A client that another one started inherits its marks, so with the marks of two, the reader is not known."""
    speakers, marks = Speakers(caller.home), clients.marks_in(caller.environ)
    if file:
        return speakers.of_claude_command("run", caller.environ, file)
    return speakers.of_codex_command(caller.environ) if marks == ["CODEX_THREAD_ID"] else None

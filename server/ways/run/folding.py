"""Folds output for `refold run`, at the far end of `handoff`."""

from dataclasses import replace

from refold.server import limits
from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..edited import EditedFiles


def fold(
    caller: Caller, command: str, since: str, status: str, shown: str, budget: str, output: bytes
) -> tuple[bytes, str]:
    """The view, if there is one, and a complaint. With no `status`, the output is only a part.

    The reader has had the first `shown` bytes already, in some form.
    """
    service, environ = caller.service, caller.environ
    code, text = int(status) if status else None, output.decode(errors="surrogateescape")
    in_claude = claude.shell_limit(service.settings.root, failed=bool(code), environ=environ)
    limit = limits.of_calling_client(in_claude, environ)
    edited = EditedFiles(caller.home, environ.get("CLAUDE_CODE_SESSION_ID", ""))
    call = Call(command, exit_code=code, limit=limit, focus=edited.latest())
    defaults = replace(service.defaults, budget=int(budget) or None, since=since if since and status else None)
    rest = output[int(shown) :].decode(errors="surrogateescape") if int(shown) else None
    footer = claude.way_back() if "CLAUDECODE" in environ else ""
    outcome = calls.fold(service, "run", call, text, defaults=defaults, unsent=rest, footer=footer)
    outcome.record(service, "run")
    result, view = outcome.result, (outcome.view or "").encode(errors="surrogateescape")
    return view, result.detail if result.reason == "error" else ""


def note(caller: Caller, reason: str, command: str, output: bytes) -> tuple[()]:
    """Records a pass-through."""
    caller.service.record_pass("run", reason, output.decode(errors="replace"), command=command)
    return ()

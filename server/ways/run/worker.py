"""Folds output for `refold run`, in a process of its own. `worker_link` is the other end."""

import marshal
import os
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from refold.server import limits, settings
from refold.server.service import Service
from refold.store import StoreError, Unreachable
from refold.store.location import fallback_home
from .. import claude
from ..calls import Call, terms_of

_IDLE_BEFORE_LOADING = 0.03  # seconds; a command that has ended with little output never needs the vocabulary


def open_service(**flags: Any) -> Service:
    """A service whose store can be written, even in a sandbox that protects the home folder."""
    chosen = settings.load(**flags)
    try:
        chosen.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=chosen.home).close()
    except OSError as error:
        temp = Path(tempfile.gettempdir()).resolve()
        if temp.is_relative_to(chosen.root) and not Path("/tmp").resolve().is_relative_to(chosen.root):
            raise Unreachable(f"{chosen.home} cannot be written, and the temp folder is in the project") from error
        chosen = replace(chosen, home=fallback_home(chosen.home))
    return Service(chosen)


def _fold(
    service: Service, job: dict[str, Any], output: bytes, status: int | None, shown: int, budget: int | None
) -> tuple[bytes | None, str]:
    text = output.decode(errors="surrogateescape")
    limit = limits.of_calling_client(claude.shell_limit(service.settings.root, failed=bool(status)))
    defaults = replace(service.defaults, budget=min(filter(None, (budget, job["budget"])), default=None))
    options, delivered = terms_of(Call(job["command"], exit_code=status, limit=limit), text, defaults)
    if shown:  # no line is counted as saved twice
        rest = output[shown:].decode(errors="surrogateescape")
        delivered = (limit and limit.cut(rest)) or rest
    result = service.fold(text, job["way"], options, delivered)
    written = claude.with_way_back(result) if "CLAUDECODE" in os.environ else result.text
    view = written.encode(errors="surrogateescape") if result.compressed else None
    return view, result.detail if result.reason == "error" else ""


def _answer(view: bytes | None, complaint: str) -> None:
    marshal.dump((view, complaint), sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main() -> None:
    job = marshal.load(sys.stdin.buffer)
    try:
        service = open_service(**job["flags"])
    except (settings.UserError, StoreError) as error:
        return _answer(None, str(error))
    warming = service.warm_up(_IDLE_BEFORE_LOADING)
    with suppress(EOFError, BrokenPipeError):
        while request := marshal.load(sys.stdin.buffer):
            if isinstance(request, str):
                warming.cancel()
                service.record(job["way"], reason=request, command=job["command"])
            else:
                _answer(*_fold(service, job, *request))
    return service.flush()


if __name__ == "__main__":
    main()
    os._exit(0)  # without waiting for the vocabulary

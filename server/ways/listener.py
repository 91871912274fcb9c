"""Lets a running server take the work of hooks, the shell prefix and `refold run`, over an owner-only socket.

It takes only what it can do just as the caller would have. It declines the rest, and the caller does that itself.
"""

import logging
import os
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from .. import project, settings
from ..service import Service
from . import handoff, worker
from .caller import Caller

log = logging.getLogger("refold")

# A caller may choose what a project may. It cannot send us to another store: it may be in a sandbox, and we are not.
_CHOSEN = {f"REFOLD_{name.upper()}": name for name in settings.FOR_PROJECTS}
_SHARED = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR")
_SHARED_STARTS = ("PG", "REFOLD_HOME", "REFOLD_STORE", "REFOLD_PROJECT", "REFOLD_MAX_STORE_BYTES")


@contextmanager
def listening(service: Service) -> Iterator[None]:
    """Where no socket can be had, callers do their own work."""
    with ExitStack() as stack:
        with suppress(OSError):
            folder = Path(handoff.folder(create=True))
            _sweep(folder)
            path = folder / f"{handoff.tag(str(service.settings.root))}-{os.getppid()}-{os.getpid()}"
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(str(path))
            listener.listen()
            stack.callback(path.unlink, missing_ok=True)
            threading.Thread(target=_Listener(service).accept, args=(listener,), daemon=True).start()
        yield


def _sweep(folder: Path) -> None:
    """Removes the sockets of servers that were killed."""
    for path in filter(Path.is_socket, folder.glob("*-*-*")):
        with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
            probe.setblocking(False)
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                path.unlink()


class _Listener:
    def __init__(self, service: Service) -> None:
        self._root = service.settings.root
        self._service_for = lru_cache(16)(lambda chosen: service if chosen == service.settings else Service(chosen))

    def accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rwb") as stream:
                if caller := self._caller(*map(os.fsdecode, handoff.receive(stream))):
                    handoff.send(stream, "yes")
                    worker.work(caller, stream, stream)
        except (EOFError, ConnectionError, settings.UserError):
            pass
        except Exception as error:
            log.warning("a caller was left to do its own work: %r", error)

    def _caller(self, stamp: str, folder: str, parent: str, variables: str) -> Caller | None:
        theirs = {name: value for name, _, value in (entry.partition("=") for entry in variables.split("\0"))}
        if stamp != handoff.STAMP or project.root_of(Path(folder)) != self._root or not _can_stand_in(theirs):
            return None
        # Read afresh, as the caller would: the files may have changed, and our own flags are not the caller's.
        chosen = settings.load(**{name: theirs.get(variable) or None for variable, name in _CHOSEN.items()})
        return Caller(self._service_for(chosen), chosen.home, theirs, is_our_client=parent == str(os.getppid()))


def _can_stand_in(theirs: Mapping[str, str]) -> bool:
    """Whether our environment means the same store, and sets nothing that theirs leaves open."""
    shared = [name for name in {*theirs, *os.environ} if name in _SHARED or name.startswith(_SHARED_STARTS)]
    home = theirs.get("REFOLD_HOME")
    return (
        all(theirs.get(name, "") == os.environ.get(name, "") for name in shared)
        and all(theirs.get(name) for name in _CHOSEN if os.environ.get(name))
        and (not home or os.path.isabs(os.path.expanduser(home)))
    )

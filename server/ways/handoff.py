"""Hands work to a refold server that is already running, or failing that to a worker process of our own.

Hooks and the shell prefix run this file as a script, `python -IS handoff.py`, which starts in a few milliseconds.
So it imports next to nothing, and nothing of refold's. `worker` is the other end.
"""

import _socket
import os
import stat
import sys
from binascii import crc32
from io import BufferedIOBase, BufferedRWPair, RawIOBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

# A server that was started before an upgrade, or from another installation, must not take our work.
STAMP = f"{os.path.realpath(__file__)} {os.stat(__file__).st_mtime_ns}"
_TO_ACCEPT, _TO_ANSWER = 1, 45  # seconds; a server may have been suspended with its client
_MOST_READ = (64 << 20) + 1  # bytes: enough for the engine to see that an output is too large


def send(stream: BufferedIOBase, *fields: str | bytes) -> None:
    """A message is a line with the size of each field, and then the fields."""
    encoded = [os.fsencode(field) for field in fields]
    stream.writelines([b" ".join(b"%d" % len(field) for field in encoded) + b"\n", *encoded])
    stream.flush()


def receive(stream: BufferedIOBase) -> list[bytes]:
    """Raises EOFError once the other end has gone."""
    sizes = [int(size) for size in stream.readline(1_000).split()]
    fields = [stream.read(size) for size in sizes]
    if not sizes or sizes != [len(field) for field in fields]:
        raise EOFError
    return fields


def folder(*, create: bool = False) -> str:
    """Where servers listen. Raises OSError unless it is ours alone: anyone can take a name in the temp folder."""
    if sys.platform == "win32":
        raise OSError("no Unix sockets")
    path = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"refold-{os.getuid()}")
    if create and not os.path.lexists(path):
        os.mkdir(path, 0o700)
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{path} is not a folder that only you can use")
    return path


def tag(root: str) -> str:
    """Starts the name of a project's sockets, which are TAG-CLIENT-SERVER with the ids of both processes."""
    return f"{crc32(os.fsencode(root)):x}"


def path_of(stream: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(stream, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{stream}")


class Link:
    """Never raises: with nobody to do the work there is no answer, and output stays as it is."""

    def __init__(self, variables: dict[str, str] | None = None) -> None:
        """`variables` are added to our environment, from which the other end takes its settings."""
        self._environ = {**os.environ, **(variables or {})}
        self._worker: object = None
        self._server: _socket.socket | None = None
        self._streams = self._to_a_server() or self._to_a_worker()

    def ask(self, *job: str | bytes, wait: bool = True) -> list[bytes]:
        while self._streams:
            reading, writing = self._streams
            try:
                if self._server and wait:  # it may have been suspended while a command ran
                    self._server.settimeout(_TO_ACCEPT)
                    send(writing, "ping", "")
                    receive(reading)
                    self._server.settimeout(_TO_ANSWER)
                send(writing, *job)
                return receive(reading) if wait else []
            except (OSError, EOFError, ValueError):
                self._server = None
                self._streams = None if self._worker else self._to_a_worker()
        return []

    def _to_a_server(self) -> tuple[BufferedIOBase, BufferedIOBase] | None:
        try:
            paths, here = _sockets(), os.getcwd()
        except OSError:
            return None
        environ = "\0".join(f"{name}={value}" for name, value in self._environ.items())
        for path in paths:
            try:
                connection = _Connection(path)
                stream = BufferedRWPair(connection, connection)
                send(stream, STAMP, here, str(os.getppid()), environ)
                if receive(stream) == [b"yes"]:
                    self._server = connection.socket
                    return stream, stream
            except (OSError, EOFError, ValueError):
                continue
        return None

    def _to_a_worker(self) -> tuple[BufferedIOBase, BufferedIOBase] | None:
        """A thread would not do: loading the vocabulary holds the interpreter's lock, and stalls a command's pipe."""
        from subprocess import DEVNULL, PIPE, Popen

        command = [sys.executable, "-P", "-m", "refold.server.ways.worker"]
        try:
            # Its own session keeps a command's signals from it. It exits when its stdin closes.
            worker = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=self._environ, start_new_session=True)
        except OSError:
            return None
        self._worker = worker
        return worker.stdout, worker.stdin  # type: ignore[return-value]


class _Connection(RawIOBase):
    """A socket as a stream. Importing `socket` would take longer than a fold."""

    def __init__(self, path: str) -> None:
        self.socket = _socket.socket(_socket.AF_UNIX)
        self.socket.settimeout(_TO_ACCEPT)
        self.socket.connect(path)

    def readable(self) -> bool:
        return True

    writable = readable

    def readinto(self, buffer: "WriteableBuffer") -> int:
        return self.socket.recv_into(buffer)

    def write(self, data: "ReadableBuffer") -> int:
        return self.socket.send(data)


def _sockets() -> list[str]:
    """Those of a project that holds the working folder, first the one of the client that started us."""
    places = [os.getcwd()]
    while (parent := os.path.dirname(places[-1])) != places[-1]:
        places.append(parent)
    top, tags = folder(), tuple(f"{tag(place)}-" for place in places)
    names = [name for name in os.listdir(top) if name.startswith(tags)]
    return [os.path.join(top, name) for name in sorted(names, key=lambda name: f"-{os.getppid()}-" not in name)]


def _has_another_writer() -> bool:
    """Whether the command left a process that prints to our stdout. Replacing that file could lose its lines."""
    ours, others, process = path_of(1), set(filter(str.isdecimal, os.listdir("/proc"))), os.readlink("/proc/self")
    while process in others:  # our ancestors only handed the file down
        others.remove(process)
        with open(f"/proc/{process}/stat", "rb") as file:
            process = file.read().rpartition(b")")[2].split()[1].decode()
    for link in (f"/proc/{other}/fd/{stream}" for other in others for stream in (1, 2)):
        try:
            if os.readlink(link) == ours:
                return True
        except OSError:  # it has ended, or is another user's
            continue
    return False


def main(job: str, *arguments: str) -> None:
    """`hook CLIENT` answers the event on stdin. `prefix COMMAND STATUS` folds the file that is our stdout."""
    if job == "hook":
        if arguments == ("cursor",):  # it runs a user's hook in the user's folder
            os.chdir(os.environ.get("CURSOR_PROJECT_DIR") or ".")
        link = Link()
        sys.stdout.buffer.writelines(link.ask(job, *arguments, sys.stdin.buffer.read()) or [b"{}"])
        sys.stdout.buffer.flush()
        return
    if sys.platform == "linux" and _has_another_writer():
        return
    with open(path := path_of(1), "rb") as file:
        if view := b"".join(Link().ask(job, *arguments, path, file.read(_MOST_READ))):
            since = file.read()  # from a writer that could not be seen
            with open(1, "wb", closefd=False) as stdout:  # not by its path, which a sandbox makes read-only
                stdout.truncate(0)
                stdout.seek(0)
                stdout.write(view + since)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)

"""The dashboard's HTTP server: loopback only, GET only, and everything behind a token in the path."""

import json
import logging
import os
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from refold.server.service import Service
from refold.store import Missing, StoreError

from . import data

log = logging.getLogger("refold")

_TEXT = "text/plain; charset=utf-8"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_QUESTIONS = {"api/overview": data.overview, "api/fold": data.fold, "api/board": data.board}
_HEADERS = {
    # Trusted types make the browser refuse markup from a string, should a script ever try.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Dashboard(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would let another process share the port
    request_queue_size = 64

    def __init__(self, service: Service, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.service, self.token = service, secrets.token_urlsafe(24)
        self.tickets: set[str] = set()
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.url = f"{self.origin}/{self.token}/"
        self.assets = {file.name: file for file in (Path(__file__).parent / "static").iterdir()}

    def one_time_url(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self.tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self.origin}/{ticket}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a closed tab
            log.exception("the dashboard failed to answer")


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 30

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        key, slash, name = path.removeprefix("/").partition("/")
        # Any port, so that a forwarded one works.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self._send(HTTPStatus.FORBIDDEN, b"The dashboard answers only as 127.0.0.1 or localhost.")
        has_token = secrets.compare_digest(key.encode(), self.server.token.encode())
        if has_token and slash:
            return self._answer(name or "index.html", dict(parse_qsl(query)))
        if has_token or self._redeem(key):
            return self._send(HTTPStatus.SEE_OTHER, b"", Location=f"/{self.server.token}/")
        return self._send(HTTPStatus.FORBIDDEN, b"Open the whole address that `refold dashboard` printed.")

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing: a request's line holds the token."""

    def _redeem(self, ticket: str) -> bool:
        try:
            self.server.tickets.remove(ticket)
        except KeyError:
            return False
        return True

    def _answer(self, name: str, query: dict[str, str]) -> None:
        service = self.server.service
        try:
            if (file := self.server.assets.get(name)) and file.suffix in _TYPES:
                self._send(HTTPStatus.OK, file.read_bytes(), f"{_TYPES[file.suffix]}; charset=utf-8")
            elif name in _QUESTIONS:
                self._send(HTTPStatus.OK, json.dumps(_QUESTIONS[name](service, query)).encode(), "application/json")
            elif name == "api/original":
                self._send(HTTPStatus.OK, data.original(service, query))
            else:
                self._send(HTTPStatus.NOT_FOUND, b"There is no such page.")
        except data.BadQuestion as error:
            self._refuse(HTTPStatus.BAD_REQUEST, error)
        except Missing as error:
            self._refuse(HTTPStatus.NOT_FOUND, error)
        except StoreError as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, error)

    def _refuse(self, status: HTTPStatus, error: Exception) -> None:
        self._send(status, str(error).encode(errors="replace"))

    def _send(self, status: HTTPStatus, body: bytes, type: str = _TEXT, **extra: str) -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, **extra, "Content-Type": type, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

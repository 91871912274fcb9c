"""The dashboard's HTTP server: loopback only, GET only, and everything behind a token in the path."""

import json
import secrets
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from refold.server import http
from refold.server.service import Service
from refold.store import Missing, StoreError
from . import data

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ASSETS = {file.name: file for file in (Path(__file__).parent / "static").iterdir() if file.suffix in _TYPES}
_QUESTIONS: dict[str, Callable[[Service, data.Query], object]] = {
    "api/overview": data.overview,
    "api/fold": data.fold,
    "api/board": data.board,
    "api/original": data.original,
}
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


class Dashboard:
    def __init__(self, service: Service, port: int = 0) -> None:
        self._service, self.token, self._tickets = service, secrets.token_urlsafe(24), set[str]()
        self.server = http.Server(Starlette(routes=[Route("/{path:path}", self._respond)]), http.LOOPBACK, port)
        self.url = f"{self.server.origin}/{self.token}/"

    def one_time_url(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self.server.origin}/{ticket}"

    def _respond(self, request: Request) -> Response:
        response = self._route(request)
        response.headers.update(_HEADERS)
        return response

    def _route(self, request: Request) -> Response:
        key, slash, name = request.path_params["path"].partition("/")
        # Any port, so that a forwarded one works.
        if request.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return PlainTextResponse("The dashboard answers only as 127.0.0.1 or localhost.", 403)
        has_token = secrets.compare_digest(key.encode(), self.token.encode())
        if has_token and slash:
            return self._answer(
                name or "index.html", {key: value for key, value in request.query_params.items() if value}
            )
        try:
            if not has_token:
                self._tickets.remove(key)
        except KeyError:
            return PlainTextResponse("Open the whole address that `refold dashboard` printed.", 403)
        return RedirectResponse(f"/{self.token}/", 303)

    def _answer(self, name: str, query: data.Query) -> Response:
        if file := _ASSETS.get(name):
            return Response(file.read_bytes(), media_type=_TYPES[file.suffix])
        if name not in _QUESTIONS:
            return PlainTextResponse("There is no such page.", 404)
        try:
            answer = _QUESTIONS[name](self._service, query)
        except (data.BadQuestion, StoreError) as error:
            status = 404 if isinstance(error, Missing) else 503 if isinstance(error, StoreError) else 400
            return PlainTextResponse(str(error).encode(errors="replace"), status)
        # Starlette's own JSON cannot carry bytes that were not UTF-8.
        return (
            PlainTextResponse(answer)
            if isinstance(answer, bytes)
            else Response(json.dumps(answer), media_type="application/json")
        )

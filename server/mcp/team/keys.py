"""Checks bearer tokens against the store."""

import secrets
import time

import anyio
from mcp.server.auth.provider import AccessToken

from refold.store import Unreachable, access
from refold.store.database import Database
from .logs import event

OWNER = "owner"  # the client id of this machine's own token, which no project confines
_FRESH = 1.0  # seconds: the longest that a revoked token still works


class Keys:
    """A TokenVerifier. It keeps the last list that it could read, so known callers get through an outage."""

    def __init__(self, db: Database, owners: str | None = None) -> None:
        self._db, self._owners = db, owners and access.digest(owners)
        self._tokens: dict[str, access.Token] = {}
        self._outage, self._checked = "", -_FRESH
        self._reading = anyio.Lock()
        self._thread = anyio.CapacityLimiter(1)  # its own, so that it never queues behind tools

    async def verify_token(self, token: str) -> AccessToken | None:
        """Raises Unreachable for a token that it does not know and cannot look up."""
        digest = access.digest(token)
        if self._owners and secrets.compare_digest(digest, self._owners):
            return AccessToken(token=token, client_id=OWNER, scopes=[])
        await self._refresh(_FRESH if digest in self._tokens else 0)
        if found := self._tokens.get(digest):
            return AccessToken(token=token, client_id=found.id, subject=found.project, scopes=[])
        if self._outage:
            raise Unreachable(self._outage)
        return None

    async def store_is_up(self) -> bool:
        await self._refresh(_FRESH)
        return not self._outage

    async def _refresh(self, age: float) -> None:
        """Callers that arrive together share one query."""
        oldest = time.monotonic() - age
        if self._checked > oldest:
            return
        async with self._reading:
            if self._checked > oldest:
                return
            began, outage = time.monotonic(), ""
            try:
                self._tokens = await anyio.to_thread.run_sync(access.by_digest, self._db, limiter=self._thread)
            except Unreachable as error:
                began, outage = time.monotonic(), str(error)
            if bool(outage) != bool(self._outage):
                event("store", up=not outage, cause=outage or None)
            self._outage, self._checked = outage, began

"""Gives each call the project of its bearer token."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from mcp.server.auth.middleware.auth_context import get_access_token

from refold.engine import Result
from refold.server.service import Service
from refold.server.settings import Way
from . import metrics
from .keys import OWNER


class SharedService(Service):
    is_open = False  # whether calls need no token

    def current(self) -> Self:
        token = get_access_token()
        if self.is_open or (token and token.client_id == OWNER):
            return self
        if token is None or token.subject is None:
            raise PermissionError("the call has no token")
        confined = copy(self)
        confined.settings = replace(self.settings, project=token.subject)
        confined.store = self.store.confined_to(token.subject)
        return confined

    def record_fold(self, result: Result, way: Way, **details: Any) -> None:
        metrics.FOLDS.labels(result.reason or "folded").inc()
        super().record_fold(result, way, **details)

"""The one service behind every way in: it joins the engine, the store, the settings and the ledger."""

from typing import Any

from refold.engine import Result, compress
from refold.engine.slices import Slice, cut
from refold.store import Store

from .settings import Settings, Way


class Service:
    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.settings = settings
        self.store = store or Store(
            settings.home, ttl=settings.ttl, max_bytes=settings.max_store_bytes, project=settings.project
        )

    def is_on(self, way: Way) -> bool:
        return way not in self.settings.off

    def fold(self, text: str, way: Way, *, delivered: str | None = None, paid: bool = False, **options: Any) -> Result:
        """Compress and record. Raises only for a bad option (see `refold.engine.Options`).

        `delivered` is what the client would have shown without refold, if that is not all of `text`.
        `paid` marks text that is in the agent's context already.
        """
        given = {name: value for name, value in options.items() if value is not None}
        given = {"level": self.settings.level, "min_tokens": self.settings.min_tokens} | given
        if not self.is_on(way):
            given["protect"] = True
        return compress(text, store=self.store.for_source(way), **given)

    def expand(self, id: str, wanted: Slice, *, paged: bool = True) -> str:
        """Raises StoreError or BadSlice. Bytes that are not UTF-8 are `surrogateescape` characters."""
        return cut(self.store.get(id).decode(errors="surrogateescape"), id, wanted, paged=paged)

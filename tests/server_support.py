"""A real HTTP server, and what tests of the tools share."""

import json
import subprocess
from contextlib import asynccontextmanager, contextmanager

from support import REFOLD

from refold.engine import view


def id_of(shown):
    return next(view.find(shown)).id


@contextmanager
def http_server(*flags):
    """Yields the process, and the server's entry in the client config that it printed."""
    with subprocess.Popen([*REFOLD, "serve", "--http", "--port", "0", *flags], stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())["mcpServers"]["refold"]
        finally:
            process.kill()


@asynccontextmanager
async def http_client(entry, transport="http", **options):
    import httpx2
    from mcp import Client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    url, headers = entry["url"], entry.get("headers", {})
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        if transport == "sse":
            link = sse_client(url.removesuffix("mcp") + "sse", headers=headers)
        else:
            link = streamable_http_client(url, http_client=http)
        async with Client(link, **options) as client:
            yield client

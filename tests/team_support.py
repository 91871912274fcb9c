"""Real replicas, tokens and plain HTTP, for the team server's tests."""

import http.client
import json
import subprocess
import tempfile
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from server_support import http_client
from support import REFOLD, text_of

from refold.store import access


def token_for(store, project):
    return access.create(store.db, project, "")[1]


def call_body(tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


class Replica:
    def __init__(self, process, log):
        self.process, self._log = process, log
        self.url = json.loads(process.stdout.readline())["mcpServers"]["refold"]["url"]

    def client(self, token, *transport, **options):
        return http_client({"url": self.url, "headers": {"Authorization": f"Bearer {token}"}}, *transport, **options)

    def connection(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)

    def request(self, path, body=None, token=None, **headers):
        """The status and the body."""
        with closing(self.connection()) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers_for(token) | headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def call(self, token, tool, **arguments):
        """The tool's answer, or its error."""
        status, body = self.request("/mcp", call_body(tool, **arguments), token)
        assert status == 200, body
        return json.loads(body)["result"]["content"][0]["text"]

    def metrics(self):
        return self.request("/metrics")[1]

    def log(self):
        with open(self._log.name, encoding="utf-8") as file:
            return file.read()


def headers_for(token):
    plain = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return plain | ({"Authorization": f"Bearer {token}"} if token else {})


@contextmanager
def replica(*flags):
    command = [*REFOLD, "serve", "--http", "--host", "127.0.0.1", "--port", "0", *flags]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        open(f"{folder}/log", "wb") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield Replica(process, log)
        finally:
            process.kill()


async def said(client, tool, **arguments):
    return text_of(await client.call_tool(tool, arguments))

"""Stands between a client and a server, one JSON-RPC line at a time. Most lines pass byte for byte."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from refold.server import limits
from refold.server.service import Service
from ..calls import Call
from . import expand, numbers, results
from .results import Json

log = logging.getLogger("refold")

_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"


class Relay:
    def __init__(self, service: Service, *, adds_expand: bool = True) -> None:
        self._service, self._adds_expand = service, adds_expand and service.is_on("wrap")
        self._asked: dict[Any, Json] = {}  # requests whose answers we may change, by id
        self.tools: dict[str, Json] = {}
        self._limit: limits.Limit | None = None  # the client's
        self._writing = threading.Lock()
        self._answering = ThreadPoolExecutor(4)
        threading.Thread(target=service.warm_up, daemon=True).start()  # from a daemon, so that no exit waits for it

    def from_client(self, line: bytes) -> bool:
        """Whether the line goes on to the server."""
        try:
            message = numbers.loads(line)
            method, params = message.get("method"), message.get("params") or {}
            if info := params.get("clientInfo") or (params.get("_meta") or {}).get(_CLIENT_INFO):
                self._limit = limits.of_mcp_client(str(info.get("name")))
            if method == "tools/call" and self._adds_expand and self._is_ours(params):
                self._answering.submit(self._answer, message["id"], params)
                return False
            if method in ("tools/call", "tools/list"):
                self._asked[message["id"]] = message
            elif method == "notifications/cancelled":
                self._asked.pop(params["requestId"], None)
        except Exception as error:
            log.debug("a request was relayed unread: %r", error)
        return True

    def from_server(self, line: bytes) -> None:
        try:
            line = self._changed(line) or line
        except Exception as error:
            log.warning("a message was relayed unchanged: %r", error)
        self._write(line)

    def close(self) -> None:
        self._answering.shutdown()
        self._service.flush()

    def _changed(self, line: bytes) -> bytes | None:
        message = numbers.loads(line) if self._asked and line.lstrip().startswith(b"{") else {}
        request = None if "method" in message else self._asked.pop(message.get("id"), None)
        if request is None or "result" not in message:
            return None
        result = message["result"]
        changed = self._listed(result) if request["method"] == "tools/list" else self._called(request["params"], result)
        return _line(message | {"result": changed}) if changed else None

    def _listed(self, result: Json) -> Json | None:
        self.tools |= {tool["name"]: tool for tool in result["tools"]}
        if result.get("nextCursor") or not self._adds_expand:
            return None
        return result | {"tools": [*result["tools"], expand.DEFINITION | {"name": self._our_name()}]}

    def _called(self, params: Json, result: Json) -> Json | None:
        call = Call(tool=params["name"], arguments=params.get("arguments"), limit=self._limit)
        is_short_error = result.get("isError") and not results.overruns(result.get("content") or [], call)
        if is_short_error or call.is_protected or not self._service.is_on("wrap"):
            reason = "protected" if self._service.is_on("wrap") else "off"
            self._service.record_pass("wrap", reason, "\n".join(results.texts_in(result.get("content") or [])))
            return None
        return results.fold(self._service, call, result, self.tools.get(call.tool))

    def _our_name(self) -> str:
        return "refold_expand" if "expand" in self.tools else "expand"

    def _is_ours(self, params: Json) -> bool:
        if self.tools:
            return bool(params["name"] == self._our_name())
        # The client kept an earlier listing, and the server may have an `expand` of its own.
        is_our_id = str((params.get("arguments") or {}).get("id")).startswith("c_")
        return params["name"] == "refold_expand" or (params["name"] == "expand" and is_our_id)

    def _answer(self, id: Any, params: Json) -> None:
        result = expand.call(self._service, params.get("arguments") or {}, self._limit)
        self._write(_line({"jsonrpc": "2.0", "id": id, "result": result}))

    def _write(self, line: bytes) -> None:
        with self._writing, open(1, "wb", closefd=False) as stdout:
            stdout.write(line)


def _line(message: Json) -> bytes:
    return numbers.dumps(message) + b"\n"

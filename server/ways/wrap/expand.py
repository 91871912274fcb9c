"""refold's own `expand` tool, for a relay. It does without the SDK, which takes a second to import."""

from dataclasses import replace

from refold.engine import expand_tool
from refold.engine.parts.slices import PAGE, NoMatch
from refold.server import limits
from refold.server.service import Service
from .results import Json

DEFINITION: Json = {
    "name": expand_tool.NAME,
    "description": expand_tool.LISTING_DESCRIPTION,
    "inputSchema": expand_tool.schema(needs_id=False),
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
    "_meta": {"anthropic/alwaysLoad": True},
}


def call(service: Service, arguments: Json, limit: limits.Limit | None) -> Json:
    """The call's result. Never raises."""
    result: Json = {"isError": False, "resultType": "complete"}
    try:
        id, wanted = expand_tool.read(arguments, needs_id=False)
        text = service.expand(id, replace(wanted, size=limit.page if limit else PAGE)) if id else service.find(wanted)
    except Exception as error:
        text, result["isError"] = str(error), not isinstance(error, NoMatch)
    if limit and limit.parses_text:
        result["structuredContent"] = {}
    return result | {"content": [{"type": "text", "text": expand_tool.valid_unicode(text)}]}

"""Tool schemas without what costs every agent tokens and tells it nothing."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp.server import MCPServer


def slim(server: "MCPServer", *names: str, without: tuple[str, ...] = ()) -> None:
    """Slim the listed schemas of the named tools, or of all. Calls are validated as before."""
    for tool in server._tool_manager.list_tools():
        if not names or tool.name in names:
            tool.parameters = _slimmed(tool.parameters)
            for argument in without:
                del tool.parameters["properties"][argument]


def _slimmed(schema: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in schema.items() if key not in ("title", "default")}
    if "anyOf" in kept:
        choices = [_slimmed(choice) for choice in kept.pop("anyOf") if choice != {"type": "null"}]
        kept |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    if "properties" in kept:
        kept["properties"] = {name: _slimmed(field) for name, field in kept["properties"].items()}
    if isinstance(kept.get("items"), dict):
        kept["items"] = _slimmed(kept["items"])
    return kept

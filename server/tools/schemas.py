"""Tool schemas without what costs every agent tokens and tells it nothing."""

from typing import Any

from mcp.server import MCPServer
from pydantic import create_model, model_validator


def slim(server: MCPServer, name: str, without: tuple[str, ...] = ()) -> None:
    """Slim a tool's listed schema. The tool then refuses arguments that it does not have."""
    tool: Any = server._tool_manager.get_tool(name)
    known, tool.parameters = set(tool.parameters["properties"]), _slimmed(tool.parameters)
    listed = tool.parameters["properties"]
    for argument in without:
        del listed[argument]

    def refuse_unknown(given: dict[str, Any]) -> dict[str, Any]:
        """The SDK ignores an unknown argument, and the caller takes the answer for one to its question."""
        if unknown := [ascii(argument[:40]) for argument in given if argument not in known]:
            raise ValueError(f"unknown argument {', '.join(unknown[:5])}. The arguments are: {', '.join(listed)}")
        return given

    _before_validation(tool, refuse_unknown)


def adopt(server: MCPServer, name: str, schema: dict[str, Any]) -> None:
    """List a ready schema for a tool. Its function gets each call's arguments unchecked, as `arguments`."""
    tool: Any = server._tool_manager.get_tool(name)
    tool.parameters = schema
    _before_validation(tool, lambda given: {"arguments": given})


def _before_validation(tool: Any, step: Any) -> None:
    model = tool.fn_metadata.arg_model
    validators: Any = {"step": model_validator(mode="before")(step)}
    tool.fn_metadata.arg_model = create_model(model.__name__, __base__=model, __validators__=validators)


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

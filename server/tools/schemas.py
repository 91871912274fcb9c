"""Tool schemas without what costs every agent tokens and tells it nothing."""

from typing import TYPE_CHECKING, Any

from pydantic import create_model, model_validator

if TYPE_CHECKING:
    from mcp.server import MCPServer


def slim(server: "MCPServer", *names: str, without: tuple[str, ...] = ()) -> None:
    """Slim the listed schemas of the named tools, or of all. Each then refuses arguments that it does not have."""
    for tool in server._tool_manager.list_tools():
        if not names or tool.name in names:
            tool.parameters = _slimmed(tool.parameters)
            for argument in without:
                del tool.parameters["properties"][argument]
            tool.fn_metadata.arg_model = _strict(tool.fn_metadata.arg_model, list(tool.parameters["properties"]))


def adopt(server: "MCPServer", name: str, schema: dict[str, Any]) -> None:
    """List a ready schema for a tool. Its function gets each call's arguments unchecked, as `arguments`."""
    (tool,) = (tool for tool in server._tool_manager.list_tools() if tool.name == name)
    model = tool.fn_metadata.arg_model
    gather: Any = model_validator(mode="before")(lambda given: {"arguments": given})
    tool.parameters = schema
    tool.fn_metadata.arg_model = create_model(model.__name__, __base__=model, __validators__={"gather": gather})


def _strict(model: Any, listed: list[str]) -> Any:
    """The SDK ignores an unknown argument, and the caller takes the answer for one to its question."""
    known = {field.alias or name for name, field in model.model_fields.items()}

    def refuse_unknown(given: dict[str, Any]) -> dict[str, Any]:
        if unknown := [ascii(name[:40]) for name in given if name not in known]:
            raise ValueError(f"unknown argument {', '.join(unknown[:5])}. The arguments are: {', '.join(listed)}")
        return given

    check: Any = model_validator(mode="before")(refuse_unknown)
    return create_model(model.__name__, __base__=model, __validators__={"refuse_unknown": check})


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

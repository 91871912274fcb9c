"""`expand` as a model calls it: the tool's definition, and the answer to a call. The MCP tool is built from it too."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, Literal

from ..document import BadSlice, Originals
from .slices import NoMatch, Slice, cut_stored

log = logging.getLogger("refold")

NAME = "expand"
DESCRIPTION = "Get the exact original of a [refold …] view, or just a part."
LISTING_DESCRIPTION = f"{DESCRIPTION} With no id, list or grep this project's recent ones."  # refold's own servers do
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "id": {"type": "string"},
    "lines": {"description": "120-180 or 3-9,40", "anyOf": [{"type": "string"}, {"type": "integer"}]},
    "grep": {"description": "regex", "type": "string"},
    "context": {"type": "integer"},
    "pointer": {"description": "JSON Pointer, a diff's file, a failing test's name or a page's ref", "type": "string"},
    "page": {"type": "integer"},
}
INSTRUCTIONS = (
    "A view that starts with [refold …] stands for longer tool output, and a line that starts with … is a gap in it. "
    "Before you edit, or conclude anything from a gap, call expand with the view's id and the gap's lines. "
    "A view that says 'nothing omitted' needs no expanding. "
    "A gap's lines are those of the output, not of a source file. "
    r"In a table under [N]{columns}, an empty cell is null, \N is a missing key, @0 is entry 0 of the legends above, "
    "+ is an object or array whose members have their own columns, and all= and default= give fields that rows omit."
)
USE_A_PATH = "For long output, redirect the command to a file in the temp folder and give compress_text its path."

_WHOLE_NUMBER = re.compile(r"\s*(-?[0-9]{1,12})(?:\.0)?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def schema(*, needs_id: bool = True) -> dict[str, Any]:
    """The arguments' JSON Schema. A new copy each time, since frameworks edit what they are given."""
    required = {"required": ["id"]} if needs_id else {}
    return {"type": "object", "properties": deepcopy(_ARGUMENTS), **required}


def definition(api: Literal["anthropic", "responses", "chat"]) -> dict[str, Any]:
    """An entry for a request's `tools`."""
    named = {"name": NAME, "description": DESCRIPTION}
    function = {**named, "parameters": schema(), "strict": False}  # a strict tool can have no optional argument
    shapes: dict[str, dict[str, Any]] = {
        "anthropic": {**named, "input_schema": schema()},
        "responses": {"type": "function", **function},
        "chat": {"type": "function", "function": function},
    }
    if api not in shapes:
        raise ValueError(f"api must be one of {', '.join(shapes)}, not {api!r}")
    return shapes[api]


def answer(arguments: Mapping[str, object] | str, *, store: Originals) -> str:
    """The result of a model's call: a page of the original, or what went wrong. Never raises."""
    return answer_with(partial(cut_stored, store), arguments)


def answer_with(cut: Callable[[str, Slice], str], arguments: Mapping[str, object] | str) -> str:
    try:
        text = cut(*read(arguments))
    except NoMatch as nothing:
        text = str(nothing)
    except Exception as error:
        if not isinstance(error, BadSlice | LookupError):  # not the model's mistake
            log.warning("expand failed: %s: %s", type(error).__name__, error)
        text = f"error: {error}"
    return valid_unicode(text)


def read(arguments: Mapping[str, object] | str, *, needs_id: bool = True) -> tuple[str, Slice]:
    """The id and the part that a call asks for. OpenAI's APIs give the arguments as JSON text. Raises BadSlice."""
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError as error:
        raise BadSlice(f"the arguments are not JSON: {error}") from None
    if not isinstance(given, Mapping):
        raise BadSlice('the arguments must be an object, such as {"id": "c_1234abcd5678", "lines": "120-180"}')
    if unknown := [ascii(name[:40]) for name in given if name not in _ARGUMENTS]:
        raise BadSlice(f"unknown argument {', '.join(unknown[:5])}. The arguments are: {', '.join(_ARGUMENTS)}")
    values: dict[str, Any] = {name: _typed(name, value) for name, value in given.items() if value is not None}
    if needs_id and "id" not in values:
        raise BadSlice("id is required: it is in the view's first line")
    return values.pop("id", "").strip("\"'` \n"), Slice(**values)


def _typed(name: str, value: object) -> str | int:
    """Models often send a number as text, or text as a number."""
    if _ARGUMENTS[name].get("type") == "integer":
        if number := _WHOLE_NUMBER.fullmatch(str(value)):
            return int(number[1])
        raise BadSlice(f"{name} must be a whole number, not {ascii(value)[:40]}")
    if type(value) in (str, int, float):
        return str(value)
    raise BadSlice(f"{name} must be a string, not {ascii(value)[:40]}")


def valid_unicode(text: str) -> str:
    """JSON cannot carry bytes that were not UTF-8, so each becomes U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)

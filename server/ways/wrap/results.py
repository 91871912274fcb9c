"""Folds the result of another server's tool."""

import json
from collections.abc import Callable
from typing import Any

from refold.engine import Result
from refold.server.service import Service
from ..calls import Call, terms_of

Json = dict[str, Any]

_WORTH_FOLDING = 1_000  # characters, for a string inside structured content
_WIDGET_KEYS = ("ui", "ui/resourceUri", "openai/outputTemplate")


def fold(service: Service, call: Call, result: Json, tool: Json | None) -> Json | None:
    """The result with its text folded, or None if it stays. `tool` is its definition, if that was listed.

    Some clients show the model `structuredContent` in place of the text, so a saving counts only if
    that has shrunk or gone too.
    """
    folds: dict[str, tuple[Result, str | None]] = {}  # with what the client would have shown

    def shown(text: str) -> str:
        if text not in folds:
            options, delivered = terms_of(call, text, service.defaults)
            folds[text] = service.preview(text, "wrap", options), delivered
        return folds[text][0].text

    blocks = result.get("content") or []
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    content = [block | {"text": shown(block["text"])} if block.get("type") == "text" else block for block in blocks]
    folded, counted = (result | {"content": content} if blocks else dict(result)), texts
    if (structured := result.get("structuredContent")) is not None:
        counted = []
        # With no definition the schema is unknown, and a widget draws the data rather than reads it.
        if tool is not None and not any(key in (tool.get("_meta") or {}) for key in _WIDGET_KEYS):
            schema = tool.get("outputSchema")
            if schema is None and content != blocks and any(_mirrors(text, structured) for text in texts):
                del folded["structuredContent"]
                counted = texts
            else:
                smaller = _with_long_strings(structured, shown)
                if smaller != structured and _conforms(smaller, schema):
                    folded["structuredContent"] = smaller
                    _with_long_strings(structured, counted.append)
    for text in counted:
        service.record_fold(folds[text][0], "wrap", delivered=folds[text][1])
    if not counted:
        service.record("wrap", reason="binary" if structured is None else "structured")
    return folded if folded != result else None


def _mirrors(text: str, structured: Any) -> bool:
    try:
        return bool(json.loads(text) == structured)
    except ValueError:
        return False


def _with_long_strings(value: Any, change: Callable[[str], object]) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_long_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) and len(value) >= _WORTH_FOLDING else value


def _conforms(value: Any, schema: Json | None) -> bool:
    if schema is None:
        return True
    from jsonschema.validators import validator_for  # type: ignore[import-untyped]
    from referencing import Registry

    # An empty registry, so that a schema cannot make us fetch a URL.
    validator = validator_for(schema)
    return bool(validator(schema, registry=Registry(), format_checker=validator.FORMAT_CHECKER).is_valid(value))

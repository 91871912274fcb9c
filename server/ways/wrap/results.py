"""Folds the result of another server's tool."""

from collections.abc import Callable
from typing import Any

from refold.engine import Result
from refold.server.service import Service
from ..calls import Call, terms_of
from . import numbers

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
    texts = given = _texts(blocks)
    content = [block | {"text": shown(block["text"])} if block.get("type") == "text" else block for block in blocks]

    def as_one(parts: list[str]) -> tuple[list[str], list[Json]] | None:
        """The client's limit is on all blocks together, so parts that overrun it get a single view."""
        if shown(joined := "\n".join(parts)) == joined:
            return None
        return [joined], [_block(shown(joined)), *(block for block in blocks if block.get("type") != "text")]

    if len(texts) > 1 and overruns(content, call):
        texts, content = as_one(texts) or (texts, content)
    folded, counted = (result | {"content": content} if blocks else dict(result)), texts
    if (structured := result.get("structuredContent")) is not None:
        counted = []
        # With no definition the schema is unknown, and a widget draws the data rather than reads it.
        if tool is not None and not any(key in (tool.get("_meta") or {}) for key in _WIDGET_KEYS):
            schema = tool.get("outputSchema")
            if schema is None and content != blocks and any(_mirrors(text, structured) for text in given):
                del folded["structuredContent"]
                counted = texts
            else:
                smaller = _with_long_strings(structured, shown)
                is_cut = schema is None and overruns([_block(numbers.dumps(smaller).decode())], call)
                if is_cut and (one := as_one([*given, numbers.dumps(structured, readable=True).decode()])):
                    del folded["structuredContent"]
                    counted, folded["content"] = one
                elif smaller != structured and _conforms(smaller, schema):
                    folded["structuredContent"] = smaller
                    _with_long_strings(structured, counted.append)
    for text in counted:
        service.record_fold(folds[text][0], "wrap", delivered=folds[text][1])
    if not counted:
        service.record("wrap", reason="binary" if structured is None else "structured")
    return folded if folded != result else None


def overruns(blocks: list[Json], call: Call) -> bool:
    """Whether the client would cut these blocks."""
    return call.limit is not None and call.limit.cut("\n".join(_texts(blocks))) is not None


def _block(text: str) -> Json:
    return {"type": "text", "text": text}


def _texts(blocks: list[Json]) -> list[str]:
    return [block["text"] for block in blocks if block.get("type") == "text"]


def _mirrors(text: str, structured: Any) -> bool:
    try:
        return bool(numbers.loads(text) == structured)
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
